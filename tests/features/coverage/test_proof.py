"""`truegreen coverage` through real Node and real Chromium, with a reload and a source that is bundled twice."""

import json
from pathlib import Path

import pytest

from tests.features.coverage.test_pages import SERVER
from tests.support.istanbul import oracle_modules

pytestmark = pytest.mark.browser

FILES = {
    ".gitignore": "public/*.js\npublic/*.map\n",
    "package.json": '{"type": "module"}',
    "server.js": SERVER,
    "src/label.js": """\
        export function label(price) {
          switch (price) {
            case 0: return "in Node";
            case 1: return "before the reload";
            case 2: return "after the reload";
            case 3: return "in the second bundle";
            case 4: return "everywhere";
            default: return "nowhere";
          }
        }
    """,
    "src/one.js": 'import { label } from "./label.js";\nwindow.one = label;\n',
    "src/two.js": 'import { label } from "./label.js";\nwindow.two = label;\n',
    "src/unused.js": "export const pick = (a) => (a ? 1 : 2);\n",
    "public/index.html": '<script src="one.js"></script><script src="two.js"></script>',
    "unit/label.test.js": """
        import test from "node:test";
        import { label } from "../src/label.js";
        test("label", () => void [0, 4].map((price) => label(price)));
    """,
    "playwright.config.js": """
        export default { testDir: "e2e", timeout: 200_000, webServer: { command: "node server.js 8080", port: 8080 } };
    """,
    "e2e/label.spec.js": """
        import { test } from "@playwright/test";
        test("label", async ({ page }) => {
          await page.goto(`http://${process.env.TRUEGREEN_HOST}:8080/index.html`);
          await page.evaluate(() => [one(1), one(1), one(4)]);
          await page.reload();
          await page.evaluate(() => [one(2), one(2), one(2), two(3), one(4), two(4)]);
        });
    """,
}
CONFIG = """
[sandbox]
hostname = "app.test"
[gates.bundle]
run = ["{esbuild}", "src/one.js", "src/two.js", "--bundle", "--sourcemap", "--outdir=public"]
outputs = ["public/*.js", "public/*.map"]
[gates.unit]
runner = "node"
tests = ["unit/*.js"]
[gates.e2e]
runner = "playwright"
needs = ["bundle"]
[coverage]
sources = ["src/**"]
branches = 62.5
"""


def test_the_counts_are_those_that_the_tests_made(project):
    project.use("playwright").write(FILES).configure(CONFIG.format(esbuild=oracle_modules() / ".bin" / "esbuild"))
    result = project.truegreen("coverage", "--format", "json")
    assert result.code == 0, project.truegreen("show").text
    record = result.json
    assert (record["branches"], record["layers"]) == ({"proven": 5, "unprovable": 0, "total": 8}, ["unit", "e2e"])
    assert record["calls_without_blocks"] == []
    assert {found["url"] for found in record["unmapped"]} <= {"(no URL)"}
    final = json.loads((Path(record["report_dir"]) / "coverage-final.json").read_text())
    found = {Path(path).name: (*file["b"].values(), *file["f"].values()) for path, file in final.items()}
    assert found == {"label.js": ([1, 2, 3, 1, 4, 0], 11), "one.js": (), "two.js": (), "unused.js": ([0, 0], 0)}
    assert [list(final[f"{project.root}/src/{name}.js"]["s"].values()) for name in ("one", "two")] == [[2], [2]]
