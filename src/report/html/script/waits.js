// The wait graph. Each finding is a chain of stacks, which may come round to an earlier one.

/** @import { Process, Stack } from "./data.js" */
import { element, paged } from "./dom.js";
import { foldedStack } from "./frames.js";

const CHAINS_PER_PAGE = 3;

/** @param {Stack} stack */
function waitNode(stack) {
  return foldedStack(stack, `${stack.series} · ${stack.facts}`);
}

/** @param {Process["findings"][number]} finding */
function waitChain({ kind, chain }) {
  const stacks = [chain[0].waiter];
  const graph = element("div", "chain", waitNode(stacks[0]));
  for (const { awaited, lock, role } of chain) {
    const words = lock ? ["waits for ", element("b", "lock", lock), ", probably held by"] : [role.toLowerCase()];
    const earlier = stacks.indexOf(awaited);
    if (earlier < 0) {
      stacks.push(awaited);
      graph.append(element("p", "edge", ...words), waitNode(awaited));
      continue;
    }
    const loop = element("div", "loop");
    // Stacks and edges take turns in the rows of the grid, which count from one.
    loop.style.gridRow = `${2 * earlier + 1} / ${2 * stacks.length + 1}`;
    graph.append(element("p", "edge back", ...words, " ", element("code", "", awaited.place)), loop);
    break;
  }
  return element("div", "", element("h4", "", element("span", "badge", kind)), graph);
}

/** Null when no finding ties one stack to another. @param {Process} process */
export function waitGraph({ findings }) {
  const chains = findings.filter(({ chain }) => chain.length > 0);
  return chains.length ? paged(chains, CHAINS_PER_PAGE, waitChain) : null;
}
