// Every test also fails on any request, console message or uncaught error: see `visit`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  HOSTILE,
  LIBRARY_FILE,
  deadlock,
  distinctStacks,
  fleet,
  hostile,
  leakAndMove,
  mapRace,
  onePool,
  twoWaysToOneLock,
  wideRows,
} from "./dumps.js";
import { ROOT, example, folderOf, reportOf } from "./harness.js";
import { CHROMIUM_ONLY, assertHas, focused, hasFocus, listed, open, textOf, unfold } from "./page.js";

const hang = reportOf(example("hang"));
const hostileReport = reportOf(folderOf(hostile()), "--unredacted");

test("the same dumps give the same bytes", () => {
  const dumps = folderOf(fleet(10));
  // Several runs, since the files are shared out among threads differently each time.
  const reports = Array.from({ length: 8 }, () => readFileSync(reportOf(dumps), "utf8"));
  assert.equal(new Set(reports).size, 1);
});

test("findings and advice can be read without JavaScript", CHROMIUM_ONLY, async () => {
  const unscripted = async (path, patterns) => {
    const read = async (page) => {
      const text = await textOf(page, "body");
      for (const pattern of [...patterns, /gdiff \d+\.\d+/, /Read: .*dump1/, /needs JavaScript/])
        assert.match(text, pattern);
      assert.equal(await page.locator("#search").isVisible(), false);
    };
    await open(path, read, { javaScriptEnabled: false });
  };
  await unscripted(hang, [
    /1 hang in 3 dumps/,
    /24 HTTP requests\s+wait for lock L1/,
    /Probable holder of L1/,
    /main\.go:\d+/,
    /Check /,
    /paths are left out/,
  ]);
  await unscripted(reportOf(example("healthy"), "--unredacted"), [
    /Looked for, and not seen/,
    /If the problem is real/,
    /Not redacted/,
  ]);
});

test("the policy refuses a script that is not the page's own, markup from a string, and a request", () =>
  open(hang, async (page, problems) => {
    const refused = await page.evaluate(async () => {
      const throws = (action) =>
        Promise.resolve()
          .then(action)
          .then(
            () => false,
            () => true,
          );
      const script = document.createElement("script");
      script.append("window.hasRun = true");
      document.body.append(script);
      return [
        !window.hasRun,
        await throws(() => (document.body.innerHTML = "<b>")),
        await throws(() => fetch("data:,")),
      ];
    });
    assert.deepEqual(refused, [true, true, true]);
    // The refusals are logged, and here they are expected.
    page.removeAllListeners("console");
    problems.length = 0;
  }));

