"""Uses that pass no file function: stacks, resolvers, teardowns, other realms, and parts of Node that are not known."""

import json

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from tests.runners.sights import Sight, check_all
from tests.runners.test_runtimes import LIBRARY, hosted, node_folder

VITEST_HEAD = 'import { test, expect } from "vitest"; import fs from "node:fs";\n'
ES_LIBRARY = 'export const a = () => "alpha";\nexport const b = () => "beta";\n'


def test_what_is_not_known_of_node_counts(tmp_path, subtests):
    # A preload that runs before the probe stands for a later Node.
    later = """
        const [files, spawns] = [process.binding("fs"), process.binding("spawn_sync")];
        files.slurp = () => {};
        files.SlurpJob = class { run() {} };
        globalThis.Early = files.SlurpJob;
        spawns.launch = () => {};
        spawns.spawn = () => {};
        require("fs").slurpSync = () => {};
        require(process.env.PROBE);
    """
    uses = {
        "function": Sight("process.binding('fs').slurp(1, 'data.txt')", read="data.txt", written="data.txt"),
        "public": Sight("fs.slurpSync('data.txt')", read="data.txt"),
        "class": Sight("new (process.binding('fs').SlurpJob)('data.txt').run()", read="data.txt"),
        "early-class": Sight("new Early('data.txt').run()", opaque="SlurpJob"),
        "spawner": Sight("process.binding('spawn_sync').launch()", opaque="starts a program"),
        "shape": Sight("process.binding('spawn_sync').spawn(['git'])", opaque="starts a program"),
        "binding": Sight("new (require('wasi').WASI)({ version: 'preview1' })", opaque="wasi"),
        "database": Sight("new (require('node:sqlite').Database)('shop.db')", opaque="SQLite opens shop.db"),
        "attached": Sight(
            "new (require('node:sqlite').Database)(':memory:').exec(`attach 'shop.db' as s`)", opaque="attaches"
        ),
        "nothing": Sight("", unused="data.txt"),
    }
    sights = {f"{name}.test.js": sight for name, sight in uses.items()}
    job = hosted(tmp_path, 26, "node", None, sights, {"data.txt": "", "../later.cjs": later})
    start = 'PROBE="${NODE_OPTIONS#*\\"}"; export PROBE="${PROBE%%\\"*}"; NODE_OPTIONS="-r ../later.cjs" exec node "$@"'
    job.gate = runner_gate("node", command=("sh", "-c", start, "node"))
    check_all(subtests, job, job.execute(*sights), sights)


@pytest.mark.parametrize(("line", "runner", "tools"), [(20, "node", None), (26, "jest", "jest30")])
def test_what_node_and_jest_look_for(tmp_path, line, runner, tools):
    code = """
        require.resolve("./templates/" + "welcome.md");
        require.resolve("./templates/" + "table");
        assert.throws(() => require("./plugins/" + "extra"));
    """
    probed = "templates/welcome.md templates/table.js plugins/extra.js plugins/extra/index.js"
    if runner == "node":
        code += 'await assert.rejects(import("./plugins/" + "other.mjs"));'
        probed += " plugins/other.mjs"
    sight = Sight(code, probed=probed, unused="templates/welcome.md")
    files = {"package.json": "{}", "templates/welcome.md": "", "templates/table.json": "1"}
    job = hosted(tmp_path, line, runner, tools, {"a.test.js": sight}, files)
    sight.check(job, job.execute("a.test.js"), "a.test.js")


@pytest.mark.parametrize(("tools", "pool"), [("vitest3", "forks"), ("vitest4", "threads"), ("vitest5", "forks")])
def test_vitest_lookups_teardowns_and_environments(tmp_path, subtests, tools, pool):
    files = {
        "lookups.test.js": VITEST_HEAD
        + """
        import "./spelled";
        const load = (name) => import(/* @vite-ignore */ name);
        test("it", async () => {
          await load("./lang/" + "en");
          await expect(load("./lang/" + "fr")).rejects.toThrow();
          await expect(load("@/" + "de.js")).rejects.toThrow();
        });""",
        "fixture.test.js": VITEST_HEAD
        + """
        import { b } from "./lib.js";
        const held = async ({}, use) => { await use(); b(); fs.readFileSync("late.txt"); };
        test.extend({ held: [held, { scope: "worker" }] })("it", ({ held }) => {});""",
        "environment.test.js": f'// @vitest-environment own\n{VITEST_HEAD}test("it", () => {{}});',
        "environment.js": 'import { a } from "./helper.js";'
        'export default { name: "own", transformMode: "ssr", viteEnvironment: "ssr", setup: () => ({ teardown: a }) };',
        "vitest.config.js": f"export default {{ test: {{ pool: '{pool}', maxWorkers: 1 }},"
        " resolve: { alias: { '@': process.cwd() + '/lang', 'vitest-environment-own': '/environment.js' } } };",
        "package.json": '{"type": "module"}',
        "lib.js": ES_LIBRARY,
        "helper.js": ES_LIBRARY,
        **dict.fromkeys(("spelled.ts", "lang/en.ts", "late.txt"), ""),
    }
    sights = {
        "lookups.test.js": Sight("", probed="lang/en.js lang/fr.js lang/fr/index.ts lang/de.js lang/de.ts"),
        "fixture.test.js": Sight("", read="late.txt", ran={"lib.js": "beta"}),
        "environment.test.js": Sight("", ran={"helper.js": "alpha" if tools == "vitest3" else None}),
    }
    job = project(tmp_path, runner_gate("vitest"), files, tools)
    run = job.execute(*sights)
    check_all(subtests, job, run, sights)
    assert "spelled.js" not in run.usage("lookups.test.js").probed
    assert run.usage("lookups.test.js").leaves is None


