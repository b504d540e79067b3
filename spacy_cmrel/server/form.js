// The form of the server's page. This script follows the viewer's, and uses its functions.
const EXAMPLE_TEXT =
  "患者因发热、咳嗽3天入院，无胸痛、咯血。既往有2型糖尿病，长期口服二甲双胍。" +
  "社区获得性肺炎可见咳黄痰，胸部CT示右下肺实变，予莫西沙星治疗。";
const formMessages = isChinese
  ? {
      input: "在此粘贴病历或医学文本",
      token: "访问令牌",
      submit: "提取",
      example: "试用示例",
      introduction:
        "文本只发送到本服务器，不会保存，也不会写入日志。结果由模型生成，使用前请核对。",
      pending: "正在提取…",
      unreachable: "无法连接服务器。",
      errorByStatus: {
        401: "访问令牌不正确。",
        413: "文本过长，请分段提交。",
        503: "服务器繁忙，请稍后重试。",
      },
    }
  : {
      input: "Paste a Chinese clinical note or medical text",
      token: "Token",
      submit: "Extract",
      example: "Try an example",
      introduction:
        "The text goes only to this server, which neither stores nor logs it. " +
        "The results come from a model: check them before use.",
      pending: "Extracting…",
      unreachable: "The server is unreachable.",
      errorByStatus: { 401: "The token is incorrect." },
    };

async function fetchViewerData(text) {
  const token = encodeHeaderValue(getElement("token").value.trim());
  const response = await fetch("viewer-data", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ texts: [text] }),
  }).catch(() => {
    throw new Error(formMessages.unreachable);
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw new Error(formMessages.errorByStatus[response.status] ?? body.detail);
}

// fetch rejects a header that is not Latin-1, which would read as a network error.
function encodeHeaderValue(value) {
  return value.replace(/[^ -~]/g, "?");
}

function setStatus(text, isError = false) {
  getElement("status").value = text;
  getElement("status").classList.toggle("error", isError);
}

async function submitText(event) {
  event.preventDefault();
  // The previous text's results must not remain beside the new text.
  getElement("viewer").hidden = true;
  getElement("submit").disabled = getElement("example").disabled = true;
  setStatus(formMessages.pending);
  try {
    const data = await fetchViewerData(getElement("input").value);
    getElement("introduction").hidden = true;
    getElement("viewer").hidden = false;
    loadData(data);
    setStatus("");
  } catch (error) {
    setStatus(error.message, true);
  }
  getElement("submit").disabled = getElement("example").disabled = false;
}

translateElements(getElement("form"), formMessages);
getElement("introduction").textContent = formMessages.introduction;
getElement("viewer").hidden = true;
getElement("token").hidden = !JSON.parse(getElement("data").textContent).requiresToken;
getElement("form").onsubmit = submitText;
getElement("example").onclick = () => {
  getElement("input").value = EXAMPLE_TEXT;
  getElement("form").requestSubmit();
};
