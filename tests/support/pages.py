"""Opens a page of ours from its file, in Chromium, with no network."""

import json
import shutil
from textwrap import dedent

from scripts.toolchain import toolchain

_DRIVER = """
const { chromium } = require(process.argv[1]);
(async () => {
  const browser = await chromium.launch({ executablePath: process.argv[2], args: ["--disable-quic"] });
  const page = await (await browser.newContext({ offline: true })).newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("requestfailed", (request) => faults.push(request.url()));
  await page.goto(process.argv[3]);
  const texts = (selector) => page.locator(selector).filter({ visible: true }).allTextContents();
  const seen = {};
  STEPS
  console.log(JSON.stringify([seen, faults]));
  await browser.close();
})();
"""


def visit(project, page, steps):
    """`steps` is JavaScript that drives Playwright's `page`, and fills `seen`. `texts(selector)` gives what shows."""
    playwright = toolchain().node_modules("playwright") / "playwright-core"
    script = _DRIVER.replace("STEPS", dedent(steps))
    result = project.run("node", "-e", script, playwright, shutil.which("chromium"), page.as_uri())
    assert result.code == 0, result.text
    seen, faults = json.loads(result.out)
    assert faults == []
    return seen
