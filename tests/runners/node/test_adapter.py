import time

import pytest

from scripts.toolchain import toolchain
from tests.runners.gates import runner_gate
from tests.runners.harness import AWKWARD_NAMES, Example, project
from truegreen.runners.protocol import NoListing

HEAD = 'const { test, it, describe, before, after } = require("node:test"), assert = require("assert");\n'
GOOD = HEAD + 'test("good", () => {});'
LATER = "() => new Promise((done) => setTimeout(done, 100))"
EXAMPLES = {
    "good": Example(HEAD + 'describe("d", () => { it("a", () => {}); it.skip("b"); })', "pass", "", (1, 1)),
    "wrong": Example(HEAD + 'describe("d", () => { it("a", () => assert.equal(1, 2)); })', "fail", "d > a"),
    "skipped": Example(HEAD + 'test.skip("a"); test("b", { todo: true }, () => { throw 1; })', "pass", "", (0, 2)),
    "only": Example(HEAD + 'test.only("a", () => {}); test("b", () => {})', "fail", "stray `only`"),
    "only-suite": Example(HEAD + 'describe.only("d", () => { it("a", () => {}); })', "fail", "stray `only`"),
    "only-inside": Example(HEAD + 'describe("d", () => { it("a", { only: true }); })', "fail", "stray `only`"),
    "exit-during": Example(GOOD + 'test("b", async () => { await null; process.exit(0); })', "incomplete"),
    "exit-before": Example("process.exit(0);" + GOOD, "incomplete", "exited with status 0"),
    "exit-between": Example(GOOD + "setTimeout(() => process.exit(0), 200)", "incomplete"),
    "exit-code": Example(GOOD + "process.on('exit', () => { process.exitCode = 3; })", "fail", "status 3"),
    "killed": Example(HEAD + 'test("a", () => process.kill(process.pid, "SIGKILL"))', "fail", "signal 9"),
    "masked": Example(HEAD + 'test("a", () => { throw 1; }); process.on("exit", () => process.exit(0))', "fail"),
    "only-false": Example(HEAD + 'test("a", { only: false }, () => { throw 1; })', "fail"),
    "run-only": Example(HEAD + 'test("a", async (t) => { t.runOnly(true); await t.test("b"); })', "fail"),
    "late-throw": Example(HEAD + 'test("a", () => { setTimeout(() => { throw Error("late"); }, 20); })', "fail"),
    "rejection": Example(HEAD + f'test("a", {LATER}); Promise.reject(Error("stray"))', "fail", "stray"),
    "before": Example(HEAD + 'before(() => { throw Error("hook"); }); test("a", () => {})', "fail", "hook"),
    "after": Example(HEAD + 'after(() => { throw Error("hook"); }); test("a", () => {})', "fail", "hook"),
    "suite-after": Example(HEAD + 'describe("d", () => { after(() => { throw "hook"; }); it("a"); })', "fail"),
    "suite-body": Example(HEAD + 'describe("d", () => { throw Error("body"); })', "fail", "body"),
    "syntax": Example("const = ;", "fail", "SyntaxError"),
    "missing-import": Example('require("./gone")', "fail", "Cannot find module './gone'"),
    "throws-after-tests": Example(GOOD + 'throw Error("top");', "fail", "top"),
    "snapshot": Example(HEAD + 'test("a", (t) => t.assert.snapshot(1))', "fail"),
    "empty": Example("", "incomplete", 'tests = ["!empty.test.js"]'),
    "no-tests": Example(HEAD, "incomplete", "no tests"),
    "empty-suite": Example(HEAD + 'describe("d", () => {})', "incomplete", "no tests"),
    "prints-a-pass": Example('console.log("ok 1 - a\\n1..1\\n# pass 1")', "incomplete"),
    "script": Example('require("assert").strictEqual(1, 1)', "pass", "", (1, 0)),
    "script-idle": Example('const assert = require("assert");', "incomplete", "no tests"),
    "script-wrong": Example('require("assert").strictEqual(1, 2)', "fail", "1 !== 2"),
    "script-exits": Example('require("assert").ok(1); process.exit(0)', "incomplete"),
    "forks": Example(
        "if (process.send) process.exit(0);"
        + HEAD
        + 'test("a", (t, done) => { require("child_process").fork(__filename).on("exit", done); })',
        "pass",
        "",
        (1, 0),
    ),
}


@pytest.fixture(scope="module", params=["current", "oldest"])
def tools(request):
    return toolchain().oldest_node if request.param == "oldest" else None


def test_each_example_gets_its_verdict(tmp_path, tools, subtests):
    files = {f"{name}.test.js": example.source for name, example in EXAMPLES.items()}
    gate = runner_gate("node", args=("--test", "--test-only", "--test-update-snapshots", "--watch"))
    run = project(tmp_path, gate, files | {"test/helper.js": "exports.a = 1;"}, tools).execute()
    for name, example in EXAMPLES.items():
        with subtests.test(name):
            example.check(run, f"{name}.test.js")
    assert (run.statuses["test/helper.js"], run.results["test/helper.js"].passed) == ("pass", 0)
    assert run.results["wrong.test.js"].failures[0].line == 2
    assert not run.exit.clean
    assert "d" in run.log