test("text from a dump stays text", () =>
  open(hostileReport, async (page) => {
    await page.getByRole("link", { name: /^Explore .*<img/ }).click();
    await unfold(page);
    await assertHas(page, ".fault:has-text('main.send')", HOSTILE.file);
    await assertHas(page, ".fault:has-text('main.fail')", HOSTILE.message);
    await assertHas(page, "#grid", HOSTILE.file, HOSTILE.label);
    assert.ok(!(await page.locator("body").textContent()).includes("alert(2)"), "a state keeps only Go's words");
    await assertHas(page, "#process", HOSTILE.source);
    await assertHas(page, "#input", HOSTILE.source);
    await page.selectOption("#process", await page.locator("option", { hasText: "pb.gz" }).getAttribute("value"));
    await unfold(page);
    await assertHas(page, "#grid", HOSTILE.name);
    await assertHas(page, "#flame", HOSTILE.name);
    assert.equal(await page.locator("img, [onerror]").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  }));

test("a redacted report does not embed label values", () => {
  const embedsLabel = (path) => readFileSync(path, "utf8").includes("alert(3)");
  assert.deepEqual([hostileReport, reportOf(folderOf(hostile()))].map(embedsLabel), [true, false]);
});

test("search narrows the grid, the chart and the flame view", () =>
  open(reportOf(folderOf(leakAndMove(3))), async (page) => {
    assert.deepEqual(await page.locator(".bar b").allTextContents(), ["22", "42", "62"]);
    await page.fill("#search", "QUEUE@v1.2 send");
    assert.deepEqual(await page.locator("#grid .cell").allTextContents(), ["20", "40", "60"]);
    assert.deepEqual(await page.locator(".bar b").allTextContents(), ["20", "40", "60"]);
    assert.equal(await page.textContent("#zoomed"), "all 60 goroutines");
    await page.selectOption("#dump", { index: 0 });
    assert.equal(await page.textContent("#zoomed"), "all 20 goroutines");
    assert.equal(await textOf(page, "#matches"), "Dump 1: 20 goroutines in 1 stack.");
    await page.fill("#search", "queue select");
    assert.equal(await textOf(page, "#grid"), "No stack matches.");
  }));

test("a tier can be left out and brought back", () =>
  open(hang, async (page) => {
    const all = await listed(page);
    const idle = await page.locator("#grid .idle").count();
    assert.ok(idle > 0);
    await page.locator("#tiers").getByLabel("Idle").uncheck();
    assert.equal(await page.locator("#explore .pair .idle, #flame .idle, #grid .idle").count(), 0);
    assert.equal((await listed(page)).length, all.length - idle);
    await page.locator("#tiers").getByLabel("Idle").check();
    assert.deepEqual(await listed(page), all);
  }));

test("stacks can be put in order of growth", () =>
  open(reportOf(folderOf(leakAndMove(3))), async (page) => {
    await page.selectOption("#order", { label: "Most growth" });
    assert.deepEqual((await listed(page)).slice(1), ["main.store", "main.main", "main.fetch"]);
  }));

test("a stack shows its module's version and links to its source", () =>
  open(reportOf(folderOf(leakAndMove(3))), async (page) => {
    await page.locator("#grid summary").first().click();
    const link = page.locator("#grid").getByRole("link", { name: `${LIBRARY_FILE}:12` });
    assert.equal(await link.getAttribute("href"), "https://github.com/acme/queue/blob/v1.2.3/push.go#L12");
    await assertHas(page, ".modules", "github.com/acme/queue@v1.2.3");
  }));

test("a goroutine that moved has a diff of its frames", () =>
  open(reportOf(folderOf(leakAndMove(3))), async (page) => {
    await assertHas(page, "#changed", "1 stack came, 1 stack went, 1 move from one stack to another");
    await assertHas(page, ".left", "- main.fetch");
    await assertHas(page, ".entered", "+ main.store");
  }));

test("a finding opens with its chain", () =>
  open(hang, async (page) => {
    const steps = await page.locator("#finding-1 > summary + .steps li").allTextContents();
    assert.match(steps[0], /^24 HTTP requests wait for lock L1 main\.\(\*Catalog\)\.priceList .*main\.go:\d+$/);
    assert.match(steps[1], /^goroutine \d+ .*holds L1.* main\.\(\*Catalog\)\.refresh /);
  }));

test("the wait graph leads through its resources, and round a loop for a deadlock", async () => {
  const nodes = (page) => page.locator("#waits :is(summary code, .resource)").allTextContents();
  await open(hang, async (page) => {
    assert.deepEqual((await nodes(page)).slice(0, 3), ["main.(*Catalog).priceList", "L1", "main.(*Catalog).refresh"]);
    assert.equal(await page.locator("#waits .bend").count(), 0);
  });
  await open(reportOf(folderOf(deadlock())), async (page) => {
    const [first, firstLock, second, secondLock, ...rest] = await nodes(page);
    assert.deepEqual([first, second].sort(), ["main.(*Index).read", "main.(*Ledger).read"]);
    assert.deepEqual([[firstLock, secondLock].sort(), rest], [["L1", "L2"], []]);
    assert.ok(await page.isVisible("#waits .bend.up"));
  });
});

test("the wait graph draws one lock once, with or without its address, and does not call a guess certain", async () => {
  for (const flags of [[], ["--unredacted"]]) {
    await open(reportOf(folderOf(twoWaysToOneLock()), ...flags), async (page) => {
      assert.equal(await page.locator("#waits .stack").count(), 3);
      assert.equal(await page.locator("#waits .resource", { hasText: "L1" }).count(), 1);
      await assertHas(page, "#waits", "probably depends on");
    });
  }
});

test("one pool is one node, and an arrow round the side joins its two nodes", () =>
  open(reportOf(folderOf(onePool())), async (page) => {
    assert.deepEqual(await page.locator(".resource").allTextContents(), ["a free connection of a database/sql pool"]);
    const boxOf = (selector) => page.locator(selector).last().boundingBox();
    const [pool, turn, bend] = await Promise.all([".resource", ".turn", ".bend.up"].map(boxOf));
    const gaps = [pool.x + pool.width - bend.x, pool.y + pool.height / 2 - bend.y];
    gaps.push(turn.x + turn.width - bend.x, turn.y + turn.height - bend.y - bend.height);
    assert.ok(Math.max(...gaps.map(Math.abs)) < 2, gaps.join());
  }));

test("each link has its own label, and a guess has a dotted line", () => {
  const dumps = twoWaysToOneLock();
  for (const name in dumps) dumps[name] = dumps[name].replace("refresh(0xc000100000)", "refresh()");
  return open(reportOf(folderOf(dumps)), async (page) => {
    const guess = page.locator("#waits").getByText("at a guess, depends on", { exact: true });
    assert.equal(await guess.evaluate((edge) => getComputedStyle(edge).borderLeftStyle), "dotted");
  });
});

test("a map race has no wait graph", () =>
  open(reportOf(folderOf(mapRace())), async (page) => {
    assert.equal(await page.locator(".steps a.opens").count(), 2);
    assert.ok(await page.isHidden("#wait-graph"));
  }));

test("lines of source stand under the goroutine that they explain", () =>
  open(reportOf(example("hang"), "--source", join(ROOT, "examples"), "--unredacted"), async (page) => {
    const titles = (exhibit) => page.locator(".exhibit").nth(exhibit).locator("figcaption").allTextContents();
    assert.match((await titles(0)).join(), /^Waits at main\.go:\d+$/);
    assert.match((await titles(1)).join(), /^Takes the lock at main\.go:\d+,Waits at main\.go:\d+$/);
  }));

test("the keyboard searches, filters, zooms and opens a stack", () =>
  open(reportOf(folderOf(leakAndMove(3))), async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.keyboard.type("/main");
    assert.equal(await page.inputValue("#search"), "main");
    await press("Tab", "Tab", "Tab", "Space");
    assert.deepEqual((await listed(page)).sort(), ["main.fetch", "main.main", "main.store"]);
    await press("Space");
    for (let stops = 0; stops < 10 && !(await hasFocus(page, "#flame button")); stops++) await press("Tab");
    await press("ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "Enter");
    assert.equal(await focused(page), "main.publish 60 goroutines");
    assert.equal((await listed(page)).length, 1);
    await press("ArrowUp", "ArrowUp", "Enter");
    assert.equal((await listed(page)).length, 4);
    await press("Tab", "Tab", "Enter");
    await assertHas(page, "#grid .whole", "publish.go:7");
  }));

test("a narrow screen never scrolls sideways", async () => {
  for (const path of [hang, hostileReport, reportOf(folderOf(leakAndMove(6))), reportOf(folderOf(leakAndMove(45)))]) {
    const measure = async (page) => {
      await unfold(page);
      const overflow = (root) => root.scrollWidth - root.clientWidth;
      assert.equal(await page.locator("html").evaluate(overflow), 0);
    };
    await open(path, measure, { viewport: { width: 380, height: 700 } });
  }
});

test("a function's name keeps its room on a tablet", async () => {
  const measure = async (page) => {
    for (const name of [".rows .opens", "#grid .name"])
      assert.ok((await page.locator(name).last().boundingBox()).width > 150, name);
  };
  const path = reportOf(folderOf(wideRows()));
  for (const width of [720, 768, 820]) await open(path, measure, { viewport: { width, height: 900 } });
});

test("print keeps the colours, on white, and leaves out the controls", CHROMIUM_ONLY, () =>
  open(hang, async (page) => {
    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    const style = (selector, name) => page.$eval(selector, (node, key) => getComputedStyle(node)[key], name);
    assert.equal(await style(".segment", "printColorAdjust"), "exact");
    assert.equal(await style(".card", "backgroundColor"), "rgb(255, 255, 255)");
    assert.equal(await page.locator("nav, input, select, #reset").filter({ visible: true }).count(), 0);
  }),
);

test("the colours follow the reader's scheme", CHROMIUM_ONLY, () =>
  open(hang, async (page) => {
    const isDarkUnder = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      return page.evaluate(() =>
        getComputedStyle(document.body)
          .backgroundColor.match(/\d+/g)
          .every((part) => part < 128),
      );
    };
    assert.deepEqual([await isDarkUnder("light"), await isDarkUnder("dark")], [false, true]);
  }),
);

