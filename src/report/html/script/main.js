// Keeps the page in step with its address.

/** @import { View } from "./address.js" */
import { amendView, currentView, pushView, viewAt } from "./address.js";
import { watchControls } from "./controls.js";
import { byId } from "./dom.js";
import { drawExplorer } from "./explorer.js";
import { remembered } from "./folds.js";

/** For each section that the templates wrote, a function that folds or unfolds it as the address says. */
const restorers = [...document.querySelectorAll("details")].map((section, index) => {
  return remembered(Object.assign(section, { id: section.id || `fold-${index}` }));
});

function redraw() {
  const focused = document.activeElement?.id ?? "";
  drawExplorer(currentView(), (zoom) => {
    changeView({ zoom, place: "where" });
    document.getElementById("zoomed")?.focus();
  });
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function showAddress() {
  restorers.forEach((restore) => restore());
  redraw();
  const { place } = currentView();
  const found = document.getElementById(place);
  const notice = byId("unknown-stack", HTMLElement);
  notice.hidden = Boolean(found) || !place.startsWith("stack-");
  const target = notice.hidden ? found : byId("stacks", HTMLElement);
  if (!target) return;
  if (target instanceof HTMLDetailsElement) target.open = true;
  // The next Tab goes on from here, as it does after a link that the browser follows itself.
  const stop = target instanceof HTMLDetailsElement ? target.querySelector("summary") : target;
  if (stop === target && target.tabIndex < 0) target.tabIndex = -1;
  stop?.focus({ preventScroll: true });
  target.scrollIntoView();
}

/** The id of the part that the reader is looking at: the list, once it reaches the upper half of the window. */
function placeInView() {
  return byId("stacks", HTMLElement).getBoundingClientRect().top < innerHeight / 2 ? "stacks" : "explore";
}

/** @param {Partial<View>} change */
function changeView(change) {
  const place = change.place ?? placeInView();
  const isStillTyping = change.search && currentView().search;
  (isStillTyping ? amendView : pushView)({ ...change, place });
  byId("unknown-stack", HTMLElement).hidden = true;
  redraw();
  // What lies above the list has changed its height.
  if (place === "stacks") byId(place, HTMLElement).scrollIntoView();
}

/** A link to a part of the page keeps the view. One that names a process starts Explore afresh. @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const view = viewAt(link.hash);
  pushView(view.process ? { ...view, toggled: currentView().toggled } : { place: view.place });
  showAddress();
}

watchControls(changeView);
document.addEventListener("click", followLink);
addEventListener("popstate", showAddress);
document.body.classList.add("ready");
showAddress();
