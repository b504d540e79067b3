// The viewer's state and controls.
const INPUT_DELAY = 150; // milliseconds
const INITIAL_DOCUMENT_COUNT = 100;
const state = {
  documents: [],
  selectedDocument: null,
  pages: [],
  pageIndex: 0,
  matches: [],
  matchIndex: 0,
};

// Replaces the viewer's content with data from viewer_data.py.
function loadData(data) {
  Object.assign(state, { documents: parseDocuments(data), selectedDocument: null });
  const entities = state.documents.flatMap((doc) => doc.entities);
  const triplets = state.documents.flatMap((doc) => doc.triplets);
  const predicates = countValues(triplets.map(({ predicate }) => predicate));
  const assertions = countValues(entities.map(({ assertion }) => assertion));
  setOptions(
    "predicate",
    messages.allPredicates,
    predicates.map(([name]) => [name, name]),
  );
  setOptions(
    "assertion",
    messages.allAssertions,
    assertions.map(([a]) => [getAssertionName(a), a]),
  );
  getElement("search").value = "";
  getElement("min-score").value = 0;
  getElement("legend").replaceChildren(
    ...countValues(entities.map(({ label }) => label)).map(([label]) =>
      createLabeledElement("span", "legend-item", label, [label]),
    ),
  );
  getElement("viewer").classList.toggle("single-document", state.documents.length < 2);
  getElement("viewer").classList.toggle(
    "unscored",
    triplets.every(({ score }) => score === 1),
  );
  applyFilters();
}

function setOptions(id, defaultText, options) {
  const elements = [[defaultText, ""], ...options].map(([text, value]) => new Option(text, value));
  getElement(id).replaceChildren(...elements);
}

function applyFilters() {
  state.filters = {
    query: normalizeText(getElement("search").value),
    predicate: getElement("predicate").value,
    assertion: getElement("assertion").value,
    minScore: Number(getElement("min-score").value),
  };
  getElement("min-score-value").value = state.filters.minScore.toFixed(2);
  state.results = state.documents
    .map((doc) => filterDocument(doc, state.filters))
    .filter(({ rows }) => rows.length);
  renderDocumentList();
  const isListed = state.results.some(({ doc }) => doc === state.selectedDocument);
  selectDocument(isListed ? state.selectedDocument : null);
}

function renderDocumentList() {
  const createItem = ({ doc, tripletCount }) => {
    const button = createElement("button", "document", [
      createElement("span", "document-id", [
        doc ? doc.id.split(/[\\/]/).at(-1) : messages.allDocuments,
      ]),
      doc && createElement("span", "count", [String(tripletCount)]),
      doc && createElement("span", "preview", [doc.text.slice(0, 60).replace(HEADING_PREFIX, "")]),
    ]);
    button.title = doc?.id ?? "";
    button.onclick = () => selectDocument(doc);
    button.doc = doc;
    return button;
  };
  const list = getElement("document-list");
  list.replaceChildren(createItem({ doc: null }));
  appendIncrementally(list, state.results, INITIAL_DOCUMENT_COUNT, createItem);
}

// Limits the text and the graph to selectedDocument. With null, all documents are shown.
function selectDocument(selectedDocument) {
  const results = state.results.filter(({ doc }) => !selectedDocument || doc === selectedDocument);
  const rows = results.flatMap((result) => result.rows);
  const triplets = rows.flatMap((row) => row.triplets);
  const matches = rows.filter((row) => row.isMatch);
  Object.assign(state, { selectedDocument, pages: paginateResults(results), matches });
  for (const button of document.querySelectorAll(".document")) {
    button.setAttribute("aria-current", button.doc === selectedDocument);
  }
  getElement("summary").value = messages.formatSummary(results.length, triplets.length);
  getElement("pagination").hidden = state.pages.length < 2;
  const pageOptions = document.createDocumentFragment();
  state.pages.forEach((_, i) => pageOptions.append(new Option(`${i + 1} / ${state.pages.length}`)));
  getElement("page").replaceChildren(pageOptions);
  getElement("graph-scope").value = selectedDocument?.id ?? messages.allDocuments;
  renderGraph(triplets, state.filters.query, selectNode);
  showPage(matches[0]?.pageIndex ?? 0);
  showMatch(0);
}

function selectNode({ name }) {
  getElement("search").value = name;
  applyFilters();
}

function showPage(pageIndex) {
  for (const row of state.pages[state.pageIndex] ?? []) row.element = null;
  state.pageIndex = getElement("page").selectedIndex = pageIndex;
  getElement("previous-page").disabled = pageIndex === 0;
  getElement("next-page").disabled = pageIndex >= state.pages.length - 1;
  hideTooltip();
  renderTextPage(state.pages[pageIndex] ?? [], state.filters.query);
}

// Scrolls to the matching passage at matchIndex, which wraps around at both ends.
function showMatch(matchIndex) {
  const { matches, filters } = state;
  state.matchIndex = (matchIndex + matches.length) % matches.length;
  const position = matches.length && state.matchIndex + 1;
  getElement("match-count").value = filters.query && `${position} / ${matches.length}`;
  getElement("previous-match").disabled = getElement("next-match").disabled = matches.length < 2;
  if (!matches.length) return;
  const row = matches[state.matchIndex];
  if (row.pageIndex !== state.pageIndex) showPage(row.pageIndex);
  document.querySelector(".current")?.classList.remove("current");
  row.element.classList.add("current");
  // scrollIntoView would also scroll a notebook that embeds the viewer.
  const pane = getElement("text");
  const target = row.element.querySelector("mark") ?? row.element;
  const offset = target.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += offset - pane.clientHeight / 3;
}

function bindControls() {
  let timer;
  getElement("search").oninput = getElement("min-score").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(applyFilters, INPUT_DELAY);
  };
  getElement("search").onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    showMatch(state.matchIndex + (event.shiftKey ? -1 : 1));
  };
  getElement("predicate").onchange = getElement("assertion").onchange = applyFilters;
  getElement("previous-match").onclick = () => showMatch(state.matchIndex - 1);
  getElement("next-match").onclick = () => showMatch(state.matchIndex + 1);
  getElement("previous-page").onclick = () => showPage(state.pageIndex - 1);
  getElement("next-page").onclick = () => showPage(state.pageIndex + 1);
  getElement("page").onchange = (event) => showPage(event.target.selectedIndex);
  new ResizeObserver(drawEdges).observe(getElement("graph"));
}

document.documentElement.lang = messages.language;
document.title = messages.title;
translateElements(getElement("viewer"), messages);
bindControls();
loadData(JSON.parse(getElement("data").textContent));
