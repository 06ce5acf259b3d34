// The controls. They hold no state: each shows the view, and asks for a change to it.

/** @import { View } from "./address.js" */
/** @import { Process, Stack } from "./data.js" */
import { currentView } from "./address.js";
import { TIERS, dumpTitle, goroutinesIn, report } from "./data.js";
import { byId, counted, element, fill } from "./dom.js";

const searchBox = byId("search", HTMLInputElement);
const resetButton = byId("reset", HTMLButtonElement);
const [processMenu, dumpMenu, stateMenu, orderMenu] = ["process", "dump", "state", "order"].map((id) => {
  return byId(id, HTMLSelectElement);
});

/** @param {(change: Partial<View>) => void} onChange */
export function watchControls(onChange) {
  offerProcesses();
  // A zoom names a box of one flame view, and pages are those of one list, so a new filter undoes both.
  const reshape = (/** @type {Partial<View>} */ change) => onChange({ ...change, zoom: "", more: [] });
  processMenu.addEventListener("change", () => reshape({ process: processMenu.value, dump: "", open: [] }));
  dumpMenu.addEventListener("change", () => reshape({ dump: dumpMenu.value, place: "where" }));
  stateMenu.addEventListener("change", () => reshape({ state: stateMenu.value }));
  searchBox.addEventListener("input", () => reshape({ search: searchBox.value, place: "stacks" }));
  orderMenu.addEventListener("change", () => onChange({ order: orderMenu.value }));
  resetButton.addEventListener("click", () => reshape({ search: "", state: "", without: [] }));
  byId("tiers", HTMLElement).addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement)) return;
    const others = currentView().without.filter((tier) => tier !== target.value);
    reshape({ without: target.checked ? others : [...others, target.value] });
  });
  document.addEventListener("keydown", (event) => {
    // In a menu, a slash is part of typing the name of a file or a process.
    const isTyping = event.target === searchBox || event.target instanceof HTMLSelectElement;
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    searchBox.focus();
  });
}

function offerProcesses() {
  const options = report.fleet.map(([index, outcome]) => {
    const { name } = report.processes[index];
    return new Option(outcome ? `${name} (${outcome})` : name, String(index));
  });
  processMenu.append(...options);
  byId("fleet", HTMLElement).hidden = options.length === 1;
}

/** @param {View} view @param {Process} process @param {Stack[]} matches Of every tier. @param {number} dump */
export function showControls({ search, state, without, zoom, order }, { index, dumps, stacks }, matches, dump) {
  processMenu.value = String(index);
  fill("dump", ...dumps.map((each, at) => new Option(dumpTitle(each, at), String(at + 1), false, at === dump)));
  // Setting it while it is being typed in would move the caret.
  if (searchBox.value !== search) searchBox.value = search;
  orderMenu.value = order;
  if (orderMenu.selectedIndex < 0) orderMenu.selectedIndex = 0;
  resetButton.disabled = !(search || state || zoom || without.length);

  // The chosen state is offered even where no stack is in it, since it still filters.
  const states = [...new Set([state, ...stacks.map((stack) => stack.state)])].filter(Boolean).sort();
  fill("state", new Option("Any", ""), ...states.map((name) => new Option(name, name, false, name === state)));

  const boxes = [...TIERS].flatMap(([tier, name]) => {
    if (!stacks.some((stack) => stack.tier === tier)) return [];
    const members = matches.filter((stack) => stack.tier === tier);
    const box = Object.assign(element("input", ""), { type: "checkbox", id: `tier-${tier}`, value: tier });
    Object.assign(box, { autocomplete: "off", checked: !without.includes(tier) });
    const size = element("small", "", counted(goroutinesIn(members, dump), "goroutine"));
    return element("label", tier, box, name, " ", size);
  });
  fill("tiers", ...boxes);
}
