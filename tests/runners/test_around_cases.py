"""Which failures are a case's own. A control counts no other as a catch."""

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from truegreen.runners.imports import with_imports_apart

HOOKS = """
const fail = () => expect(1).toBe(2);
describe("before", () => { beforeEach(fail); describe("inner", () => { beforeEach(() => {}); test("x", () => {}) }) });
describe("all", () => { beforeAll(fail); test("x", () => {}) });
describe("after", () => { afterEach(() => { throw "text" }); test("x", () => {}); test("own", fail) });
describe("fine", () => { beforeEach(() => {}); afterEach(() => {}); test("own", fail) });
"""
LOADS = """
test("deep", () => lazy.load("deep"));
test("text", () => lazy.load("text"));
test("plain", () => lazy.load("plain"));
test("own", async () => { await lazy.load("fine"); throw Error("own") });
"""
MODULES = {
    "deep": "(function f(n) { return n ? f(n - 1) : n.a.b; })(200);",
    "text": 'throw "text";',
    "plain": "null.x;",
    "fine": "",
}


def own_failures(job, *files):
    job.records = "all"
    results = (with_imports_apart(job, result) for result in job.execute(*files).results.values())
    failures = [failure for result in results for failure in result.failures]
    return len(failures), {failure.title for failure in failures if failure.in_case}


def lazily(call, ending, exporting):
    loaders = ", ".join(f'{name}: () => {call}("./{name}.{ending}")' for name in MODULES)
    files = {f"{name}.{ending}": text for name, text in MODULES.items()}
    return files | {f"lazy.{ending}": f"{exporting} {{ load: (name) => ({{ {loaders} }})[name]() }};"}


@pytest.mark.parametrize("tools", ["vitest3", "vitest5", "jest30"])
def test_neither_a_hook_nor_a_module_that_a_source_loads(tmp_path, tools):
    if tools.startswith("jest"):
        gate, files = runner_gate("jest"), lazily("require", "js", "module.exports =")
        head = 'const lazy = require("./lazy.js");'
    else:
        gate, files = runner_gate("vitest", args=("--globals",)), lazily("import", "js", "export default")
        head = 'import lazy from "./lazy.js";'
    job = project(tmp_path, gate, files | {"package.json": "{}", "a.test.js": head + HOOKS + LOADS}, tools)
    assert own_failures(job, "a.test.js") == (9, {"after > own", "fine > own", "own"})


@pytest.mark.parametrize("runner", ["node", "deno"])
def test_no_module_that_a_source_loads(tmp_path, runner):
    head = 'import lazy from "./lazy.mjs";'
    head += 'import test from "node:test";' if runner == "node" else "const { test } = Deno;"
    files = lazily("import", "mjs", "export default") | {"a.test.mjs": head + LOADS}
    files["b.test.mjs"] = 'import test from "node:test"; test("nothing is lazy", () => { throw "text" });'
    job = project(tmp_path, runner_gate(runner), files)
    assert own_failures(job, "a.test.mjs") == (4, {"own"})
    if runner == "node":
        assert own_failures(job, "b.test.mjs") == (1, {"nothing is lazy"})
