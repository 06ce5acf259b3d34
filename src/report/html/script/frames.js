// Shows the frames of one stack.

/** @import { Frame, Stack } from "./data.js" */
import { element } from "./dom.js";

/** @param {Frame} frame @param {string} className @param {string} prefix */
export function frameRow(frame, className, prefix = "") {
  const location = frame.url ? Object.assign(element("a", "", frame.location), { href: frame.url }) : frame.location;
  return element("li", className, element("span", "", prefix, frame.name), " ", element("span", "location", location));
}

/** @param {Stack} stack */
function wholeStack({ frames, focus, creator, series, facts, reason, labels }) {
  const rows = frames.map((frame, depth) => {
    return frameRow(frame, depth === focus ? "focus" : frame.origin === "own" ? "" : "muted");
  });
  return element(
    "div",
    "whole",
    element("p", "", element("span", "series", series), " · ", facts, reason && `: ${reason}`),
    ...labels.map((set) => element("p", "", "Labels ", element("code", "", set))),
    element("ol", "frames", ...rows, creator && frameRow(creator, "muted", "started by ")),
  );
}

/** Builds the frames only when it is opened. @param {Stack} stack @param {string} about @param {Node[]} beside */
export function foldedStack(stack, about, ...beside) {
  const name = element("span", "name", element("code", "", stack.place), " ", element("small", "", about));
  const details = element("details", `stack ${stack.tier}`, element("summary", "", name, ...beside));
  details.addEventListener("toggle", () => details.append(wholeStack(stack)), { once: true });
  return details;
}
