// Runs the gdiff that $GDIFF names, and opens its report in the browser that $GDIFF_BROWSER names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const gdiff = resolve(process.env.GDIFF ?? join(ROOT, "target/debug/gdiff"));
const scratch = mkdtempSync(join(tmpdir(), "gdiff-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * Playwright's `moz-firefox` channel drives an unpatched Firefox through WebDriver BiDi. Playwright 1.66 sends a command
 * that Firefox 153 lacks, so update it only together with Debian's Firefox.
 */
const BROWSERS = {
  chromium: (executablePath) => chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] }),
  "firefox-esr": (executablePath) => firefox.launch({ executablePath, channel: "moz-firefox" }),
};
export const BROWSER = process.env.GDIFF_BROWSER ?? "chromium";

export function launch() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, BROWSER));
  const executablePath = candidates.find(existsSync);
  assert.ok(executablePath, `${BROWSER} is not on PATH`);
  return BROWSERS[BROWSER](executablePath);
}

export function example(name) {
  return join(ROOT, "examples", name, "dumps");
}

/** Writes `{path: text}` into a new folder. */
export function folderOf(files) {
  const folder = mkdtempSync(join(scratch, "dumps-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** The path of the HTML report of a folder of dumps. */
export function reportOf(folder, ...flags) {
  const path = join(folderOf({}), "report.html");
  execFileSync(gdiff, [folder, "-o", path, ...flags], { stdio: ["ignore", "ignore", "inherit"] });
  return path;
}

/** Hands the page to `use`, and fails if it asked for anything, logged anything or threw. */
export async function visit(browser, path, options, use) {
  const page = await browser.newPage({ offline: true, ...options });
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("request", (request) => request.url().split("#")[0] === url || problems.push(`request: ${request.url()}`));
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
  try {
    await page.goto(url);
    assert.deepEqual(problems, []);
    await use(page, problems);
    assert.deepEqual(problems, []);
  } finally {
    await page.close();
  }
}
