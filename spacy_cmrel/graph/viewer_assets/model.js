// The data model: parsing the output of viewer_data.py, filtering, search and pagination.
// A passage is one row of the text pane: a sentence with triplets, or a run of sentences with none.
const MAX_PASSAGE_LENGTH = 300;
const CHARACTERS_PER_LINE = 24;
const LINES_PER_PAGE = 140;
const HEADING_PREFIX = /^#{1,6}[ \u3000]+/;

// Case, character width and whitespace are ignored in a search.
function normalizeText(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
}

function groupBy(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    const key = getKey(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// Returns [value, count] pairs, the most frequent first.
function countValues(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function parseDocuments(data) {
  const nodes = new Map(
    Object.entries(data.nodes).map(([id, [name, label, code, aliases]]) => [
      Number(id),
      { id, name, label, code, aliases },
    ]),
  );
  return data.documents.map((item, index) => parseDocument(item, index, nodes));
}

function parseDocument({ id, fields, text, sentenceEnds, ...item }, index, nodes) {
  const entities = item.entities.map(([start, end, label, optionalFields]) => ({
    start,
    end,
    label,
    text: text.slice(start, end),
    assertion: PRESENT,
    ...optionalFields,
  }));
  const triplets = item.triplets.map(([subject, predicate, object, score, assertion, nodeIds]) => ({
    subject: entities[subject],
    predicate,
    object: entities[object],
    score,
    assertion,
    nodes: nodeIds?.map((nodeId) => nodes.get(nodeId)),
  }));
  const doc = { id: id || String(index + 1), fields, text, entities, triplets };
  doc.passages = mergeSentences(splitSentences(doc, sentenceEnds));
  return doc;
}

function splitSentences(doc, sentenceEnds) {
  const sentences = sentenceEnds.map((end, index) => ({
    doc,
    start: sentenceEnds[index - 1] ?? 0,
    end,
    entities: [],
    triplets: [],
  }));
  const sentenceByEntity = new Map();
  let index = 0;
  for (const entity of doc.entities.filter(({ start }) => start >= 0)) {
    while (sentences[index].end <= entity.start) index++;
    sentences[index].entities.push(entity);
    sentenceByEntity.set(entity, sentences[index]);
  }
  for (const triplet of [...doc.triplets].sort((a, b) => a.object.start - b.object.start)) {
    const sentence = sentenceByEntity.get(triplet.object) ?? sentenceByEntity.get(triplet.subject);
    (sentence ?? sentences[0]).triplets.push(triplet);
  }
  return sentences;
}

function mergeSentences(sentences) {
  const passages = [];
  for (const sentence of sentences) {
    const text = sentence.doc.text.slice(sentence.start, sentence.end);
    const previous = passages.at(-1);
    const hasAnnotations = sentence.entities.length + sentence.triplets.length > 0;
    if (!text.trim() && !hasAnnotations && previous) continue;
    sentence.isHeading = HEADING_PREFIX.test(text);
    sentence.section = sentence.entities.find(({ section }) => section)?.section;
    if (previous && canMerge(previous, sentence)) {
      previous.end = sentence.end;
      previous.section ??= sentence.section;
      previous.entities.push(...sentence.entities);
    } else {
      passages.push(sentence);
    }
  }
  return passages;
}

function canMerge(first, second) {
  return (
    [first, second].every(({ triplets, isHeading }) => !triplets.length && !isHeading) &&
    (!first.section || !second.section || first.section === second.section) &&
    second.end - first.start <= MAX_PASSAGE_LENGTH &&
    !/\n\s*$/.test(first.doc.text.slice(first.start, second.start))
  );
}

function getNodeSearchKey(node) {
  return (node.searchKey ??= normalizeText([node.name, node.code, ...node.aliases].join("\0")));
}

function getPassageSearchKey(passage) {
  const { doc, start, end, entities, triplets } = passage;
  return (passage.searchKey ??= normalizeText(
    [
      doc.text.slice(start, end),
      passage === doc.passages[0] ? [doc.id, doc.fields.map(([, value]) => value)] : [],
      entities.map(({ concept }) => (concept ? [concept.code, concept.name] : [])),
      triplets.map(({ predicate, nodes = [] }) => [predicate, nodes.map(({ name }) => name)]),
    ]
      .flat(3)
      .join("\0"),
  ));
}

function matchesFilters(triplet, { predicate, assertion, minScore }) {
  return (
    triplet.score >= minScore &&
    (!predicate || triplet.predicate === predicate) &&
    (!assertion || triplet.assertion === assertion)
  );
}

// Returns {doc, rows, tripletCount}, where a row is a visible passage with its visible triplets.
// The predicate and assertion filters hide passages. The query hides only whole documents.
function filterDocument(doc, filters) {
  const { predicate, assertion, query } = filters;
  const rows = [];
  let tripletCount = 0;
  for (const passage of doc.passages) {
    const triplets = passage.triplets.filter((triplet) => matchesFilters(triplet, filters));
    const isVisible =
      triplets.length ||
      (!predicate && (!assertion || passage.entities.some((e) => e.assertion === assertion)));
    if (!isVisible) continue;
    const isMatch = Boolean(query) && getPassageSearchKey(passage).includes(query);
    rows.push({ passage, triplets, isMatch });
    tripletCount += triplets.length;
  }
  return { doc, rows: query && !rows.some((row) => row.isMatch) ? [] : rows, tripletCount };
}

function estimateLineCount({ passage, triplets }) {
  const textLineCount = (passage.end - passage.start) / CHARACTERS_PER_LINE;
  return 1 + Math.max(textLineCount, triplets.length / 2);
}

// Returns pages, each an array of rows, and sets each row's pageIndex.
// A document starts a new page unless it fits entirely on the current one.
function paginateResults(results) {
  const pages = [];
  let lineCount = Infinity;
  for (const { rows } of results) {
    lineCount += 2;
    const documentLineCount = rows.reduce((sum, row) => sum + estimateLineCount(row), 0);
    if (lineCount + documentLineCount > LINES_PER_PAGE) lineCount = Infinity;
    for (const row of rows) {
      if (lineCount >= LINES_PER_PAGE) {
        pages.push([]);
        lineCount = 0;
      }
      row.pageIndex = pages.length - 1;
      pages.at(-1).push(row);
      lineCount += estimateLineCount(row);
    }
  }
  return pages;
}

// Returns the [start, end] offsets of each occurrence of the normalized query in a passage.
function findQueryRanges({ doc, start, end }, query) {
  const sourceRanges = [];
  let normalized = "";
  let offset = start;
  for (const character of doc.text.slice(start, end)) {
    normalized += normalizeText(character);
    while (sourceRanges.length < normalized.length) {
      sourceRanges.push([offset, offset + character.length]);
    }
    offset += character.length;
  }
  const ranges = [];
  let index = normalized.indexOf(query);
  for (; index >= 0; index = normalized.indexOf(query, index + query.length)) {
    ranges.push([sourceRanges[index][0], sourceRanges[index + query.length - 1][1]]);
  }
  return ranges;
}
