// The address holds the view, and links lead to stacks, findings and processes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { distinctStacks, fleet, leakAndMove, server } from "./dumps.js";
import { example, folderOf, reportOf } from "./harness.js";
import { assertHas, isInView, listed, open, textOf } from "./page.js";

const nodes = reportOf(folderOf(fleet(10)));
const busy = reportOf(folderOf(server()));

/** What the controls say, and what is shown under them. */
function viewOf(page) {
  return page.evaluate(() => {
    const all = (css, read) => [...document.querySelectorAll(css)].map(read);
    return {
      controls: all("#explore select, #explore input", (each) =>
        each.type === "checkbox" ? each.checked : each.value,
      ),
      shown: all("#census, #matches, .boxes, #grid", (each) => each.textContent),
    };
  });
}

async function openRow(page, name) {
  await page.locator("#grid summary").getByText(name, { exact: true }).click();
  await page.waitForURL(/open=/);
}

async function loadAfresh(page, address) {
  await page.goto("about:blank");
  await page.goto(address);
}

test("leaving and coming back, a reload and a passed-on address give the same view", () =>
  open(nodes, async (page) => {
    await page.selectOption("#process", { label: "node4" });
    await page.selectOption("#order", "goroutines");
    await page.selectOption("#dump", "2");
    await page.locator("#tiers input").last().uncheck();
    await page.fill("#search", "main.work ");
    await page.selectOption("#state", "select");
    await page.locator("#flame button", { hasText: "main.work" }).click();
    await openRow(page, "main.work");
    const [view, address] = [await viewOf(page), page.url()];
    assert.equal(view.shown[0], await page.locator(".members li:has-text('node4') .series").textContent());
    await page.goto("about:blank");
    await page.goBack();
    assert.deepEqual(await viewOf(page), view);
    await page.reload();
    assert.deepEqual(await viewOf(page), view);
    await loadAfresh(page, address);
    assert.deepEqual(await viewOf(page), view);
    assert.ok(await isInView(page, "#grid .whole .frames"));
  }));

test("Back and Forward go a step at a time, and a typed search is one step", () =>
  open(busy, async (page) => {
    const views = [await viewOf(page)];
    const steps = [
      () => page.locator("#search").pressSequentially(".go"),
      () => page.locator("#zoomed + .below > .others > button").click(),
      () => page.click("#reset"),
    ];
    for (const step of steps) views.push(await step().then(() => viewOf(page)));
    assert.notDeepEqual(views[1], views[2]);
    for (const view of views.slice(0, -1).reverse())
      assert.deepEqual(await page.goBack().then(() => viewOf(page)), view);
    for (const view of views.slice(1)) assert.deepEqual(await page.goForward().then(() => viewOf(page)), view);
  }));

test("a stack's link opens it, however far down the list it is", () =>
  open(reportOf(folderOf(distinctStacks(200))), async (page) => {
    await page.fill("#search", "worker199");
    await openRow(page, "main.worker199");
    await loadAfresh(page, await page.getByRole("link", { name: "Link to this stack" }).evaluate((link) => link.href));
    assert.equal(await page.inputValue("#search"), "");
    await assertHas(page, "#grid [open]", "worker.go:200");
    assert.ok(await isInView(page, "#grid [open] summary"));
    await page.click("#grid [open] summary");
    await page.waitForURL(/#stacks/);
    await page.reload();
    assert.equal(await page.locator("#grid [open]").count(), 0);
  }));

test("a finding's link unfolds it and keeps the view", () =>
  open(reportOf(example("hang")), async (page) => {
    await page.fill("#search", "main");
    await page.click("#finding-1 .badge");
    await page.getByRole("link", { name: "Link to this finding" }).click();
    assert.ok(page.url().endsWith("#finding-1?search=main"));
    assert.ok(await isInView(page, "#finding-1 .exhibit"));
  }));

test("every row that names a stack opens it, whatever was filtered or chosen", async () => {
  const follow = async (page) => {
    const links = page.locator(".rows a.opens, .exhibit a.scripted, .move a");
    assert.ok((await links.count()) >= 2);
    assert.equal(await page.locator(".rows li:not(:has(a.opens))").count(), 0);
    for (const link of await links.all()) {
      const [href, name] = [await link.getAttribute("href"), await link.textContent()];
      await link.click();
      assert.equal(await page.locator("#grid [open]").getAttribute("id"), href.slice(1).split("?")[0]);
      if (name.startsWith("main.")) assert.equal(await textOf(page, "#grid [open] code"), name);
      assert.ok(await isInView(page, "#grid [open] summary"));
      await page.fill("#search", "nothing");
      await page.goBack();
    }
  };
  await open(reportOf(folderOf(leakAndMove(3))), follow);
  await open(nodes, async (page) => {
    await page.selectOption("#process", { label: "node2" });
    await page.fill("#search", "nothing");
    await follow(page);
  });
});

test("a function that differs from the baseline opens its stack", () =>
  open(reportOf(folderOf(leakAndMove(3)), "--baseline", folderOf(distinctStacks(1))), async (page) => {
    await page.locator("#comparison").getByRole("link", { name: "main.publish" }).click();
    assert.equal(await textOf(page, "#grid [open] code"), "main.publish");
  }));

test("a fleet's overview lists each process, worst first, and opens it", async () => {
  const read = async (page) => {
    assert.equal(await page.locator(".members li").count(), 10);
    assert.match(await textOf(page, ".members li"), /^node7\s+leak\s+24 → 44 → 64 goroutines/i);
  };
  await open(nodes, read, { javaScriptEnabled: false });
  await open(nodes, async (page) => {
    await page.locator(".members").getByRole("link", { name: "node3" }).click();
    assert.equal(await textOf(page, "#process option:checked"), "node3");
    assert.equal(await textOf(page, "#matches"), "Dump 3: 5 goroutines in 2 stacks.");
  });
});

test("a malformed address is harmless", () =>
  open(nodes, async (page) => {
    const [plain, view] = [page.url(), await viewOf(page)];
    for (const address of [
      "#%E0%A4%A?%=%&&=?",
      "#data?process=10&dump=0&order=constructor&without=__proto__",
      "#stack-0?process=-1&dump=1e9&zoom=x.Infinity.-3&open=nothing",
      "#?process=length&dump=1.5&zoom=..999",
    ]) {
      await loadAfresh(page, plain + address);
      assert.deepEqual(await viewOf(page), view, address);
    }
    await page.goto(`${plain}#explore?search=<img src=x>&state=<img src=x>`);
    await assertHas(page, "#state option:checked", "<img src=x>");
    assert.deepEqual([await listed(page), await page.locator("img").count()], [[], 0]);
    await page.click("#reset");
    assert.deepEqual(await viewOf(page), view);
  }));