@pytest.mark.parametrize("tools", ["jest27", "jest30"])
def test_a_jest_environments_teardown(tmp_path, tools):
    environment = """
        const loaded = require("jest-environment-node");
        module.exports = class extends (loaded.TestEnvironment ?? loaded) {
          async teardown() { await require("fs").promises.readFile("late.txt"); await super.teardown(); }
        };"""
    test = '/** @jest-environment ./environment.js */ test("it", () => {});'
    files = {"package.json": "{}", "environment.js": environment, "a.test.js": test, "late.txt": ""}
    job = project(tmp_path, runner_gate("jest"), files, tools)
    Sight("", read="late.txt", ran={"environment.js": None}).check(job, job.execute("a.test.js"), "a.test.js")


def test_jest_keeps_no_output_of_a_local_plugin_that_spares_the_tests(tmp_path):
    plugin = "module.exports = () => ({ visitor: { NumericLiteral(path) { path.node.value = %d; } } });"
    files = {
        "package.json": "{}",
        "babel.config.json": json.dumps({"overrides": [{"test": "./src", "plugins": ["./plugin.js"]}]}),
        "plugin.js": plugin % 2,
        "src/one.js": "module.exports = 1;",
        "test/a.test.js": 'test("it", () => expect(require("../src/one")).toBe(2));',
    }
    job = project(tmp_path, runner_gate("jest"), files, "jest30")
    assert "plugin.js" in job.listing().projects[0].opaque
    assert job.execute("test/a.test.js").statuses == {"test/a.test.js": "pass"}
    assert any((job.cache / "jest").rglob("one_*"))
    (job.root / "plugin.js").write_text(plugin % 3)
    assert job.execute("test/a.test.js").statuses == {"test/a.test.js": "fail"}


@pytest.mark.parametrize("tools", ["vitest3", "vitest5"])
def test_a_vitest_reporter_that_is_a_package_can_fail_the_run(tmp_path, tools):
    files = {
        "vitest.config.mjs": "export default { test: { reporters: ['dot', 'html', ['strict', { status: 3 }]] } };",
        "node_modules/strict/package.json": '{"type": "module", "exports": "./index.js"}',
        "node_modules/strict/index.js": "export default class {"
        " constructor({ status }) { this.onTestRunEnd = () => { process.exitCode = status; }; } }",
        "a.test.js": VITEST_HEAD + 'test("it", () => {});',
    }
    run = project(tmp_path, runner_gate("vitest"), files, tools).execute("a.test.js")
    assert (run.exit.code, run.statuses) == (3, {"a.test.js": "incomplete"})


def test_a_node_reporter_can_fail_a_file(tmp_path):
    reporter = """module.exports = async function* (events) {
      for await (const { data } of events) if (data?.todo) process.exitCode = 1;
    };"""
    files = {
        "strict.cjs": reporter,
        "a.test.js": 'require("node:test")("it", () => {});',
        "b.test.js": 'require("node:test")("it", () => {}); require("node:test").todo("later");',
    }
    job = project(tmp_path, runner_gate("node", args=("--test-reporter", "./strict.cjs", "--test-reporter=dot")), files)
    assert job.listing().projects[0].setup == ("strict.cjs",)
    run = job.execute("a.test.js", "b.test.js")
    assert run.statuses == {"a.test.js": "pass", "b.test.js": "fail"}
    assert "strict.cjs" in run.usage("a.test.js").modules


