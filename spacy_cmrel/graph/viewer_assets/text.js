// The text pane: each passage with its entities marked, beside its triplets.
const UNDERLINE_SPACING = 3; // pixels between the underlines of overlapping entities
let segmentsByEntity = new Map();

function renderTextPage(rows, query) {
  segmentsByEntity = new Map();
  const articles = [...groupBy(rows, (row) => row.passage.doc)].map(([doc, documentRows]) => {
    const title = createElement("h2", "", [doc.id]);
    const header = createElement("header", "", [title, createFieldList(doc.fields)]);
    const article = createElement("article", "", [header]);
    let section;
    for (const row of documentRows) {
      const startsSection = row.passage.section && row.passage.section !== section;
      section = row.passage.section ?? section;
      if (startsSection) article.append(createElement("div", "section", [section]));
      const triplets = createElement("ul", "triplets", createTripletGroups(row.triplets));
      row.element = createElement("div", "passage", [createMarkedText(row, query), triplets]);
      article.append(row.element);
    }
    return article;
  });
  const placeholder = createElement("p", "placeholder", [messages.noMatches]);
  getElement("text").replaceChildren(...(articles.length ? articles : [placeholder]));
  getElement("text").scrollTop = 0;
}

// Returns a passage's offsets without the surrounding whitespace and a heading's # characters.
function getDisplayRange({ doc, start, end, entities }) {
  const text = doc.text.slice(start, end);
  const prefixLength = text.length - text.trimStart().replace(HEADING_PREFIX, "").length;
  const displayStart = Math.min(start + prefixLength, entities[0]?.start ?? end);
  const displayEnd = Math.max(displayStart, start + text.trimEnd().length);
  return [displayStart, entities.reduce((max, entity) => Math.max(max, entity.end), displayEnd)];
}

// The text is split into segments at every boundary of an entity or a search match.
function createMarkedText({ passage, isMatch }, query) {
  const { doc, entities } = passage;
  const paragraph = createElement("p", passage.isHeading ? "sentence heading" : "sentence");
  paragraph.lang = "zh";
  const queryRanges = isMatch ? findQueryRanges(passage, query) : [];
  const entityRanges = entities.map(({ start, end }) => [start, end]);
  const offsets = [...new Set([getDisplayRange(passage), entityRanges, queryRanges].flat(2))];
  offsets.sort((a, b) => a - b);
  const entitiesByStart = groupBy(entities, ({ start }) => start);
  const entityByDepth = [];
  offsets.slice(1).forEach((end, index) => {
    const start = offsets[index];
    for (const entity of entitiesByStart.get(start) ?? []) {
      const freeDepth = entityByDepth.indexOf(null);
      entityByDepth[freeDepth < 0 ? entityByDepth.length : freeDepth] = entity;
    }
    const text = doc.text.slice(start, end);
    const isQuery = queryRanges.some((range) => range[0] <= start && end <= range[1]);
    const content = isQuery ? createElement("mark", "", [text]) : text;
    paragraph.append(entityByDepth.some(Boolean) ? createSegment(content, entityByDepth) : content);
    const badgeByText = new Map();
    entityByDepth.forEach((entity, depth) => {
      if (entity?.end !== end) return;
      for (const badge of createEntityBadges(entity)) badgeByText.set(badge.textContent, badge);
      entityByDepth[depth] = null;
    });
    paragraph.append(...badgeByText.values());
  });
  return paragraph;
}

function createSegment(content, entityByDepth) {
  const entities = entityByDepth.filter(Boolean);
  const segment = createLabeledElement("span", "entity", entities.at(-1).label, [content]);
  const underlines = entityByDepth.flatMap((entity, depth) => {
    if (!entity) return [];
    const color = `hsl(${getColor(entity.label)} 44%)`;
    return [{ image: `linear-gradient(${color}, ${color})`, offset: UNDERLINE_SPACING * depth }];
  });
  const depthOffset = underlines.at(-1).offset;
  segment.style.backgroundImage = underlines.map(({ image }) => image).join();
  segment.style.backgroundPosition = underlines
    .map(({ offset }) => `left 0 bottom ${depthOffset - offset}px`)
    .join();
  segment.style.paddingBottom = `${depthOffset + 1}px`;
  segment.classList.toggle(
    "negated",
    entities.every(({ assertion }) => assertion === "negated"),
  );
  for (const entity of entities) {
    segmentsByEntity.set(entity, [...(segmentsByEntity.get(entity) ?? []), segment]);
  }
  segment.tabIndex = 0;
  attachTooltip(segment, () => entities.map(createEntityDetails));
  return segment;
}

function createEntityBadges({ assertion, historical, concept }) {
  return [
    createAssertionBadge(assertion),
    historical && createElement("span", "badge", [messages.historical]),
    concept && createElement("span", "badge code", [concept.code]),
  ].filter(Boolean);
}

function createEntityDetails({ text, label, assertion, historical, cue, section, concept }) {
  const assertionNames = [getAssertionName(assertion), historical && messages.historical];
  return createElement("div", "", [
    createLabeledElement("strong", "name", label, [text]),
    createFieldList([
      [messages.label, label],
      [messages.assertion, assertionNames.filter(Boolean).join(" · ")],
      [messages.cue, cue],
      [messages.section, section],
      [
        messages.concept,
        concept && `${concept.code} ${concept.name} (${concept.score.toFixed(2)})`,
      ],
    ]),
  ]);
}

// Triplets with the same subject text, predicate and assertion share one line.
function createTripletGroups(triplets) {
  const getKey = (t) => JSON.stringify([normalizeText(t.subject.text), t.predicate, t.assertion]);
  return [...groupBy(triplets, getKey).values()].map((group) => {
    const { subject, predicate, assertion } = group[0];
    const objectGroups = groupBy(group, ({ object }) => normalizeText(object.text));
    return createElement("li", "", [
      createEntityName(subject),
      createElement("span", "predicate", [predicate]),
      createAssertionBadge(assertion),
      ...[...objectGroups.values()].map(createTripletObject),
    ]);
  });
}

function createEntityName({ text, label, assertion }) {
  const className = assertion === "negated" ? "name negated" : "name";
  return createLabeledElement("span", className, label, [text.replace(/\s*\n\s*/g, "")]);
}

// duplicates are triplets with the same three strings. Hovering highlights all their mentions.
function createTripletObject(duplicates) {
  const score = duplicates.reduce((max, triplet) => Math.max(max, triplet.score), 0);
  const element = createElement("span", "triplet", [
    createEntityName(duplicates[0].object),
    createElement("span", "score", [score.toFixed(2)]),
  ]);
  const setHighlighted = (isHighlighted) => {
    for (const entity of duplicates.flatMap(({ subject, object }) => [subject, object])) {
      for (const segment of segmentsByEntity.get(entity) ?? []) {
        segment.classList.toggle("highlighted", isHighlighted);
      }
    }
  };
  element.tabIndex = 0;
  element.onmouseenter = element.onfocus = () => setHighlighted(true);
  element.onmouseleave = element.onblur = () => setHighlighted(false);
  return element;
}
