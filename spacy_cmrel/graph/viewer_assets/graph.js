// The graph pane. Each node's neighborhood is drawn as a tree (node, predicates, neighbors) that
// CSS lays out, so labels keep their size and never overlap, however dense the graph is.
const INITIAL_TREE_COUNT = 12;
const INITIAL_BRANCH_COUNT = 6;
const INITIAL_LEAVES_PER_TREE = 18; // so that a whole tree fits in the pane
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

// Returns one edge for each distinct subject node, predicate, object node and assertion.
function mergeEdges(triplets) {
  const getKey = ({ nodes, predicate, assertion }) =>
    `${nodes[0].id} ${nodes[1].id} ${assertion}\0${predicate}`;
  const groups = groupBy(
    triplets.filter(({ nodes }) => nodes),
    getKey,
  );
  return [...groups.values()].map((group) => {
    const { nodes, predicate, assertion } = group[0];
    const score = group.reduce((max, triplet) => Math.max(max, triplet.score), 0);
    return {
      subject: nodes[0],
      object: nodes[1],
      predicate,
      assertion,
      score,
      count: group.length,
    };
  });
}

// Returns the edges whose own strings contain query, or all edges if it matched only other text.
function searchEdges(edges, query) {
  const matches = edges.filter(({ subject, predicate, object }) =>
    [getNodeSearchKey(subject), normalizeText(predicate), getNodeSearchKey(object)].some((key) =>
      key.includes(query),
    ),
  );
  return matches.length ? matches : edges;
}

// Returns each tree's edges, the largest tree first. An edge is in its subject's tree, but for
// the node that query names: its tree comes first and also has its incoming edges.
function buildTrees(edges, query) {
  const isFocus = (node) => Boolean(query) && getNodeSearchKey(node).split("\0")[0] === query;
  const getRoot = ({ subject, object }) =>
    isFocus(object) && !isFocus(subject) ? object : subject;
  return [...groupBy(edges, getRoot)].sort(
    ([rootA, edgesA], [rootB, edgesB]) =>
      isFocus(rootB) - isFocus(rootA) || edgesB.length - edgesA.length,
  );
}

// onSelect is called with the node that the user clicks.
function renderGraph(triplets, query, onSelect) {
  const edges = query ? searchEdges(mergeEdges(triplets), query) : mergeEdges(triplets);
  edges.sort((a, b) => b.count - a.count || b.score - a.score);
  const nodeCount = new Set(edges.flatMap(({ subject, object }) => [subject, object])).size;
  getElement("graph-summary").value = messages.formatGraphSummary(nodeCount, edges.length);
  const container = getElement("graph");
  container.replaceChildren();
  container.scrollTop = 0;
  if (!edges.length) container.append(createElement("p", "placeholder", [messages.noTriplets]));
  const createItem = ([root, treeEdges]) => createTree(root, treeEdges, onSelect);
  appendIncrementally(
    container,
    buildTrees(edges, query),
    INITIAL_TREE_COUNT,
    createItem,
    drawEdges,
  );
  drawEdges();
}

function createTree(root, edges, onSelect) {
  const getBranchKey = (edge) => `${edge.subject === root} ${edge.assertion}\0${edge.predicate}`;
  const branches = [...groupBy(edges, getBranchKey).values()].sort((a, b) => b.length - a.length);
  const container = createElement("div", "branches");
  const leafCount = Math.max(3, Math.floor(INITIAL_LEAVES_PER_TREE / (branches.length + 1)));
  const createItem = (branchEdges) => createBranch(root, branchEdges, leafCount, onSelect);
  appendIncrementally(container, branches, INITIAL_BRANCH_COUNT, createItem, drawEdges);
  const canvas = document.createElementNS(SVG_NAMESPACE, "svg");
  return createElement("div", "tree", [canvas, createNode(root, null, onSelect), container]);
}

function createBranch(root, edges, initialLeafCount, onSelect) {
  const { predicate, assertion, subject } = edges[0];
  const isIncoming = subject !== root;
  const leaves = createElement("div", "leaves");
  const createLeaf = (edge) => createNode(isIncoming ? edge.subject : edge.object, edge, onSelect);
  appendIncrementally(leaves, edges, initialLeafCount, createLeaf, drawEdges);
  const label = createElement("span", "edge-label", [predicate, createAssertionBadge(assertion)]);
  const branch = createElement("div", isIncoming ? "branch incoming" : "branch", [label, leaves]);
  branch.dataset.assertion = assertion;
  return branch;
}

// edge is the one that leads to this node, or null for a tree's root.
function createNode(node, edge, onSelect) {
  const button = createLabeledElement("button", "node", node.label, [
    createElement("span", "name", [node.name]),
    edge?.count > 1 && createElement("span", "count", [`×${edge.count}`]),
  ]);
  button.onclick = () => onSelect(node);
  attachTooltip(button, () => [
    createLabeledElement("strong", "name", node.label, [node.name]),
    createFieldList([
      [messages.label, node.label],
      [messages.concept, node.code],
      [messages.aliases, node.aliases.join("、")],
      [edge?.predicate, edge && messages.formatEdge(edge.count, edge.score.toFixed(2))],
    ]),
  ]);
  return button;
}

// Draws the curves between the elements that CSS has positioned, with an arrowhead at each object.
function drawEdges() {
  const drawings = [...document.querySelectorAll(".tree")].map((tree) => {
    const origin = tree.getBoundingClientRect();
    const getAnchors = (element) => {
      const { left, right, top, height } = element.getBoundingClientRect();
      return {
        left: left - origin.left,
        right: right - origin.left,
        y: top + height / 2 - origin.top,
      };
    };
    const root = getAnchors(tree.querySelector(".node"));
    const paths = [...tree.querySelectorAll(".branch")].map((branch) => {
      const label = getAnchors(branch.querySelector(".edge-label"));
      const leaves = [...branch.querySelectorAll(".node")].map(getAnchors);
      const arrowheads = branch.classList.contains("incoming")
        ? [`M${label.left - 1},${label.y - 4}l-5,4l5,4`]
        : leaves.map(({ left, y }) => `M${left - 5},${y - 3}l4,3l-4,3`);
      const curves = [formatCurve(root, label), ...leaves.map((leaf) => formatCurve(label, leaf))];
      const path = document.createElementNS(SVG_NAMESPACE, "path");
      path.setAttribute("d", [...curves, ...arrowheads].join(""));
      path.dataset.assertion = branch.dataset.assertion;
      return path;
    });
    return [tree.querySelector("svg"), paths];
  });
  for (const [canvas, paths] of drawings) canvas.replaceChildren(...paths);
}

function formatCurve(from, to) {
  const end = to.left - 6;
  const middle = (from.right + end) / 2;
  return `M${from.right},${from.y}C${middle},${from.y} ${middle},${to.y} ${end},${to.y}h5`;
}
