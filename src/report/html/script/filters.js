// Chooses and orders stacks as a view asks.

/** @import { View } from "./address.js" */
/** @import { Stack } from "./data.js" */

/** Sorting is stable, so ties stay most suspicious first. @type {Map<string, (stack: Stack) => number>} */
const ORDERS = new Map([
  ["goroutines", (stack) => stack.last],
  ["growth", (stack) => stack.growth],
]);

/** Phrases even where no goroutine is in them, or "IO wait" would find `k8s.io`. */
const COMMON_STATES = ["IO wait", "chan send", "chan receive"];

/** The words of a search, with the name of a state kept whole. @param {string} search @param {Stack[]} stacks */
function termsOf(search, stacks) {
  const states = new Set([...COMMON_STATES, ...stacks.map((stack) => stack.state)]);
  const phrases = [...states].filter((state) => state.includes(" ")).map((state) => state.toLowerCase());
  const text = search.toLowerCase().replace(/\s+/g, " ");
  const named = phrases.filter((phrase) => text.includes(phrase)).sort((a, b) => b.length - a.length);
  const rest = named.reduce((left, phrase) => left.replace(phrase, " "), text);
  return [...named, ...rest.split(" ").filter(Boolean)];
}

/** @param {Stack} stack @param {string} term */
function mentions({ frames, creator, facts, reason, labels }, term) {
  return (
    frames.some((frame) => frame.searchText.includes(term)) ||
    creator?.searchText.includes(term) ||
    [facts, reason, ...labels].some((text) => text?.toLowerCase().includes(term))
  );
}

/** The stacks of the chosen tiers and state that have every term of the search. @param {Stack[]} stacks @param {View} view */
export function filtered(stacks, { search, state, without }) {
  const terms = termsOf(search, stacks);
  return stacks
    .filter((stack) => !without.includes(stack.tier) && (!state || stack.state === state))
    .filter((stack) => terms.every((term) => mentions(stack, term)));
}

/** @param {Stack[]} stacks @param {string} order */
export function ordered(stacks, order) {
  const weight = ORDERS.get(order);
  return weight ? [...stacks].sort((a, b) => weight(b) - weight(a)) : stacks;
}
