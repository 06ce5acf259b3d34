// Draws the wait graph of each finding as one column. An arrow to the next node goes straight down, and any other goes
// round the side.

/** @import { Arrow, Graph, Process } from "./data.js" */
import { element } from "./dom.js";
import { foldedStack, openFolds, paged } from "./folds.js";

const GRAPHS_PER_PAGE = 3;

/** Each node comes after those that lead to it, except where an arrow closes a cycle. @param {Graph} graph */
function topDown({ nodes, arrows }) {
  /** @type {(path: number[]) => number} */
  const endOf = (path) => {
    const next = arrows.find(({ from, to }) => from === path[0] && !path.includes(to));
    return next ? endOf([next.to, ...path]) : path[0];
  };
  const seen = new Set();
  /** @type {(node: number) => number[]} */
  const upTo = (node) => {
    if (seen.has(node)) return [];
    seen.add(node);
    return [...arrows.flatMap(({ from, to }) => (to === node ? upTo(from) : [])), node];
  };
  return nodes.flatMap((_, node) => [...upTo(endOf([node])), ...upTo(node)]);
}

/** @param {Graph["nodes"][number]} node */
function nodeBox({ id, stack, words, isParty }) {
  if (!stack) return element("p", isParty ? "party" : "resource", words);
  const location = stack.frames.at(stack.focus)?.shortLocation ?? "";
  const box = foldedStack(id, stack, words, element("span", "location", location));
  box.classList.add("party");
  return box;
}

/** @param {Graph} graph */
function draw(graph) {
  const order = topDown(graph);
  const isStraight = (/** @type {Arrow} */ { from, to }) => order[order.indexOf(from) + 1] === to;
  // A node spans two rows of the grid, so that an arrow can end at its middle. Two more hold its own arrows.
  const rowOf = (/** @type {number} */ node) => 4 * order.indexOf(node) + 1;
  const lengthOf = (/** @type {Arrow} */ { from, to }) => Math.abs(rowOf(from) - rowOf(to));
  const bent = graph.arrows.filter((arrow) => !isStraight(arrow)).sort((a, b) => lengthOf(a) - lengthOf(b));
  const chain = element("div", "chain");
  /** @param {HTMLElement} part @param {string} area */
  const put = (part, area) => (chain.appendChild(part).style.gridArea = area);

  for (const node of order) {
    const box = nodeBox(graph.nodes[node]);
    const isReached = bent.some(({ to }) => to === node);
    box.classList.toggle("reached", isReached);
    put(box, `${rowOf(node)} / 1 / span 2`);
    const turn = bent.find(({ from }) => from === node);
    if (turn) put(element("p", `turn ${turn.kind}`, turn.label), `${rowOf(node) + 2} / 1`);
    const down = graph.arrows.find((arrow) => arrow.from === node && isStraight(arrow));
    put(down ? element("p", `edge ${down.kind}`, down.label) : element("p", "gap"), `${rowOf(node) + 3} / 1`);
  }
  bent.forEach(({ from, to, kind }, lane) => {
    const [start, end] = [rowOf(from) + 3, rowOf(to) + 1];
    put(element("div", `bend ${end < start ? "up" : "down"} ${kind}`), `${start} / 2 / ${end} / ${lane + 3}`);
  });
  return element("div", "", element("h4", "", element("span", "badge", graph.title)), chain);
}

/** Null when no finding has a graph. @param {Process} process */
export function waitGraph({ graphs }) {
  const open = openFolds();
  const hasOpenNode = (/** @type {Graph} */ { nodes }) => nodes.some((node) => open.has(node.id));
  return graphs.length ? paged("waits", graphs, GRAPHS_PER_PAGE, draw, hasOpenNode) : null;
}
