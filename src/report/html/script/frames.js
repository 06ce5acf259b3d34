// Shows the frames of one stack.

/** @import { Frame, Stack } from "./data.js" */
import { addressOf } from "./address.js";
import { element, number } from "./dom.js";

/** A row has room for the counts of this many dumps. */
export const NUMBERED_COLUMNS = 6;

/** @param {Frame} frame @param {string} className @param {string} prefix */
export function frameRow(frame, className, prefix = "") {
  const location = frame.url ? Object.assign(element("a", "", frame.location), { href: frame.url }) : frame.location;
  return element("li", className, element("span", "", prefix, frame.name), " ", element("span", "location", location));
}

/** Opens the stack in the list of all. @param {Stack} stack @param {Node | string} words */
export function stackLink({ id, process }, words) {
  const href = addressOf({ place: `stack-${id}`, process: String(process) });
  return Object.assign(element("a", "", words), { href });
}

/** @param {Stack} stack */
export function wholeStack(stack) {
  const { frames, focus, creator, series, facts, reason, labels } = stack;
  const counts = stack.everyCount().map(number);
  const remarks = (/** @type {number} */ depth) => stack.remarksAt(depth).map((text) => element("li", "muted", text));
  const rows = frames.flatMap((frame, depth) => {
    return [...remarks(depth), frameRow(frame, depth === focus ? "focus" : frame.origin === "own" ? "" : "muted")];
  });
  rows.push(...remarks(frames.length));
  return element(
    "div",
    "whole",
    element("p", "", element("span", "series", series), " · ", facts, reason && `: ${reason}`),
    ...labels.map((set) => element("p", "", "Labels ", element("code", "", set))),
    counts.length > NUMBERED_COLUMNS ? element("p", "counts hint", `In each dump: ${counts.join(" · ")}`) : null,
    element("ol", "frames", ...rows, creator && frameRow(creator, "muted", "started by ")),
    element("p", "hint", stackLink(stack, "Link to this stack")),
  );
}
