// Where goroutines are: a box for each branch, as wide as its goroutines.

/** @import { Branch } from "./branches.js" */
import { branchesBelow, restOf, suspicionOf, zoomOf } from "./branches.js";
import { counted, element, number, remark } from "./dom.js";

/** Narrower branches are drawn as one, which also bounds the number of boxes. Featured ones are always drawn. */
const NARROWEST_SHARE = 0.01;
const MOST_LEVELS = 16;
/** The top row has this many boxes however narrow they are, so that opening "N more" always shows some. */
const FEWEST_AT_THE_TOP = 10;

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

/** @param {Branch} branch @param {number} dump */
function colourOf(branch, dump) {
  const tiers = new Set(branch.stacks.filter((stack) => stack.countIn(dump) > 0).map((stack) => stack.tier));
  const suspicion = suspicionOf(branch, dump);
  return `${tiers.size === 1 ? [...tiers][0] : "mixed"} ${suspicion ? `suspect has-${suspicion}` : ""}`;
}

/** @param {Branch[]} trail The branches zoomed through. @param {number} dump @param {(zoom: string) => void} onZoom */
export function flame(trail, dump, onZoom) {
  const zoomed = trail[trail.length - 1];
  if (zoomed.goroutines === 0) return remark("No goroutine of this dump matches.");
  const view = element("div", "boxes");
  // Most boxes are too narrow for their names, and a keyboard brings up no tooltip.
  const caption = element("p", "caption");
  for (const type of ["focusin", "mouseover"]) {
    view.addEventListener(type, ({ target }) => {
      if (target instanceof HTMLElement) caption.textContent = target.closest("button")?.title ?? "";
    });
  }
  view.addEventListener("keydown", moveFocus);

  /** @param {Branch} branch @param {HTMLElement[]} below @param {[string, string]} words A name may be cut, but not its figure. */
  const box = (branch, below, words = [branch.label, number(branch.goroutines)]) => {
    const button = element("button", colourOf(branch, dump), element("span", "", words[0]), " ");
    button.append(element("small", "", words[1]));
    button.classList.toggle("featured", branch.featured.length > 0);
    button.title = `${branch.name}: ${counted(branch.goroutines, "goroutine")}`;
    // One stop for the Tab key, rather than hundreds.
    Object.assign(button, branch === zoomed ? { id: "zoomed" } : { tabIndex: -1 });
    button.addEventListener("click", () => onZoom(zoomOf(branch)));
    const node = element("div", "branch", button, element("div", "below", ...below));
    node.style.flexGrow = String(branch.goroutines);
    return node;
  };

  /** @param {Branch} parent @param {number} level @returns {HTMLElement[]} */
  const boxesBelow = (parent, level) => {
    const branches = branchesBelow(parent, dump);
    const fewest = level < MOST_LEVELS ? zoomed.goroutines * NARROWEST_SHARE : Infinity;
    const wide = branches.filter((branch) => branch.goroutines >= fewest || branch.featured.length).length;
    const shown = level === 0 ? Math.max(wide, FEWEST_AT_THE_TOP) : wide;
    const boxes = branches.slice(0, shown).map((branch) => box(branch, boxesBelow(branch, level + 1)));
    if (shown < branches.length) {
      const rest = restOf(parent, branches, shown, dump);
      const others = box(rest, [], ["", rest.label]);
      others.classList.add("others");
      boxes.push(others);
    }
    // The goroutines that go no deeper keep their share of the width.
    const gap = element("span", "");
    gap.style.flexGrow = String(branches.reduce((left, branch) => left - branch.goroutines, parent.goroutines));
    return [...boxes, gap];
  };

  const top = box(zoomed, boxesBelow(zoomed, 0), [zoomed.label, counted(zoomed.goroutines, "goroutine")]);
  view.append(trail.slice(0, -1).reduceRight((inner, outer) => box(outer, [inner]), top));
  return element("div", "", view, caption);
}