test("5,000 stacks are built a page at a time, and search reaches them all", () =>
  open(reportOf(folderOf(distinctStacks(5000))), async (page) => {
    assert.match(await textOf(page, "#matches"), /in 5,001 stacks/);
    assert.ok((await page.locator("*").count()) < 2000);
    const pageSize = (await listed(page)).length;
    await page.locator("#grid .more").click();
    assert.equal(new Set(await listed(page)).size, 2 * pageSize);
    assert.ok(await hasFocus(page, `#grid .stack:nth-child(${pageSize + 1}) summary`));
    await page.fill("#search", "worker4999");
    assert.deepEqual(await listed(page), ["main.worker4999"]);
  }));

test("a fleet of 1,000 opens on the process with a finding, and any other can be chosen", () =>
  open(reportOf(folderOf(fleet(1000))), async (page) => {
    assert.equal(await page.locator("#process option").count(), 1000);
    assert.equal((await listed(page))[0], "main.notify");
    await page.selectOption("#process", { label: "node999" });
    assert.equal(await textOf(page, "#census"), "6 goroutines in 2 stacks");
    await page.getByRole("link", { name: "Explore node7" }).click();
    assert.equal(await textOf(page, "#process option:checked"), "node7 (leak)");
    assert.equal((await listed(page))[0], "main.notify");
  }));
