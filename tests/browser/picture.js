// Makes the README's picture: `cargo build`, then `npm ci && npm run picture` in this folder.

import { join } from "node:path";
import { ROOT, example, launch, reportOf, visit } from "./harness.js";

const WIDTH = 1000;

const browser = await launch();
try {
  await visit(browser, reportOf(example("hang")), { viewport: { width: WIDTH, height: 800 } }, async (page) => {
    const { y, height } = await page.locator(".pair").boundingBox();
    const clip = { x: 0, y: 0, width: WIDTH, height: Math.floor(y + height) };
    await page.screenshot({ path: join(ROOT, "docs/report.png"), fullPage: true, clip });
  });
} finally {
  await browser.close();
}
