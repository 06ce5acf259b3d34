// Unpacks what data.rs embeds, one process at a time.

/**
 * @typedef {"finding" | "undecided" | "parked" | "busy" | "idle" | "hidden"} Tier
 * @typedef {{source: string, time: string | null, truncated: boolean, partial: boolean}} Dump
 * @typedef {ReturnType<typeof unpackFrame>} Frame
 * @typedef {ReturnType<typeof unpackStack>} Stack
 * @typedef {ReturnType<typeof unpackProcess>} Process
 * @typedef {ReturnType<typeof unpackGraph>} Graph
 * @typedef {Graph["arrows"][number]} Arrow
 *
 * @typedef {[number, number, number, number, string, string, string | null]} PackedFrame
 * @typedef {[number, number[]]} Stretch
 * @typedef {[number, number, number, number | null, Tier, Stretch[], number, number, number, number | null, string[], [number, number][]]} PackedBucket
 * @typedef {{title: string, parties: [number | null, string][], resources: string[], arrows: [number, number, string, string][]}} PackedGraph
 * @typedef {[number, number, number, [string, number][]]} PackedMove
 *
 * @typedef {object} PackedProcess
 * @property {string} name
 * @property {string} census
 * @property {Dump[]} dumps
 * @property {PackedBucket[]} buckets
 * @property {number[]} ranked
 * @property {PackedGraph[]} graphs
 * @property {{summary: string, came: number[], went: number[], moved: PackedMove[]} | null} changes
 */

/** @type {{texts: string[], frames: PackedFrame[], stacks: number[][], processes: PackedProcess[], fleet: [number, string][], featured: number}} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** Most suspicious first. @type {Map<Tier, string>} */
export const TIERS = new Map([
  ["finding", "Finding"],
  ["undecided", "Undecided"],
  ["parked", "Parked"],
  ["busy", "Coming and going"],
  ["idle", "Idle"],
  ["hidden", "Filtered out"],
]);

const allFrames = report.frames.map(unpackFrame);

/** @param {PackedFrame} packed */
function unpackFrame([name, shortName, file, line, shortLocation, origin, url]) {
  const { texts } = report;
  const location = texts[file] ? `${texts[file]}:${line}` : shortLocation;
  // Rows show names and paths without their versions, so the search must find those spellings too.
  const plainLocation = location.replace(/(\/v\d+)?@v[^/]*/, "");
  const searchText = `${texts[name]} ${texts[shortName]} ${location} ${plainLocation}`.toLowerCase();
  return { name: texts[name], shortName: texts[shortName], location, shortLocation, origin, url, searchText };
}

/** @param {PackedBucket} packed @param {number} dumps @param {number} process */
function unpackStack(
  [id, stack, focus, creator, tier, stretches, series, state, facts, reason, labels, remarks],
  dumps,
  process,
) {
  const { texts } = report;
  const frames = report.stacks[stack].map((index) => allFrames[index]);
  const counts = new Map(stretches.flatMap(([first, values]) => values.map((count, step) => [first + step, count])));
  const countIn = (/** @type {number} */ dump) => counts.get(dump) ?? 0;
  return {
    id: texts[id],
    process,
    frames,
    focus,
    place: frames.at(focus)?.shortName ?? "(no stack)",
    creator: creator === null ? null : allFrames[creator],
    tier,
    countIn,
    everyCount: () => Array.from({ length: dumps }, (_, dump) => countIn(dump)),
    last: countIn(dumps - 1),
    growth: countIn(dumps - 1) - countIn(0),
    series: texts[series],
    state: texts[state],
    facts: texts[facts],
    reason: reason === null ? null : texts[reason],
    labels,
    remarksAt: (/** @type {number} */ depth) => remarks.filter(([at]) => at === depth).map(([, text]) => texts[text]),
  };
}

/** @param {PackedGraph} packed @param {number} graph Its index. @param {Stack[]} stacks */
function unpackGraph({ title, parties, resources, arrows }, graph, stacks) {
  const nodes = [
    ...parties.map(([bucket, words]) => ({ isParty: true, stack: bucket === null ? null : stacks[bucket], words })),
    ...resources.map((words) => ({ isParty: false, stack: null, words })),
  ];
  return {
    title,
    nodes: nodes.map((node, index) => ({ ...node, id: `wait-${graph}-${index}` })),
    arrows: arrows.map(([from, to, kind, label]) => ({ from, to, kind, label })),
  };
}

/** Its stacks come most suspicious first. @param {number} index */
export function unpackProcess(index) {
  const { census, dumps, buckets, ranked, graphs, changes } = report.processes[index];
  const stacks = buckets.map((bucket) => unpackStack(bucket, dumps.length, index));
  const pick = (/** @type {number[]} */ indexes) => indexes.map((bucket) => stacks[bucket]);
  const tiers = [...TIERS.keys()];
  const byTier = [...stacks].sort((a, b) => tiers.indexOf(a.tier) - tiers.indexOf(b.tier) || b.last - a.last);
  return {
    index,
    census,
    dumps,
    stacks: [...new Set([...pick(ranked), ...byTier])],
    graphs: graphs.map((graph, number) => unpackGraph(graph, number, stacks)),
    changes: changes && {
      summary: changes.summary,
      came: pick(changes.came),
      went: pick(changes.went),
      moved: changes.moved.map(([from, to, goroutines, diff]) => ({
        from: stacks[from],
        to: stacks[to],
        goroutines,
        diff: diff.map(([sign, frame]) => ({ sign, frame: allFrames[frame] })),
      })),
    },
  };
}

/** @param {Stack[]} stacks @param {number} dump */
export function goroutinesIn(stacks, dump) {
  return stacks.reduce((sum, stack) => sum + stack.countIn(dump), 0);
}

/** @param {Dump} dump @param {number} index */
export function dumpTitle({ source, time, truncated, partial }, index) {
  return [`${index + 1}: ${source}`, time, truncated && "cut short", partial && "an excerpt"]
    .filter(Boolean)
    .join(", ");
}

/** The indexes of every dump, or of `most` evenly spaced ones. @param {unknown[]} dumps @param {number} most */
export function spacedDumps(dumps, most) {
  const length = Math.min(dumps.length, most);
  return Array.from({ length }, (_, step) => Math.round((step * (dumps.length - 1)) / Math.max(length - 1, 1)));
}
