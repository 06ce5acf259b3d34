// The page's state, and its one home: the address, as in `#stacks?process=2&search=IO+wait`.

/**
 * @typedef {object} View
 * @property {string} place The id of the element to scroll to.
 * @property {string} process Its index. Empty for the featured one.
 * @property {string} dump Its number. Empty for the last.
 * @property {string} search
 * @property {string} state
 * @property {string[]} without The tiers left out.
 * @property {string} zoom A box of the flame view: see branches.js.
 * @property {string} order
 * @property {string[]} open The ids of the unfolded stacks.
 * @property {string[]} toggled The ids of the other sections that the reader has folded or unfolded.
 * @property {string[]} more How many pages of a list are shown, as in `stack.3`.
 */

/** Any text gives a view. A value that names nothing is ignored where it is used. @returns {View} */
export function viewAt(/** @type {string} */ address) {
  const [place, ...query] = address.replace(/^#/, "").split("?");
  const fields = new URLSearchParams(query.join("?"));
  const one = (/** @type {string} */ name) => fields.get(name) ?? "";
  return {
    place,
    process: one("process"),
    dump: one("dump"),
    search: one("search"),
    state: one("state"),
    without: fields.getAll("without"),
    zoom: one("zoom"),
    order: one("order"),
    open: fields.getAll("open"),
    toggled: fields.getAll("toggled"),
    more: fields.getAll("more"),
  };
}

/** @param {Partial<View>} view */
export function addressOf({ place = "", ...fields }) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  return query ? `#${place}?${query}` : `#${place}`;
}

export function currentView() {
  return viewAt(location.hash);
}

/** A step that Back undoes. @param {Partial<View>} change */
export function pushView(change) {
  const address = addressOf({ ...currentView(), ...change });
  if (address !== location.hash) history.pushState(null, "", address);
}

/** A change too small to be a step of its own. @param {Partial<View>} change */
export function amendView(change) {
  history.replaceState(null, "", addressOf({ ...currentView(), ...change }));
}
