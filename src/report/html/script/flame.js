// Where goroutines are: stacks merged from their outermost function down to their wait.

/** @import { Stack } from "./data.js" */
import { goroutinesIn } from "./data.js";
import { counted, element, number, remark } from "./dom.js";

/**
 * @typedef {object} Branch Stacks that share their outermost `depth` steps.
 * @property {string} name
 * @property {string} label
 * @property {number} depth
 * @property {Stack[]} stacks
 * @property {number} goroutines
 */

/** Narrower branches are drawn as one, which also bounds the number of boxes. */
const NARROWEST_SHARE = 0.01;
const MOST_LEVELS = 16;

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

/** Widest first. @param {Branch} parent @param {number} dump */
function branchesOf({ stacks, depth }, dump) {
  /** @type {Map<string, Branch>} */
  const branches = new Map();
  for (const stack of stacks) {
    const step = stepOf(stack, depth);
    if (!step) continue;
    const branch = branches.get(step.name) ?? { ...step, depth: depth + 1, stacks: [], goroutines: 0 };
    branch.stacks.push(stack);
    branch.goroutines += stack.countIn(dump);
    branches.set(step.name, branch);
  }
  return [...branches.values()].filter((branch) => branch.goroutines > 0).sort((a, b) => b.goroutines - a.goroutines);
}

/** Passes over calls that never fork, such as layers of middleware. @param {Branch} start @param {number} dump */
function endOfRun(start, dump) {
  for (let end = start; ;) {
    const [next] = branchesOf(end, dump);
    if (next?.goroutines !== end.goroutines || branchesOf(next, dump).length === 0) return end;
    end = next;
  }
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const branch = event.target instanceof HTMLElement ? event.target.closest(".branch") : null;
  /** @type {Record<string, Element | null | undefined>} */
  const neighbours = {
    ArrowLeft: branch?.previousElementSibling,
    ArrowRight: branch?.nextElementSibling,
    ArrowUp: branch?.parentElement?.closest(".branch"),
    ArrowDown: branch?.querySelector(".branch"),
  };
  if (!(event.key in neighbours)) return;
  event.preventDefault();
  neighbours[event.key]?.querySelector("button")?.focus();
}

/** @param {Stack[]} stacks @param {number} dump @param {(stacks: Stack[]) => void} onZoom */
export function flame(stacks, dump, onZoom) {
  const all = { name: "all", label: "all", depth: 0, stacks, goroutines: goroutinesIn(stacks, dump) };
  if (all.goroutines === 0) return remark("No goroutine of this dump matches.");
  const view = element("div", "");
  // Most boxes are too narrow for their names, and a keyboard brings up no tooltip.
  const caption = element("p", "caption");
  for (const type of ["focusin", "mouseover"]) {
    view.addEventListener(type, ({ target }) => {
      if (target instanceof HTMLElement) caption.textContent = target.closest("button")?.title ?? "";
    });
  }
  view.addEventListener("keydown", moveFocus);

  /** @param {Branch[]} trail The branches zoomed through, from the root. */
  function draw(trail) {
    const zoomed = trail[trail.length - 1];

    /** @param {Branch} branch @param {number} whole Its parent's goroutines. @param {HTMLElement[]} below */
    const box = (branch, whole, below) => {
      const tiers = new Set(branch.stacks.filter((stack) => stack.countIn(dump) > 0).map((stack) => stack.tier));
      const size = counted(branch.goroutines, "goroutine");
      const colour = tiers.size === 1 ? [...tiers][0] : tiers.has("finding") ? "mixed suspect" : "mixed";
      const button = element("button", colour, branch.label, " ", element("small", "", size));
      button.title = `${branch.name}: ${size}`;
      // One stop for the Tab key, rather than hundreds.
      button.tabIndex = branch === zoomed ? 0 : -1;
      button.addEventListener("click", () => {
        draw([...trail.filter((outer) => outer.depth < branch.depth), branch]).focus();
        onZoom(branch.stacks);
      });
      const node = element("div", "branch", button, element("div", "below", ...below));
      node.style.width = `${(100 * branch.goroutines) / whole}%`;
      return node;
    };

    /** @param {Branch} parent @param {number} level @returns {HTMLElement[]} */
    const boxesBelow = (parent, level) => {
      const end = parent.depth <= 1 ? parent : endOfRun(parent, dump);
      const label = end.depth > parent.depth + 1 ? `… ${end.label}` : end.label;
      const branches = end === parent ? branchesOf(parent, dump) : [{ ...end, label }];
      const fewest = level < MOST_LEVELS ? zoomed.goroutines * NARROWEST_SHARE : Infinity;
      const wide = branches.filter(({ goroutines }) => goroutines >= fewest);
      const boxes = wide.map((branch) => box(branch, parent.goroutines, boxesBelow(branch, level + 1)));
      const rest = branches.slice(wide.length);
      if (rest.length === 0) return boxes;
      const others = element("div", "others", `${number(rest.length)} more`);
      others.style.width = `${(100 * rest.reduce((sum, branch) => sum + branch.goroutines, 0)) / parent.goroutines}%`;
      return [...boxes, others];
    };

    const top = box(zoomed, zoomed.goroutines, boxesBelow(zoomed, 0));
    view.replaceChildren(trail.slice(0, -1).reduceRight((inner, outer) => box(outer, outer.goroutines, [inner]), top));
    return top.getElementsByTagName("button")[0];
  }

  draw([all]);
  return element("div", "", view, caption);
}
