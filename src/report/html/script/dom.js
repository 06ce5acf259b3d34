// Builds elements. A string always becomes a text node, so nothing from a dump is ever read as markup.

/** @typedef {Node | string | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function byId(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`the page lacks #${id}`);
  return node;
}

/** @param {string} id @param {(Node | string)[]} children */
export function fill(id, ...children) {
  byId(id, HTMLElement).replaceChildren(...children);
}

/** @param {string} text */
export function remark(text) {
  return element("p", "muted", text);
}

/** The same in every locale, like the rest of the report. */
export const number = new Intl.NumberFormat("en-US").format;

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A list that builds its items a page at a time. It starts with enough pages to show every wanted item.
 * @template Item
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {(item: Item) => HTMLElement} build
 * @param {(item: Item) => boolean} isWanted
 */
export function paged(items, pageSize, build, isWanted) {
  const list = element("div", "");
  const more = element("button", "more");
  const addPage = () => {
    const page = items.slice(list.childElementCount, list.childElementCount + pageSize).map(build);
    list.append(...page);
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = left === 0;
    return page;
  };
  const lastWanted = items.map(isWanted).lastIndexOf(true);
  do addPage();
  while (list.childElementCount <= lastWanted);
  // The focus goes to what is new, since the button moves past it or disappears.
  more.addEventListener("click", () => addPage()[0].querySelector("summary")?.focus());
  return element("div", "", list, more);
}
