"""The packages that a runner's own resolver finds or misses are in the record."""

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project

NAMES = {"loaded", "inlined", "inner", "mocked", "styled", "idle", "missed"}
FILES = {
    **{f"node_modules/{name}/package.json": f'{{"name": "{name}"}}' for name in NAMES - {"missed"}},
    **{f"node_modules/{name}/index.js": "" for name in NAMES - {"missed"}},
    "node_modules/inlined/index.js": 'export const later = () => import("inner");',
    "node_modules/styled/look.css": "p {}",
    "package.json": "{}",
}


def packages_of(run):
    return {file.partition(".")[0]: NAMES.intersection(run.usage(file).packages) for file in run.results}


@pytest.mark.parametrize("tools", ["vitest3", "vitest5"])
def test_under_vitest_an_import_counts_only_for_the_tests_that_load_its_importer(tmp_path, tools):
    test = 'import { test, vi } from "vitest"; test("it", () => {});'
    files = {
        "vitest.config.mjs": 'export default { test: { css: true, server: { deps: { inline: ["inlined"] } } } };',
        "a.test.js": f'import "loaded"; import "inlined"; {test}',
        "b.test.js": f'{test} import "mocked"; vi.mock("mocked", () => ({{}}));',
        "c.test.js": f'{test} await import(["mis", "sed"].join("")).catch(() => {{}}); import "./c.css";',
        "c.css": '@import "styled/look.css";',
    }
    job = project(tmp_path, runner_gate("vitest"), FILES | files, tools)
    job.workers = 1
    found = packages_of(job.execute("a.test.js", "b.test.js", "c.test.js"))
    assert found["a"] == {"loaded", "inlined", "inner"}
    # Vite 7 reads what it inlines with no stack to show for whom, so that counts for later files too.
    assert found["b"] - {"inlined", "inner"} == {"mocked"}
    assert found["c"] - {"inlined", "inner"} == {"missed", "styled"}


def test_under_jest(tmp_path):
    code = 'require.resolve("loaded"); try { require("missed"); } catch {} test("it", () => {});'
    job = project(tmp_path, runner_gate("jest"), FILES | {"a.test.js": code}, "jest30")
    assert packages_of(job.execute()) == {"a": {"loaded", "missed"}}
