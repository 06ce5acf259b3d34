// The controls that choose and order stacks.

/** @import { Stack, Tier } from "./data.js" */
import { TIERS } from "./data.js";
import { byId, element, fill, number } from "./dom.js";

/** Sorting is stable, so ties stay most suspicious first. @type {Record<string, (stack: Stack) => number>} */
const ORDERS = {
  "Most suspicious": () => 0,
  "Most goroutines": (stack) => stack.last,
  "Most growth": (stack) => stack.last - stack.countIn(0),
};

const searchBox = byId("search", HTMLInputElement);
const orderMenu = byId("order", HTMLSelectElement);

/** @type {Set<Tier>} */
const tiersLeftOut = new Set();

/** @param {() => void} onFilter @param {() => void} onOrder */
export function watchFilters(onFilter, onOrder) {
  orderMenu.append(...Object.keys(ORDERS).map((name) => new Option(name)));
  orderMenu.addEventListener("change", onOrder);
  searchBox.addEventListener("input", onFilter);
  byId("tiers", HTMLElement).addEventListener("change", onFilter);
  document.addEventListener("keydown", (event) => {
    // In a menu, a slash is part of typing the name of a file or a process.
    const isTyping = event.target === searchBox || event.target instanceof HTMLSelectElement;
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    searchBox.focus();
  });
}

/** Offers the tiers that these stacks have. @param {Stack[]} stacks */
export function showTiers(stacks) {
  const boxes = [...TIERS].flatMap(([tier, name]) => {
    const count = stacks.filter((stack) => stack.tier === tier).length;
    if (count === 0) return [];
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: !tiersLeftOut.has(tier) });
    box.addEventListener("change", () => (box.checked ? tiersLeftOut.delete(tier) : tiersLeftOut.add(tier)));
    return element("label", tier, box, name, " ", element("small", "", number(count)));
  });
  fill("tiers", ...boxes);
}

/** The stacks of the chosen tiers that have every word of the search. @param {Stack[]} stacks */
export function filtered(stacks) {
  const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
  return stacks.filter((stack) => !tiersLeftOut.has(stack.tier) && words.every((word) => mentions(stack, word)));
}

/** @param {Stack} stack @param {string} word */
function mentions({ frames, creator, facts, reason, labels }, word) {
  return (
    frames.some((frame) => frame.searchText.includes(word)) ||
    creator?.searchText.includes(word) ||
    [facts, reason, ...labels].some((text) => text?.toLowerCase().includes(word))
  );
}

/** @param {Stack[]} stacks */
export function ordered(stacks) {
  const weight = ORDERS[orderMenu.value];
  return [...stacks].sort((a, b) => weight(b) - weight(a));
}
