// Counts over time: a bar for each dump, split by tier.

/** @import { Dump, Stack } from "./data.js" */
import { TIERS, dumpTitle, goroutinesIn, spacedDumps } from "./data.js";
import { counted, element, number, remark } from "./dom.js";

const MOST_BARS = 100;
const LABELLED_BARS = 5;

/** @param {Stack[]} stacks @param {Dump[]} dumps */
export function chart(stacks, dumps) {
  const shown = spacedDumps(dumps, MOST_BARS);
  const labelled = new Set(spacedDumps(shown, LABELLED_BARS).map((bar) => shown[bar]));
  const layers = [...TIERS]
    .map(([tier, name]) => ({ tier, name, members: stacks.filter((stack) => stack.tier === tier) }))
    .filter(({ members }) => members.length > 0);
  const tallest = Math.max(1, ...shown.map((dump) => goroutinesIn(stacks, dump)));

  const bars = shown.map((dump) => {
    const total = goroutinesIn(stacks, dump);
    const parts = layers.map(({ tier, name, members }) => ({ tier, name, count: goroutinesIn(members, dump) }));
    const segments = parts.map(({ tier, count }) => {
      const segment = element("span", `segment ${tier}`);
      segment.style.height = `${(100 * count) / tallest}%`;
      return segment;
    });
    const timeOfDay = dumps[dump].time?.slice(11, 19);
    const labels = [element("b", "", number(total)), element("small", "", timeOfDay ?? `dump ${dump + 1}`)];
    const bar = element("div", "bar", ...segments, ...(labelled.has(dump) ? labels : []));
    const split = parts.map(({ name, count }) => `${name} ${number(count)}`).join(", ");
    bar.role = "img";
    bar.title = `Dump ${dumpTitle(dumps[dump], dump)}. ${counted(total, "goroutine")}: ${split}`;
    return bar;
  });
  return element(
    "div",
    "",
    element("div", "bars", ...bars),
    element("p", "legend", ...layers.map(({ tier, name }) => element("span", `key ${tier}`, name))),
    shown.length < dumps.length ? remark(`${shown.length} of ${counted(dumps.length, "dump")}, evenly spaced.`) : null,
  );
}
