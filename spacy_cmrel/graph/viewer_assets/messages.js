// The interface's strings, in the browser's language.
const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const ENGLISH_MESSAGES = {
  language: "en",
  title: "Entities and triplets",
  search: "Search",
  previousMatch: "Previous match",
  nextMatch: "Next match",
  predicate: "Predicate",
  allPredicates: "All predicates",
  assertion: "Assertion",
  allAssertions: "All assertions",
  minScore: "Minimum score",
  documents: "Documents",
  allDocuments: "All documents",
  page: "Page",
  previousPage: "Previous",
  nextPage: "Next",
  graph: "Graph",
  noMatches: "Nothing matches.",
  noTriplets: "No triplets.",
  historical: "historical",
  label: "Type",
  cue: "Cue",
  section: "Section",
  concept: "Concept",
  aliases: "Aliases",
  formatSummary: (documentCount, tripletCount) =>
    `${formatCount(documentCount, "document")}, ${formatCount(tripletCount, "triplet")}`,
  formatGraphSummary: (nodeCount, edgeCount) =>
    `${formatCount(nodeCount, "node")}, ${formatCount(edgeCount, "edge")}`,
  formatEdge: (count, score) => `${formatCount(count, "mention")}, highest score ${score}`,
  formatRemaining: (count) => `${count} more`,
  assertionNames: new Map(),
};

const CHINESE_MESSAGES = {
  language: "zh-CN",
  title: "实体与三元组",
  search: "搜索",
  previousMatch: "上一处",
  nextMatch: "下一处",
  predicate: "关系",
  allPredicates: "全部关系",
  assertion: "状态",
  allAssertions: "全部状态",
  minScore: "最低得分",
  documents: "文档",
  allDocuments: "全部文档",
  page: "页码",
  previousPage: "上一页",
  nextPage: "下一页",
  graph: "关系图",
  noMatches: "没有符合条件的内容。",
  noTriplets: "没有三元组。",
  historical: "既往",
  label: "类型",
  cue: "提示词",
  section: "章节",
  concept: "标准术语",
  aliases: "别名",
  formatSummary: (documentCount, tripletCount) =>
    `${documentCount} 篇文档，${tripletCount} 个三元组`,
  formatGraphSummary: (nodeCount, edgeCount) => `${nodeCount} 个节点，${edgeCount} 条边`,
  formatEdge: (count, score) => `出现 ${count} 次，最高得分 ${score}`,
  formatRemaining: (count) => `另有 ${count} 项`,
  assertionNames: new Map([
    ["present", "肯定"],
    ["negated", "否定"],
    ["uncertain", "疑似"],
    ["hypothetical", "假设"],
    ["family", "家族"],
    ["allergy", "过敏"],
  ]),
};

const isChinese = navigator.language.startsWith("zh");
const messages = isChinese ? CHINESE_MESSAGES : ENGLISH_MESSAGES;

function getAssertionName(assertion) {
  return messages.assertionNames.get(assertion) ?? assertion;
}

// Sets the strings that data-text, data-label and data-placeholder attributes name.
function translateElements(root, strings) {
  for (const element of root.querySelectorAll("[data-text]")) {
    element.textContent = strings[element.dataset.text];
  }
  for (const element of root.querySelectorAll("[data-label], [data-placeholder]")) {
    const { label, placeholder } = element.dataset;
    element.setAttribute("aria-label", strings[label ?? placeholder]);
    if (placeholder) element.placeholder = strings[placeholder];
  }
}
