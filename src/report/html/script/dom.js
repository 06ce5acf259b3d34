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