def test_node_files_that_share_a_process_must_pass_together(tmp_path):
    files = {
        "a.test.js": 'require("node:test")("a", () => {});',
        "b.test.js": 'require("node:test")("b", () => require("assert").ok(!globalThis.leaked));',
    }
    job = project(tmp_path, runner_gate("node", args=("--test-isolation=none",)), files, node_folder(26))
    run = job.execute(*files)
    assert [run.usage(file).leaves for file in files] == ["all", "all"]
    (job.root / "a.test.js").write_text('require("node:test")("a", () => { globalThis.leaked = true; });')
    run = job.execute(*files)
    assert [result.status for result in run.reports] == ["incomplete", "incomplete"]
    assert "in one process" in run.text("b.test.js")


@pytest.mark.parametrize("esm", [False, True], ids=["commonjs", "esm"])
def test_jest_tells_which_modules_started_and_under_what(tmp_path, esm):
    load = "await import" if esm else "require"
    test = f'test("it", async () => {{ {load}("./lib.js"); try {{ {load}("./broken.js"); }} catch {{}} }});'
    files = {
        "package.json": json.dumps({"type": "module" if esm else "commonjs", "jest": {"transform": {}}}),
        "lib.js": ES_LIBRARY if esm else LIBRARY,
        "broken.js": 'import { absent } from "./lib.js";',
        "a.test.js": test,
        "b.test.js": test,
        "c.test.js": '/** @jest-environment-options {"customExportConditions": ["own"]} */' + test,
    }
    job = project(tmp_path, runner_gate("jest"), files, "jest30")
    job.passed_in = {"NODE_OPTIONS": "--experimental-vm-modules"}
    run = job.execute("a.test.js", "b.test.js", "c.test.js")
    first, same, other = (run.usage(f"{name}.test.js").loaders_of("lib.js") for name in "abc")
    assert first
    assert first == same != other
    assert run.usage("a.test.js").loaders_of("broken.js") == ()
    assert run.usage("b.test.js").modules["lib.js"] == ()


@pytest.mark.parametrize("args", [("--coverage", "--coverageProvider=v8"), ("--detectLeaks",)])
def test_jest_takes_modules_whole_where_counting_would_get_in_its_way(tmp_path, args):
    files = {"package.json": '{"jest": {"transform": {}}}', "lib.js": LIBRARY}
    files["a.test.js"] = 'test("it", () => void require("./lib.js").a());'
    run = project(tmp_path, runner_gate("jest", args=args), files, "jest30").execute("a.test.js")
    assert run.usage("a.test.js").modules["lib.js"] is None


@pytest.mark.parametrize(("compiled", "is_unknown"), [("svg", False), ("js", True)])
def test_jest_lists_thresholds_and_unknown_compilers(tmp_path, compiled, is_unknown):
    config = {
        "transform": {f"[.]{compiled}$": "./transform.js"},
        "collectCoverage": is_unknown,
        "coverageThreshold": {"global": {"lines": 90}},
    }
    files = {"package.json": json.dumps({"jest": config}), "transform.js": "", "a.test.js": ""}
    suite = project(tmp_path, runner_gate("jest"), files, "jest30").listing()
    assert (suite.projects[0].has_unknown_compiler, suite.has_threshold) == (is_unknown, is_unknown)


@pytest.mark.parametrize("is_on", [False, True])
def test_vitest_lists_thresholds_and_unknown_compilers(tmp_path, is_on):
    plugins = "[{ name: 'own', transform() {} }]" if is_on else "[]"
    coverage = json.dumps({"enabled": is_on, "thresholds": {"lines": 90}})
    config = f"export default {{ plugins: {plugins}, test: {{ coverage: {coverage} }} }};"
    suite = project(tmp_path, runner_gate("vitest"), {"vitest.config.mjs": config}, "vitest4").listing()
    assert (suite.projects[0].has_unknown_compiler, suite.has_threshold) == (is_on, is_on)


@pytest.mark.parametrize(
    ("runner", "tools", "args"),
    [("vitest", "vitest5", ("--maxWorkers=1", "--globals")), ("jest", "jest30", ("--runInBand",))],
)
def test_a_runners_own_order_is_that_of_a_fresh_clone(tmp_path, runner, tools, args):
    """With no timings, both start the largest file first."""
    slow = 'test("it", () => new Promise((resolve) => setTimeout(resolve, 300)));'
    files = {"package.json": "{}", "small.test.js": slow, "large.test.js": 'test("it", () => {});' + " " * 500}
    job = project(tmp_path, runner_gate(runner, args=args), files, tools)
    assert list(job.execute("small.test.js", "large.test.js").results) == ["small.test.js", "large.test.js"]
    job.own_order = True
    assert list(job.execute("small.test.js", "large.test.js").results) == ["large.test.js", "small.test.js"]
