// The wait graph of each finding: goroutines, what they wait for, and who should release that.
//
// Each party waits behind at most one other, so a graph is a tree that ends in a root, or in a cycle. It is drawn from
// its end upwards.

/** @import { Party, Process } from "./data.js" */
import { element } from "./dom.js";
import { foldedStack, openFolds, paged } from "./folds.js";
import { stackLink } from "./frames.js";

const GRAPHS_PER_PAGE = 3;

/** @param {Party} one @param {Party} other */
function waitForTheSame(one, other) {
  return one === other || (one.namesResource && one.resource === other.resource && one.behind === other.behind);
}

/** The words on the arrow from what a party waits for to the party that should release it. @param {Party} waiter */
function dependence({ isProved }) {
  return isProved ? "depends on" : "probably depends on";
}

/** The parties from `start` on, up to the last before the chain ends or comes round. @param {Party} start */
function chainFrom(start) {
  const chain = [start];
  for (let next = start.behind; next && !chain.includes(next); next = next.behind) chain.push(next);
  return chain;
}

/** @param {HTMLElement[]} nodes */
function group(nodes) {
  return element("div", nodes.length > 1 ? "group" : "", ...nodes);
}

/** @param {Party[]} parties */
function trees(parties) {
  const undrawn = new Set(parties);
  const isOnCycle = (/** @type {Party} */ party) => chainFrom(party).at(-1)?.behind === party;

  /** All that a party holds up, and the arrow that leads to the party. @param {Party} party @param {string} ending */
  const above = (party, ending = "") => {
    const waiters = [...undrawn].filter((other) => other.behind === party);
    // One resource's tree draws all the waiters for that resource.
    const held = waiters.flatMap((waiter) => (undrawn.has(waiter) ? resourceTree(waiter) : []));
    const leastSure = waiters.find((waiter) => !waiter.isProved) ?? waiters[0];
    return held.length ? [group(held), element("p", "edge", dependence(leastSure), ending)] : [];
  };

  /** What a party waits for, under all who wait for it. @param {Party} waiter @returns {HTMLElement} */
  const resourceTree = (waiter) => {
    const waiters = [...undrawn].filter((other) => waitForTheSame(waiter, other));
    waiters.forEach((each) => undrawn.delete(each));
    // An arrow from above points at the first of the group, and so does the line that closes a cycle.
    const weight = (/** @type {Party} */ it) =>
      Number(isOnCycle(it)) + Number(parties.some(({ behind }) => behind === it));
    waiters.sort((one, other) => weight(other) - weight(one));
    const aboveFirst = above(waiters[0], waiters.length > 1 ? " the first of" : "");
    const boxes = waiters.map((party, index) => {
      const box = foldedStack(party.id, party.stack, party.words);
      return element("div", "", ...(index ? above(party) : []), box);
    });
    const end = waiter.resource ? [element("p", "edge", "waits for"), element("p", "resource", waiter.resource)] : [];
    return element("div", "", ...aboveFirst, group(boxes), ...end);
  };

  const drawn = [];
  for (const start of undrawn) {
    const last = chainFrom(start).at(-1) ?? start;
    const tree = element("div", "chain", resourceTree(last));
    if (last.behind) {
      const { stack } = last.behind;
      tree.append(element("p", "edge back", dependence(last), " ", stackLink(stack, element("code", "", stack.place))));
      if (tree.querySelector(".stack")?.id === last.behind.id) tree.append(element("div", "loop"));
    }
    drawn.push(tree);
  }
  return drawn;
}

/** Null when no finding ties one stack to another, or to a named resource. @param {Process} process */
export function waitGraph({ findings }) {
  const isTied = (/** @type {Party} */ { behind, namesResource }) => behind || namesResource;
  const graphs = findings.filter(({ kind, parties }) => kind !== "crash" && parties.some(isTied));
  const open = openFolds();
  /** @param {Process["findings"][number]} finding */
  const draw = ({ kind, parties }) =>
    element("div", "", element("h4", "", element("span", "badge", kind)), ...trees(parties));
  /** @param {Process["findings"][number]} finding */
  const hasOpenNode = ({ parties }) => parties.some((party) => open.has(party.id));
  return graphs.length ? paged("waits", graphs, GRAPHS_PER_PAGE, draw, hasOpenNode) : null;
}
