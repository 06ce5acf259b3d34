// Keeps the views in step with the chosen process, the filters and the zoom.

/** @import { Stack } from "./data.js" */
import { changeList } from "./changes.js";
import { chart } from "./chart.js";
import { dumpTitle, goroutinesIn, report, unpackProcess } from "./data.js";
import { byId, counted, fill, number } from "./dom.js";
import { filtered, ordered, showTiers, watchFilters } from "./filters.js";
import { flame } from "./flame.js";
import { stackGrid } from "./stacks.js";
import { waitGraph } from "./waits.js";

const STACKS_PER_PAGE = 25;

const processMenu = byId("process", HTMLSelectElement);
const dumpMenu = byId("dump", HTMLSelectElement);

let current = unpackProcess(report.featured);
let listed = current.stacks;

function showProcess() {
  fill("census", current.census);
  const waits = waitGraph(current);
  byId("wait-graph", HTMLElement).hidden = !waits;
  fill("waits", waits ?? "");
  fill("changed", changeList(current));
  fill("dump", ...current.dumps.map((dump, index) => new Option(dumpTitle(dump, index))));
  dumpMenu.selectedIndex = current.dumps.length - 1;
  showTiers(current.stacks);
  showMatches();
}

function showMatches() {
  const stacks = filtered(current.stacks);
  fill("chart", chart(stacks, current.dumps));
  fill("flame", flame(stacks, dumpMenu.selectedIndex, showStacks));
  showStacks(stacks);
}

/** @param {Stack[]} stacks */
function showStacks(stacks) {
  listed = stacks;
  const dump = dumpMenu.selectedIndex;
  const goroutines = `${counted(goroutinesIn(stacks, dump), "goroutine")} in dump ${dump + 1}`;
  fill("matches", `${number(stacks.length)} of ${counted(current.stacks.length, "stack")}, ${goroutines}`);
  fill("grid", stackGrid(ordered(stacks), current.dumps, STACKS_PER_PAGE));
}

/** @param {string} index */
function chooseProcess(index) {
  processMenu.value = index;
  current = unpackProcess(Number(index));
  showProcess();
}

function offerProcesses() {
  const rows = report.processes.map(({ name, findings }, index) => {
    const kinds = [...new Set(findings.map(({ kind }) => kind))].join(", ");
    const option = new Option(kinds ? `${name} (${kinds})` : name, String(index));
    return { option, isQuiet: findings.length === 0 };
  });
  processMenu.append(...rows.sort((a, b) => Number(a.isQuiet) - Number(b.isQuiet)).map(({ option }) => option));
  processMenu.value = String(report.featured);
  processMenu.addEventListener("change", () => chooseProcess(processMenu.value));
  byId("fleet", HTMLElement).hidden = rows.length === 1;
  for (const link of document.querySelectorAll("[data-process]")) {
    link.addEventListener("click", () => chooseProcess(link.getAttribute("data-process") ?? ""));
  }
}

offerProcesses();
watchFilters(showMatches, () => showStacks(listed));
dumpMenu.addEventListener("change", showMatches);
showProcess();
document.body.classList.add("ready");
