// What unfolds: stacks, sections and long lists. The address says what is open.

/** @import { Stack } from "./data.js" */
import { amendView, currentView } from "./address.js";
import { element, number } from "./dom.js";
import { wholeStack } from "./frames.js";

/** The ids of the open stacks: the stacks in `open`, and the stack that the address scrolls to. */
export function openFolds() {
  const { open, place } = currentView();
  return new Set([...open, place]);
}

/** @param {string} id @param {boolean} isOpen */
function recordFold(id, isOpen) {
  const { open, place } = currentView();
  const others = open.filter((other) => other !== id);
  if (isOpen) amendView({ open: [...others, id], place: id });
  else amendView({ open: others, place: place === id ? "stacks" : place });
}

/**
 * Builds the frames only when it is opened.
 * @param {string} id @param {Stack} stack @param {string | Node} about @param {Node[]} beside
 */
export function foldedStack(id, stack, about, ...beside) {
  const name = element("span", "name", element("code", "", stack.place), " ", element("small", "", about));
  const details = element("details", `stack ${stack.tier}`, element("summary", "", name, ...beside));
  const addFrames = () => {
    if (details.open && details.childElementCount === 1) details.append(wholeStack(stack));
  };
  Object.assign(details, { id, open: openFolds().has(id) });
  addFrames();
  details.addEventListener("toggle", () => {
    addFrames();
    if (details.isConnected && details.open !== openFolds().has(id)) recordFold(id, details.open);
  });
  return details;
}

/**
 * Keeps a section's state in the address. Returns a function that sets the section as the address says.
 * @param {HTMLDetailsElement} section It has an id, and is open or shut as it should start.
 */
export function remembered(section) {
  const { id, open: startsOpen } = section;
  const isOpenInAddress = () => currentView().toggled.includes(id) !== startsOpen;
  const restore = () => (section.open = isOpenInAddress());
  section.addEventListener("toggle", () => {
    if (!section.isConnected || section.open === isOpenInAddress()) return;
    const { toggled, place } = currentView();
    const others = toggled.filter((other) => other !== id);
    amendView({ toggled: section.open === startsOpen ? others : [...others, id] });
    // An address that leads to a section would open it again.
    if (!section.open && place === id) amendView({ place: "" });
  });
  restore();
  return restore;
}

/**
 * A list that builds its items a page at a time. It starts with as many pages as the address asks for, and with
 * enough to show every wanted item.
 * @template Item
 * @param {string} name
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {(item: Item) => HTMLElement} build
 * @param {(item: Item) => boolean} isWanted
 */
export function paged(name, items, pageSize, build, isWanted) {
  const list = element("div", "");
  const button = element("button", "more");
  const showUpTo = (/** @type {number} */ pages) => {
    const added = items.slice(list.childElementCount, pages * pageSize).map(build);
    list.append(...added);
    const left = items.length - list.childElementCount;
    button.textContent = `Show more (${number(left)} left)`;
    button.hidden = left === 0;
    return added;
  };
  const isOwn = (/** @type {string} */ entry) => entry.startsWith(`${name}.`);
  const asked = Number(currentView().more.find(isOwn)?.split(".")[1]) || 1;
  const needed = Math.ceil((items.map(isWanted).lastIndexOf(true) + 1) / pageSize);
  let pages = Math.max(1, Math.trunc(asked), needed);
  showUpTo(pages);
  button.addEventListener("click", () => {
    pages += 1;
    amendView({ more: [...currentView().more.filter((entry) => !isOwn(entry)), `${name}.${pages}`] });
    // The focus goes to what is new, since the button moves past it or disappears.
    showUpTo(pages)[0].querySelector("summary")?.focus();
  });
  return element("div", "", list, button);
}
