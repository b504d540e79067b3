// DOM construction. Users' text enters the page only as text nodes, never as markup.
const PRESENT = "present";

// A label has the same color on every page: from this table, or else from a hash of its name.
// Rows are a hue, a saturation and labels. Labels that share a row come from different corpora.
const COLOR_BY_LABEL = new Map(
  [
    [4, 80, "疾病 Disease"],
    [34, 85, "症状 Symptom"],
    [125, 65, "检查 Test"],
    [176, 75, "检验"],
    [208, 80, "部位 Anatomy Acupoint"],
    [268, 75, "药物 Drug"],
    [318, 70, "手术 手术治疗 Operation"],
    [236, 70, "其他治疗 Treatment"],
    [80, 70, "流行病学"],
    [56, 75, "社会学 Reason"],
    [340, 35, "预后"],
    [210, 8, "其他 ENTITY"],
    [290, 28, "剂量 Amount"],
    [225, 28, "频次 Frequency"],
    [15, 28, "途径 Method"],
    [50, 28, "疗程 Duration"],
    [160, 25, "结果 Test_Value"],
    [95, 28, "大小"],
  ].flatMap(([hue, saturation, labels]) =>
    labels.split(" ").map((label) => [label, `${hue} ${saturation}%`]),
  ),
);

// Returns the hue and saturation arguments of CSS hsl(). The style sheet adds the lightness.
function getColor(label) {
  const addToHash = (hash, character) => (hash * 137 + character.codePointAt(0)) % 359;
  return COLOR_BY_LABEL.get(label) ?? `${[...label].reduce(addToHash, 0)} 48%`;
}

function getElement(id) {
  return document.getElementById(id);
}

// children is an array of nodes and strings. Falsy items are skipped.
function createElement(tag, className, children = []) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

function createLabeledElement(tag, className, label, children) {
  const element = createElement(tag, className, children);
  element.style.setProperty("--color", getColor(label));
  return element;
}

// Returns null for a present assertion, which has no badge.
function createAssertionBadge(assertion) {
  if (assertion === PRESENT) return null;
  const badge = createElement("span", "badge", [getAssertionName(assertion)]);
  badge.dataset.assertion = assertion;
  return badge;
}

// Appends the first initialCount items to container, and a button that appends the next ones.
function appendIncrementally(container, items, initialCount, createItem, onExpand = () => {}) {
  const button = createElement("button", "more");
  let visibleCount = 0;
  const appendItems = (count) => {
    button.before(...items.slice(visibleCount, visibleCount + count).map(createItem));
    visibleCount += count;
    button.textContent = messages.formatRemaining(items.length - visibleCount);
    if (visibleCount >= items.length) button.remove();
  };
  button.onclick = () => {
    appendItems(Math.max(initialCount, 20));
    onExpand();
  };
  container.append(button);
  appendItems(items.length === initialCount + 1 ? items.length : initialCount);
}

// Shows the result of createContent below element while it has the pointer or the focus.
function attachTooltip(element, createContent) {
  const tooltip = getElement("tooltip");
  const showTooltip = () => {
    tooltip.replaceChildren(...createContent());
    tooltip.hidden = false;
    const { left, top, bottom } = element.getBoundingClientRect();
    const { offsetWidth, offsetHeight } = tooltip;
    const fitsBelow = bottom + offsetHeight + 12 < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(left, innerWidth - offsetWidth - 8))}px`;
    tooltip.style.top = `${fitsBelow ? bottom + 6 : top - offsetHeight - 6}px`;
  };
  for (const type of ["mouseenter", "focus"]) element.addEventListener(type, showTooltip);
  for (const type of ["mouseleave", "blur"]) element.addEventListener(type, hideTooltip);
}

function hideTooltip() {
  getElement("tooltip").hidden = true;
}

// Returns a definition list of the [name, value] pairs whose value is not empty.
function createFieldList(pairs) {
  const createPair = ([name, value]) =>
    value &&
    createElement("div", "", [createElement("dt", "", [name]), createElement("dd", "", [value])]);
  return createElement("dl", "", pairs.map(createPair));
}
