// The wait graph. Each finding is a chain of stacks, which may come round to an earlier one.

/** @import { Process, Stack } from "./data.js" */
import { element, paged } from "./dom.js";
import { foldedStack, openFolds } from "./folds.js";
import { stackLink } from "./frames.js";

const CHAINS_PER_PAGE = 3;

/** Two chains can share a stack. @param {Stack} lead The first of its chain. @param {Stack} stack */
function nodeId(lead, stack) {
  return `wait-${lead.id}-${stack.id}`;
}

/** @param {Stack} lead @param {Stack} stack */
function waitNode(lead, stack) {
  return foldedStack(nodeId(lead, stack), stack, `${stack.series} · ${stack.facts}`);
}

/** @param {Process["findings"][number]} finding */
function waitChain({ kind, chain }) {
  const stacks = [chain[0].waiter];
  const graph = element("div", "chain", waitNode(stacks[0], stacks[0]));
  for (const { awaited, lock, role } of chain) {
    const words = lock ? ["waits for ", element("b", "lock", lock), ", probably held by"] : [role.toLowerCase()];
    const earlier = stacks.indexOf(awaited);
    if (earlier < 0) {
      stacks.push(awaited);
      graph.append(element("p", "edge", ...words), waitNode(stacks[0], awaited));
      continue;
    }
    const loop = element("div", "loop");
    // Stacks and edges take turns in the rows of the grid, which count from one.
    loop.style.gridRow = `${2 * earlier + 1} / ${2 * stacks.length + 1}`;
    graph.append(
      element("p", "edge back", ...words, " ", stackLink(awaited, element("code", "", awaited.place))),
      loop,
    );
    break;
  }
  return element("div", "", element("h4", "", element("span", "badge", kind)), graph);
}

/** Null when no finding ties one stack to another. @param {Process} process */
export function waitGraph({ findings }) {
  const chains = findings.filter(({ chain }) => chain.length > 0);
  const open = openFolds();
  /** @param {Process["findings"][number]} finding */
  const hasOpenNode = ({ chain }) => {
    return chain.some((link) => [link.waiter, link.awaited].some((stack) => open.has(nodeId(chain[0].waiter, stack))));
  };
  return chains.length ? paged(chains, CHAINS_PER_PAGE, waitChain, hasOpenNode) : null;
}
