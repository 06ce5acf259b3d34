// Stacks that unfold. The address says which are open.

/** @import { Stack } from "./data.js" */
import { amendView, currentView } from "./address.js";
import { element } from "./dom.js";
import { wholeStack } from "./frames.js";

/** The address opens the stack that it leads to, as well as those that it lists. */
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
 * @param {string} id @param {Stack} stack @param {string} about @param {Node[]} beside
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
