// The address holds the view, and links lead to stacks, findings and processes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { distinctStacks, fleet, leakAndMove, mended, server, under } from "./dumps.js";
import { example, folderOf, reportOf } from "./harness.js";
import {
  CHROMIUM_ONLY,
  addressOf,
  assertHas,
  hasFocus,
  isInView,
  listed,
  open,
  textOf,
  travel,
  waitForAddress,
} from "./page.js";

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
  await waitForAddress(page, /open=/);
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
    const [view, address] = [await viewOf(page), await addressOf(page)];
    assert.equal(view.shown[0], await page.locator(".members li:has-text('node4') .series").textContent());
    if (!CHROMIUM_ONLY.skip) {
      await page.goto("about:blank");
      await page.goBack();
      assert.deepEqual(await viewOf(page), view);
    }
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
      assert.deepEqual(await travel(page, -1).then(() => viewOf(page)), view);
    for (const view of views.slice(1)) assert.deepEqual(await travel(page, 1).then(() => viewOf(page)), view);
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
    await waitForAddress(page, /#stacks/);
    await page.reload();
    assert.equal(await page.locator("#grid [open]").count(), 0);
  }));

test("a finding's link unfolds it and keeps the view", () =>
  open(reportOf(example("hang")), async (page) => {
    await page.fill("#search", "main");
    await page.click("#finding-1 .badge");
    await page.getByRole("link", { name: "Link to this finding" }).click();
    await waitForAddress(page, /#finding-1\?search=main$/);
    assert.ok(await isInView(page, "#finding-1 .exhibit"));
  }));

test("every row that names a stack opens it, whatever was filtered or chosen", async () => {
  const follow = async (page) => {
    const links = page.locator(".steps a.opens, .rows a.opens, .exhibit a.scripted, .move a");
    assert.ok((await links.count()) >= 2);
    assert.equal(await page.locator(".rows li:not(:has(a.opens))").count(), 0);
    for (const link of await links.all()) {
      const [href, name] = [await link.getAttribute("href"), await link.textContent()];
      await link.click();
      assert.equal(await page.locator("#grid [open]").getAttribute("id"), href.slice(1).split("?")[0]);
      if (name.startsWith("main.")) assert.equal(await textOf(page, "#grid [open] code"), name);
      assert.ok(await isInView(page, "#grid [open] summary"));
      await page.fill("#search", "nothing");
      await travel(page, -1);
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
  await open(nodes, read, { javaScriptEnabled: CHROMIUM_ONLY.skip });
  await open(nodes, async (page) => {
    await page.locator(".members").getByRole("link", { name: "node3" }).click();
    assert.equal(await textOf(page, "#process option:checked"), "node3");
    assert.equal(await textOf(page, "#matches"), "Dump 3: 5 goroutines in 2 stacks.");
  });
});

test("a malformed address is harmless", () =>
  open(nodes, async (page) => {
    const [plain, view] = [await addressOf(page), await viewOf(page)];
    for (const address of [
      "#%E0%A4%A?%=%&&=?",
      "#data?process=10&dump=0&order=constructor&without=__proto__",
      "#stack-0?process=-1&dump=1e9&zoom=x.Infinity.-3&open=nothing",
      "#?process=length&dump=1.5&zoom=..999&more=stack.x&more=came.-1&toggled=data",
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

test("a link to a section takes the keyboard's focus there", () =>
  open(busy, async (page) => {
    for (const link of await page.locator("nav a").all()) {
      await link.focus();
      await page.keyboard.press("Enter");
      assert.ok(await hasFocus(page, await link.getAttribute("href")));
    }
    await page.getByRole("link", { name: "Every stack" }).click();
    await page.keyboard.press("Tab");
    assert.ok(await hasFocus(page, "#order"));
  }));

test("a reload and Back keep 'Show more', and the sections that were folded or unfolded", () =>
  open(reportOf(folderOf({ ...under("a", leakAndMove(3)), ...under("b", server()) })), async (page) => {
    const state = async () => ({
      rows: (await listed(page)).length,
      open: await page.locator("details").evaluateAll((all) => all.filter((it) => it.open).map((it) => it.id)),
    });
    await page.selectOption("#process", { label: "b (leak)" });
    const first = await state();
    await page.click("#grid .more");
    await page.locator("#finding-1").getByText("Whole stack").click();
    await page.click("#finding-2 .badge");
    await waitForAddress(page, /toggled=.*toggled=/);
    const changed = await state();
    assert.ok(changed.rows > first.rows && !changed.open.includes("finding-2"));
    await page.reload();
    assert.deepEqual(await state(), changed);
    await page.locator("#finding-1").getByRole("link", { name: "Open this stack" }).click();
    await page.click("#finding-2 .badge");
    await waitForAddress(page, /^(?!.*finding-2)/);
    await travel(page, -1);
    assert.deepEqual(await state(), changed);
  }));

test("a link to a stack that the report lacks says so", () =>
  open(busy, async (page) => {
    assert.ok(await page.isHidden("#unknown-stack"));
    await loadAfresh(page, `${await addressOf(page)}#stack-0123456789abcdef?process=0`);
    assert.ok(await isInView(page, "#unknown-stack"));
    await page.fill("#search", "tiny");
    assert.ok(await page.isHidden("#unknown-stack"));
  }));

test("the header leads to the comparison, whose rows open their stacks on either side", () => {
  const sides = { ...under("before", leakAndMove(3)), ...under("after", mended()) };
  return open(reportOf(folderOf(sides)), async (page) => {
    await page.locator("nav").getByRole("link", { name: "Comparison" }).click();
    assert.ok(await isInView(page, "#comparison li"));
    await page.locator("#comparison li:has-text('gone after')").getByRole("link", { name: "main.publish" }).click();
    assert.equal(await textOf(page, "#grid [open] code"), "main.publish");
    assert.match(await textOf(page, "#process option:checked"), /^before/);
  });
});

test("a stack that --explain describes opens", () =>
  open(reportOf(folderOf(fleet(10)), "--explain", "main.notify"), async (page) => {
    await page.selectOption("#process", { label: "node2" });
    await page.locator("#explanations").getByRole("link", { name: "Open this stack" }).click();
    assert.equal(await textOf(page, "#grid [open] code"), "main.notify");
  }));
