// What the tests share: one browser for each file of them, and ways to read a page.

import assert from "node:assert/strict";
import { after, before } from "node:test";
import { BROWSER, launch, visit } from "./harness.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

export const open = (path, use, options = {}) => visit(browser, path, options, use);
export const textOf = (page, selector) => page.locator(selector).first().innerText();
export const listed = (page) => page.locator("#grid summary code").allTextContents();
export const focused = (page) => page.evaluate(() => document.activeElement.textContent);
export const hasFocus = (page, selector) => page.evaluate((css) => document.activeElement.matches(css), selector);

/**
 * For a test that switches JavaScript off, emulates a colour scheme or returns from another page. Playwright
 * cannot do those in Firefox.
 */
export const CHROMIUM_ONLY = { skip: BROWSER !== "chromium" };

// In Firefox, Playwright misses what the History API does. So these ask the page itself.
export const addressOf = (page) => page.evaluate(() => location.href);

export async function waitForAddress(page, pattern) {
  const deadline = Date.now() + 30_000;
  while (!pattern.test(await addressOf(page))) assert.ok(Date.now() < deadline, `no ${pattern} in the address`);
}

/** Goes back (-1) or forward (1) within the page. */
export function travel(page, steps) {
  return page.evaluate((delta) => {
    history.go(delta);
    return new Promise((resolve) => addEventListener("popstate", () => resolve(), { once: true }));
  }, steps);
}

/** Opens every fold and waits for the frames that are built then. */
export async function unfold(page) {
  await page.locator("details").evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
  await page.locator(".stack:not(:has(.whole))").first().waitFor({ state: "detached" });
}

export async function assertHas(page, selector, ...texts) {
  const content = await page.locator(selector).textContent();
  for (const text of texts) assert.ok(content.includes(text), `${selector} lacks ${text} in: ${content}`);
}

export const PHONE = { viewport: { width: 380, height: 700 } };

/** Whether a reader sees its middle: it is in the window, and under nothing else. */
export function isInView(page, selector) {
  const isOnTop = (node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  return page.locator(selector).first().evaluate(isOnTop);
}