def test_runs_exactly_the_named_files_in_order(tmp_path, tools):
    wanted = [f"{name}.test.js" for name in (*AWKWARD_NAMES, "new\nline", "a")]
    others = dict.fromkeys(("aa.test.js", "star.test.js", "i.test.js"), "require('fs').mkdirSync('ran')")
    job = project(tmp_path, runner_gate("node"), dict.fromkeys(wanted, GOOD) | others, tools)
    job.workers = 1
    run = job.execute(*wanted)
    assert list(run.statuses.items()) == [(file, "pass") for file in wanted]
    assert run.exit.clean
    assert not (job.root / "ran").exists()


def test_a_failure_that_leaves_a_server_open_stops_the_run_at_once(tmp_path, tools):
    hangs = HEAD + 'test("a", () => { require("net").createServer().listen(0, "127.0.0.1"); assert.fail("no"); })'
    job = project(tmp_path, runner_gate("node"), {"a.test.js": hangs, "b.test.js": GOOD}, tools)
    job.workers, began = 1, time.monotonic()
    run = job.execute(stop_at_failure=True)
    assert run.statuses == {"a.test.js": "fail"}
    assert time.monotonic() - began < job.gate.timeout / 4


def test_a_pass_that_never_exits_is_incomplete_unless_exit_is_forced(tmp_path, tools):
    files = {"a.test.js": GOOD + "setInterval(() => {}, 1000);"}
    run = project(tmp_path, runner_gate("node", timeout=1), files, tools).execute("a.test.js")
    assert (run.statuses, run.exit.timed_out) == ({"a.test.js": "incomplete"}, True)
    run = project(tmp_path, runner_gate("node", args=("--test-force-exit",)), files, tools).execute()
    assert run.statuses == {"a.test.js": "pass"}


def test_a_filter_that_leaves_nothing_counts_as_skipping(tmp_path, tools):
    gate = runner_gate("node", args=("--test-name-pattern", "other"))
    Example("", "pass", "", (0, 1)).check(project(tmp_path, gate, {"a.test.js": GOOD}, tools).execute(), "a.test.js")


def test_listing_agrees_with_node(tmp_path, tools):
    names = ["a.test.js", "b-test.cjs", "c_test.mjs", "test-d.js", "test.js", "x/test/deep/e.js", "f.test.ts"]
    names += [
        "latest.js",
        "tests/g.js",
        "h.spec.js",
        "node_modules/i/i.test.js",
        "test/j.json",
        ".k/k.test.js",
    ]
    job = project(tmp_path, runner_gate("node"), {name: f"console.log('<{name}>')" for name in names}, tools)
    job.run(["node", "--test"], stdout=job.scratch / "out")
    ran = {name for name in names if f"<{name}>" in (job.scratch / "out").read_text()}
    assert {test.file for test in job.listed()} == ran


def test_globs_define_the_listing_and_exclusions_subtract(tmp_path):
    files = dict.fromkeys(("p/a.test.js", "p/b.test.js", "p/c.spec.js", "q/d.test.js"), "")
    for globs, expected in ((("**/*.spec.js",), ["p/c.spec.js"]), (("!p/b.*",), ["p/a.test.js"])):
        job = project(tmp_path, runner_gate("node", dir="p", tests=globs), files)
        assert [test.file for test in job.listed()] == expected


def test_preloads_are_honoured_and_described(tmp_path):
    files = {
        "a.test.mjs": 'import t from "node:test"; t("a", () => ready);',
        "up.mjs": "globalThis.ready = 1;",
    }
    gate = runner_gate("node", args=("--import", "./up.mjs", "-C", "source"), set_env={"NODE_PATH": "lib"})
    job = project(tmp_path, gate, files)
    [found] = job.listing().projects
    assert (found.setup, found.opaque) == (("up.mjs",), None)
    assert (found.resolution.conditions, found.resolution.search) == (("source",), ("lib",))
    assert job.execute().statuses == {"a.test.mjs": "pass"}


@pytest.mark.parametrize("args", [("--import=./hooks.mjs",), ("--loader", "./plain.mjs"), ("-r", "unheard-of")])
def test_a_preload_that_may_resolve_imports_is_opaque(tmp_path, args):
    files = {"hooks.mjs": "registerHooks({ resolve })", "plain.mjs": ""}
    job = project(tmp_path, runner_gate("node", args=args, tests=("*.mjs",)), files)
    assert job.listing().projects[0].opaque


def test_a_path_among_the_arguments_never_stands_in_for_the_tests(tmp_path):
    job = project(tmp_path, runner_gate("node", args=("a.test.js",)), {"a.test.js": GOOD, "b.test.js": "throw 1"})
    with pytest.raises(NoListing, match="no option"):
        job.listing()
    assert job.execute("b.test.js").statuses == {"b.test.js": "incomplete"}


def test_coverage_thresholds_bind_only_a_whole_run(tmp_path):
    files = {"[a].test.js": GOOD + 'require("./lib")', "lib.js": "exports.f = () => {\n  return 1;\n};\n"}
    args = ("--experimental-test-coverage", "--test-coverage-lines=100")
    job = project(tmp_path, runner_gate("node", args=args), files)
    assert job.execute("[a].test.js").exit.clean
    whole = job.execute()
    assert (whole.statuses, whole.exit.clean) == ({"[a].test.js": "incomplete"}, False)
    assert "does not meet threshold" in whole.log
