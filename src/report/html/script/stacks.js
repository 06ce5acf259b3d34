// The grid: a row for each stack and a column for each dump. A row opens to show its frames.

/** @import { Dump, Stack } from "./data.js" */
import { TIERS, dumpTitle, spacedDumps } from "./data.js";
import { element, number, remark } from "./dom.js";
import { hiddenMatches } from "./filters.js";
import { foldedStack, openFolds, paged } from "./folds.js";
import { NUMBERED_COLUMNS } from "./frames.js";

const MOST_COLUMNS = 40;

/** The counts in short, and the growth, for a row whose cells are too narrow for numbers. @param {Stack} stack */
function figures({ series, growth }) {
  const change = growth ? `${growth > 0 ? "+" : "−"}${number(Math.abs(growth))}` : "±0";
  return element("span", "figures series", series, " ", element("b", "", change));
}

/**
 * @param {string} list Starts the ids of its rows.
 * @param {Stack[]} stacks @param {Dump[]} dumps @param {number} pageSize
 * @param {string[]} terms The words of the search.
 */
export function stackGrid(list, stacks, dumps, pageSize, terms = []) {
  if (stacks.length === 0) return remark("No stack matches.");
  const columns = spacedDumps(dumps, MOST_COLUMNS);
  const hasNumbers = columns.length <= NUMBERED_COLUMNS;
  const largest = stacks.reduce((most, stack) => Math.max(most, ...columns.map((dump) => stack.countIn(dump))), 1);

  /** @param {HTMLElement[]} children */
  const cells = (children) => element("span", hasNumbers ? "cells" : "cells dense", ...children);

  /** @param {number} count @param {number} dump */
  const cell = (count, dump) => {
    const node = element("span", "cell", hasNumbers ? number(count) : null);
    node.title = `${number(count)} in dump ${dumpTitle(dumps[dump], dump)}`;
    // On a linear scale one crowd would leave every other row blank.
    node.style.setProperty("--heat", String(Math.log1p(count) / Math.log1p(Math.max(largest, 20))));
    return node;
  };

  const idOf = (/** @type {Stack} */ stack) => `${list}-${stack.id}`;

  /** @param {Stack} stack */
  const row = (stack) => {
    const about = [TIERS.get(stack.tier), stack.state, stack.frames.at(stack.focus)?.shortLocation];
    const counts = cells(columns.map((dump) => cell(stack.countIn(dump), dump)));
    const beside = hasNumbers ? [counts] : [figures(stack), counts];
    const matches = hiddenMatches(stack, terms).flatMap((text) => [" · ", element("mark", "", text)]);
    const words = element("span", "", about.filter(Boolean).join(" · "), ...matches);
    return foldedStack(idOf(stack), stack, words, ...beside);
  };

  const sample = columns.length < dumps.length ? `${columns.length} of ` : "";
  const titles = hasNumbers ? columns.map((dump) => `dump ${dump + 1}`) : [`${sample}dumps 1 to ${dumps.length}`];
  const headings = cells(titles.map((title) => element("span", "", title)));
  const head = element("div", "head", element("span", "name", "Stack"), headings);
  const open = openFolds();
  const rows = paged(list, stacks, pageSize, row, (stack) => open.has(idOf(stack)));
  return element("div", "", head, rows);
}
