// The stacks that came and went, and how goroutines moved.

/** @import { Process, Stack } from "./data.js" */
import { counted, element, remark } from "./dom.js";
import { frameRow } from "./frames.js";
import { stackGrid } from "./stacks.js";

const CHANGES_PER_PAGE = 5;

/** @type {Record<string, string>} */
const DIFF_CLASSES = { "-": "left", "+": "entered", " ": "muted" };

/** @param {Process} process */
export function changeList({ changes, dumps }) {
  if (!changes) return remark("This needs two whole dumps.");

  /** @param {string} title @param {Stack[]} stacks */
  const list = (title, stacks) => {
    return stacks.length ? [element("h4", "", title), stackGrid(stacks, dumps, CHANGES_PER_PAGE)] : [];
  };
  const moves = changes.moved.map(({ from, to, goroutines, diff }) => {
    const where = from.place === to.place ? `within ${from.place}` : `from ${from.place} to ${to.place}`;
    const rows = diff.map(({ sign, frame }) => frameRow(frame, DIFF_CLASSES[sign], `${sign} `));
    const summary = element("summary", "", `${counted(goroutines, "move")} ${where}`);
    return element("details", "move", summary, element("ol", "frames", ...rows));
  });
  if (moves.length) moves[0].open = true;
  return element(
    "div",
    "",
    element("p", "sentence", changes.summary),
    ...list("Stacks that came", changes.came),
    ...list("Stacks that went", changes.went),
    moves.length ? element("h4", "", "How goroutines moved") : null,
    ...moves,
  );
}
