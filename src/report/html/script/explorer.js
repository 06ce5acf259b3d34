// Draws the explorer as a view asks.

/** @import { View } from "./address.js" */
/** @import { Stack } from "./data.js" */
import { trailTo } from "./branches.js";
import { changeList } from "./changes.js";
import { chart } from "./chart.js";
import { showControls } from "./controls.js";
import { goroutinesIn, report, unpackProcess } from "./data.js";
import { byId, counted, fill } from "./dom.js";
import { matching, ordered, termsOf } from "./filters.js";
import { flame } from "./flame.js";
import { stackGrid } from "./stacks.js";
import { waitGraph } from "./waits.js";

const STACKS_PER_PAGE = 25;

let unpacked = unpackProcess(report.featured);

/** Null unless the text is a whole number from `least` to `most`. @param {string} text @param {number} least @param {number} most */
function numberWithin(text, least, most) {
  return /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : null;
}

/** Counts the stacks of one dump, as the headline does. @param {Stack[]} stacks @param {number} dump */
function tally(stacks, dump) {
  const present = stacks.filter((stack) => stack.countIn(dump) > 0).length;
  const size = `Dump ${dump + 1}: ${counted(goroutinesIn(stacks, dump), "goroutine")} in ${counted(present, "stack")}.`;
  const absent = stacks.length - present;
  return absent ? `${size} Also listed: ${counted(absent, "stack")} seen only in other dumps.` : size;
}

/** @param {View} view @param {(zoom: string) => void} onZoom */
export function drawExplorer(view, onZoom) {
  const index = numberWithin(view.process, 0, report.processes.length - 1) ?? report.featured;
  if (index !== unpacked.index) unpacked = unpackProcess(index);
  const { census, dumps, stacks } = unpacked;
  const dump = (numberWithin(view.dump, 1, dumps.length) ?? dumps.length) - 1;
  const terms = termsOf(view.search, stacks);
  const inAnyTier = matching(stacks, terms, view.state);
  const matches = inAnyTier.filter((stack) => !view.without.includes(stack.tier));
  const trail = trailTo(view.zoom, matches, dump);
  const listed = trail[trail.length - 1].stacks;
  const waits = waitGraph(unpacked);

  showControls(view, unpacked, inAnyTier, dump);
  fill("census", census);
  fill("matches", tally(listed, dump));
  fill("chart", chart(matches, dumps));
  byId("wait-graph", HTMLElement).hidden = !waits;
  fill("waits", waits ?? "");
  fill("flame", flame(trail, dump, onZoom));
  fill("grid", stackGrid("stack", ordered(listed, view.order), dumps, STACKS_PER_PAGE, terms));
  fill("changed", changeList(unpacked, new Set(listed)));
}
