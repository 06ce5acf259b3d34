// The stacks that came and went, and how goroutines moved.

/** @import { Process, Stack } from "./data.js" */
import { counted, element, remark } from "./dom.js";
import { remembered } from "./folds.js";
import { frameRow, stackLink } from "./frames.js";
import { stackGrid } from "./stacks.js";

const CHANGES_PER_PAGE = 5;

/** @type {Record<string, string>} */
const DIFF_CLASSES = { "-": "left", "+": "entered", " ": "muted" };

/** @param {Process} process @param {Set<Stack>} listed The stacks that the filters let through. */
export function changeList({ changes, dumps, stacks }, listed) {
  if (!changes) return remark("This needs two whole dumps.");

  /** @param {"came" | "went"} verb */
  const list = (verb) => {
    const shown = changes[verb].filter((stack) => listed.has(stack));
    if (shown.length === 0) return [];
    return [element("h4", "", `Stacks that ${verb}`), stackGrid(verb, shown, dumps, CHANGES_PER_PAGE)];
  };
  const moved = changes.moved.filter(({ from, to }) => listed.has(from) || listed.has(to));
  const moves = moved.map(({ from, to, goroutines, diff }, index) => {
    const where = from.place === to.place ? `within ${from.place}` : `from ${from.place} to ${to.place}`;
    const rows = diff.map(({ sign, frame }) => frameRow(frame, DIFF_CLASSES[sign], `${sign} `));
    const summary = element("summary", "", `${counted(goroutines, "move")} ${where}`);
    const ends = element("p", "hint", stackLink(from, "The stack before"), " · ", stackLink(to, "The stack after"));
    const move = element("details", "move", summary, element("ol", "frames", ...rows), ends);
    remembered(Object.assign(move, { id: `move-${from.id}-${to.id}`, open: index === 0 }));
    return move;
  });
  return element(
    "div",
    "",
    element("p", "sentence", changes.summary),
    listed.size < stacks.length ? remark("Only those that match the filters are listed.") : null,
    ...list("came"),
    ...list("went"),
    moves.length ? element("h4", "", "The commonest moves") : null,
    ...moves,
  );
}
