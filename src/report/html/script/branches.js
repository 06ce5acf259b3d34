// The tree behind the flame view: stacks merged from their outermost function down to their wait.

/** @import { Stack, Tier } from "./data.js" */
import { goroutinesIn } from "./data.js";
import { number } from "./dom.js";

/**
 * @typedef {object} Branch Stacks that share their outermost `depth` steps.
 * @property {string} name
 * @property {string} label
 * @property {number} depth
 * @property {number} skipped How many of the branches below it are left out, when it stands for "N more".
 * @property {Stack[]} stacks
 * @property {Stack[]} featured Those of its stacks that are drawn however few their goroutines.
 * @property {number} goroutines
 */

/** @type {Tier[]} */
const SUSPECT_TIERS = ["finding", "undecided"];
/** So many boxes of the least width still leave half of a laptop's window for the rest. */
const MOST_FEATURED = 24;

/**
 * A server has too many outermost functions to name, so the first step is their package.
 * The frames inside the focus only say how it waits, so the last step is its state.
 * @param {Stack} stack
 * @param {number} depth
 */
function stepOf({ frames, focus, state }, depth) {
  if (depth === 0) {
    const label = frames.at(-1)?.shortName.split(".")[0] ?? "(no stack)";
    return { name: `package ${label}`, label };
  }
  const index = frames.length - depth;
  if (index >= focus) return { name: frames[index].name, label: frames[index].shortName };
  return index === focus - 1 ? { name: state, label: state } : null;
}

/** The worst of its tiers, if that needs a look. @param {Branch} branch @param {number} dump */
export function suspicionOf({ stacks }, dump) {
  return SUSPECT_TIERS.find((tier) => stacks.some((stack) => stack.tier === tier && stack.countIn(dump) > 0));
}

/** Featured ones, most suspicious first, and then the widest. @param {Branch} parent @param {number} dump */
function branchesOf({ stacks, featured, depth }, dump) {
  /** @type {Map<string, Branch>} */
  const branches = new Map();
  for (const stack of stacks) {
    const step = stepOf(stack, depth);
    if (!step) continue;
    const empty = () => ({ ...step, depth: depth + 1, skipped: 0, stacks: [], featured: [], goroutines: 0 });
    /** @type {Branch} */
    const branch = branches.get(step.name) ?? empty();
    branch.stacks.push(stack);
    if (featured.includes(stack)) branch.featured.push(stack);
    branch.goroutines += stack.countIn(dump);
    branches.set(step.name, branch);
  }
  const present = [...branches.values()].filter((each) => each.goroutines > 0);
  const widest = [...present].sort((a, b) => b.goroutines - a.goroutines);
  return [...new Set([...present.filter((branch) => branch.featured.length), ...widest])];
}

/** Passes over calls that never fork, such as layers of middleware. @param {Branch} start @param {number} dump */
function endOfRun(start, dump) {
  for (let end = start; ;) {
    const [next] = branchesOf(end, dump);
    if (next?.goroutines !== end.goroutines || branchesOf(next, dump).length === 0) return end;
    end = next;
  }
}

/** What is drawn under a branch. @param {Branch} parent @param {number} dump */
export function branchesBelow(parent, dump) {
  const end = parent.depth <= 1 ? parent : endOfRun(parent, dump);
  if (end === parent) return branchesOf(parent, dump);
  return [{ ...end, label: end.depth > parent.depth + 1 ? `… ${end.label}` : end.label }];
}

/**
 * One branch for all but the first `shown` of those below a parent.
 * @param {Branch} parent @param {Branch[]} below @param {number} shown @param {number} dump
 * @returns {Branch}
 */
export function restOf(parent, below, shown, dump) {
  const stacks = below.slice(shown).flatMap((branch) => branch.stacks);
  const label = `${number(below.length - shown)} more`;
  const skipped = parent.skipped + shown;
  const goroutines = goroutinesIn(stacks, dump);
  return { name: label, label, depth: parent.depth, skipped, stacks, featured: [], goroutines };
}

/** A branch's name in the address: the id of one of its stacks, its depth, and `skipped`. @param {Branch} branch */
export function zoomOf({ stacks, depth, skipped }) {
  return depth || skipped ? `${stacks[0].id}.${depth}.${skipped}` : "";
}

/** The branches from the root to the one that `zoom` names. @param {string} zoom @param {Stack[]} stacks @param {number} dump */
export function trailTo(zoom, stacks, dump) {
  const [id, depth, skipped] = zoom.split(".");
  const leadsThere = (/** @type {Branch} */ branch) => branch.stacks.some((stack) => stack.id === id);
  const suspects = stacks.filter((stack) => SUSPECT_TIERS.includes(stack.tier) && stack.countIn(dump) > 0);
  const [featured, goroutines] = [suspects.slice(0, MOST_FEATURED), goroutinesIn(stacks, dump)];
  /** @type {Branch} */
  let end = { name: "all", label: "all", depth: 0, skipped: 0, stacks, featured, goroutines };
  const trail = [end];
  while (end.depth < Number(depth)) {
    const next = branchesBelow(end, dump).find(leadsThere);
    if (!next) return trail;
    trail.push(next);
    end = next;
  }
  const below = branchesBelow(end, dump);
  const shown = Math.trunc(Number(skipped));
  return shown > 0 && shown < below.length ? [...trail, restOf(end, below, shown, dump)] : trail;
}
