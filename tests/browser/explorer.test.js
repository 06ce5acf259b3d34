// Searching, counting and the flame view, on a server with many stacks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { distinctStacks, leakAndMove, longPoll, manySuspects, server, versioned } from "./dumps.js";
import { folderOf, reportOf } from "./harness.js";
import { PHONE, assertHas, isInView, listed, open, textOf } from "./page.js";

const busy = reportOf(folderOf(server()));
const plain = reportOf(folderOf(distinctStacks(1050)));

test("the name of a state is searched for whole, and the menu filters by state", () =>
  open(busy, async (page) => {
    for (const search of ["IO wait", "read.go  io  WAIT"]) {
      await page.fill("#search", search);
      assert.equal(await textOf(page, "#matches"), "Dump 3: 143 goroutines in 1 stack.");
    }
    await page.fill("#search", "");
    await page.selectOption("#state", "IO wait");
    assert.deepEqual(await listed(page), ["context.read"]);
  }));

test("a search from the list of stacks keeps its matches in view", async () => {
  const search = async (page) => {
    await page.getByRole("link", { name: "Every stack" }).click();
    await page.evaluate(() => scrollBy(0, 500));
    await page.keyboard.type("/part39");
    assert.deepEqual(await listed(page), ["part39.wait"]);
    assert.ok((await isInView(page, "#grid summary")) && (await isInView(page, "#search")));
    assert.equal(await page.locator("#changed .stack").count(), 0);
  };
  for (const options of [{}, PHONE]) await open(busy, search, options);
});

test("the totals agree, and the tiers add up to them", () =>
  open(busy, async (page) => {
    await assertHas(page, "#census", "8,244 goroutines in 44 stacks");
    const tally = "Dump 3: 8,244 goroutines in 44 stacks. Also listed: 1 stack seen only in other dumps.";
    assert.equal(await textOf(page, "#matches"), tally);
    const tiers = await page.locator("#tiers small").allTextContents();
    const sizes = tiers.map((text) => Number(text.replace(",", "").match(/^(\d+) goroutines?$/)[1]));
    assert.equal(
      sizes.reduce((sum, size) => sum + size),
      8244,
    );
  }));

test("the flame view shows a number whole or not at all, and always shows a finding", async () => {
  const isCut = (figure) => {
    const [own, box] = [figure, figure.parentElement].map((node) => node.getBoundingClientRect());
    return own.top < box.bottom - 1 && own.right > box.right + 1 && !getComputedStyle(figure).color.endsWith(", 0)");
  };
  const read = async (page) => {
    const finding = page.locator("#flame button.finding").last();
    assert.ok((await finding.boundingBox()).width >= 20);
    await finding.click();
    assert.deepEqual(await listed(page), ["tiny.notify"]);
    await page.fill("#search", "wait");
    for (const figure of await page.locator("#flame small").all()) assert.equal(await figure.evaluate(isCut), false);
  };
  for (const options of [{}, PHONE]) await open(busy, read, options);
});

test("hundreds of undecided stacks neither widen the flame view nor push the finding out of it", () =>
  open(reportOf(folderOf(manySuspects())), async (page) => {
    await assertHas(page, "#tiers .undecided", "2,000 goroutines");
    assert.ok((await page.locator("#flame button").count()) < 200);
    assert.equal(await page.locator(".boxes").evaluate((view) => view.scrollWidth - view.clientWidth), 0);
    assert.ok((await page.locator("#flame button.finding").last().boundingBox()).width >= 20);
  }));

test("'N more' opens, again and again", () =>
  open(plain, async (page) => {
    await page.locator("#flame button", { hasText: "main.pool3" }).click();
    for (const left of [140, 130, 120]) {
      await page
        .locator("#flame")
        .getByRole("button", { name: `${left} more` })
        .click();
      assert.equal(await page.textContent("#zoomed"), `${left} more ${left} goroutines`);
      await assertHas(page, "#matches", `in ${left} stacks`);
    }
  }));

test("with 30 dumps a row gives counts and growth, and opens to every count", async () => {
  const read = async (page) => {
    assert.match(await textOf(page, "#grid .figures"), /^20 .*600.*\+580$/s);
    await page.locator("#grid summary").first().click();
    assert.equal((await textOf(page, "#grid .counts")).match(/\d+/g).length, 30);
  };
  await open(reportOf(folderOf(leakAndMove(30))), read, PHONE);
});

test("one control undoes the search, the state, the tiers and the zoom", () =>
  open(plain, async (page) => {
    const all = await textOf(page, "#explore");
    assert.ok(await page.isDisabled("#reset"));
    await page.fill("#search", "pool3");
    await page.selectOption("#state", "select");
    await page.locator("#tiers input").last().uncheck();
    await page.locator("#flame button", { hasText: "main.pool3" }).click();
    await page.click("#reset");
    assert.equal(await textOf(page, "#explore"), all);
  }));

test("an undecided stack is marked so in every view", () =>
  open(reportOf(folderOf(longPoll())), async (page) => {
    await assertHas(page, "#tiers .undecided", "Undecided 10 goroutines");
    await assertHas(page, "#chart .key.undecided", "Undecided");
    assert.ok((await page.locator("#flame button.undecided").last().boundingBox()).width >= 20);
    await page.click(".question .opens");
    await assertHas(page, "#grid .undecided[open] summary", "main.(*Bus).Publish", "Undecided");
  }));

test("the name and the place in each row, as the page shows them, find that row", () =>
  open(reportOf(folderOf(versioned())), async (page) => {
    const names = await listed(page);
    assert.ok(names.includes("go-restful.(*Container).dispatch"), names.join());
    const rows = await page.locator(".rows li").evaluateAll((all) => {
      return all.map((row) => [".location", "code"].map((part) => row.querySelector(part).textContent));
    });
    assert.ok(rows.length >= 4);
    for (const [search, name] of [...names.map((each) => [each, each]), ...rows]) {
      await page.fill("#search", search);
      assert.ok((await listed(page)).includes(name), search);
    }
  }));

test("a search from the top of the page brings its matches into view, and says where a row matched", async () => {
  const search = async (page) => {
    await page.keyboard.type("/queue.Push");
    assert.deepEqual(await listed(page), ["main.publish"]);
    assert.ok((await isInView(page, "#grid summary")) && (await isInView(page, "#search")));
    assert.equal(await textOf(page, "#grid mark"), "queue.Push push.go:12");
    await page.fill("#search", "publish");
    assert.equal(await page.locator("#grid mark").count(), 0);
  };
  for (const options of [{}, PHONE]) await open(reportOf(folderOf(leakAndMove(3))), search, options);
});

test("the tiers' counts follow the search, also for a tier that is left out", () =>
  open(busy, async (page) => {
    const sizes = async () => (await page.locator("#tiers small").allTextContents()).map((text) => parseInt(text));
    await page.fill("#search", "tiny");
    await page.locator("#tier-finding").uncheck();
    const [finding, ...others] = await sizes();
    assert.deepEqual([finding, new Set(others)], [60, new Set([0])]);
  }));
