// Chooses and orders stacks by the search, the state and the order.

/** @import { Stack } from "./data.js" */

/** Sorting is stable, so ties stay most suspicious first. @type {Map<string, (stack: Stack) => number>} */
const ORDERS = new Map([
  ["goroutines", (stack) => stack.last],
  ["growth", (stack) => stack.growth],
]);

/** These count as one word even where no goroutine is in that state. Otherwise "IO wait" would find `k8s.io`. */
const COMMON_STATES = ["IO wait", "chan send", "chan receive"];

/** The words of a search, with the name of a state kept whole. @param {string} search @param {Stack[]} stacks */
export function termsOf(search, stacks) {
  const states = new Set([...COMMON_STATES, ...stacks.map((stack) => stack.state)]);
  const phrases = [...states].filter((state) => state.includes(" ")).map((state) => state.toLowerCase());
  const text = search.toLowerCase().replace(/\s+/g, " ");
  const named = phrases.filter((phrase) => text.includes(phrase)).sort((a, b) => b.length - a.length);
  const rest = named.reduce((left, phrase) => left.replace(phrase, " "), text);
  return [...named, ...rest.split(" ").filter(Boolean)];
}

/** The name of the first frame that has the term, or else the other text that has it. @param {Stack} stack @param {string} term */
function mentionOf({ frames, creator, facts, reason, labels }, term) {
  const frame = [...frames, creator].find((each) => each?.searchText.includes(term));
  if (frame) return `${frame.shortName} ${frame.shortLocation}`;
  return [facts, reason, ...labels].find((text) => text?.toLowerCase().includes(term));
}

/** Where a stack has those terms that its row does not show. @param {Stack} stack @param {string[]} terms */
export function hiddenMatches(stack, terms) {
  const shown = `${stack.frames.at(stack.focus)?.searchText ?? ""} ${stack.state.toLowerCase()}`;
  return [...new Set(terms.filter((term) => !shown.includes(term)).flatMap((term) => mentionOf(stack, term) ?? []))];
}

/** The stacks in a state, or in any, that have every term. @param {Stack[]} stacks @param {string[]} terms @param {string} state */
export function matching(stacks, terms, state) {
  return stacks.filter((stack) => (!state || stack.state === state) && terms.every((term) => mentionOf(stack, term)));
}

/** @param {Stack[]} stacks @param {string} order */
export function ordered(stacks, order) {
  const weight = ORDERS.get(order);
  return weight ? [...stacks].sort((a, b) => weight(b) - weight(a)) : stacks;
}
