import re

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import AWKWARD_NAMES, Example, project
from truegreen.model.suite import TestFile as File
from truegreen.runners.protocol import NoListing

HEAD = 'import { test, describe, expect, beforeAll, afterAll } from "vitest";\n'
GOOD = HEAD + 'test("good", () => {});'
LATER = "() => new Promise((done) => setTimeout(done, 50))"
EXAMPLES = {
    "a-wrong": Example(HEAD + 'describe("d", () => test("a", () => expect([1]).toEqual([2])))', "fail", "+   1"),
    "good": Example(GOOD + 'test.skip("b"); test.todo("c");', "pass", "", (1, 2)),
    "skipped": Example(HEAD + 'describe.skip("d", () => test("a", () => {}))', "pass", "", (0, 1)),
    "flaky": Example(HEAD + 'let n = 0; test("a", { retry: 1 }, () => expect(n++).toBe(1))', "pass", "", (1, 0)),
    "only": Example(GOOD + 'test.only("b", () => {})', "fail", ".only"),
    "only-suite": Example(HEAD + 'describe.only("d", () => test("a", () => {}))', "fail", ".only"),
    "exit": Example(HEAD + 'test("a", () => process.exit(0))', "fail", "process.exit"),
    "exit-before": Example(HEAD + 'process.exit(0); test("a", () => {})', "fail", "process.exit"),
    "rejection": Example(HEAD + f'test("a", {LATER}); Promise.reject(Error("stray"))', "fail", "stray"),
    "before": Example(GOOD + 'beforeAll(() => { throw Error("hook"); })', "fail", "hook"),
    "after": Example(
        HEAD + 'describe("d", () => { test("a", () => {}); afterAll(() => { throw "hook"; }); })',
        "fail",
        "hook",
    ),
    "syntax": Example("const = ;", "fail", "rror"),
    "missing-import": Example('import "./gone.js";' + GOOD, "fail", "gone.js"),
    "snapshot": Example(HEAD + 'test("a", () => expect(1).toMatchSnapshot())', "fail", "napshot"),
    "inline-snapshot": Example(HEAD + 'test("a", () => expect(1).toMatchInlineSnapshot())', "fail", "napshot"),
    "file-snapshot": Example(HEAD + 'test("a", () => expect("1").toMatchFileSnapshot("./out.txt"))', "fail"),
    "empty": Example("", "incomplete", 'tests = ["!empty.test.js"]'),
}
VITEST = runner_gate("vitest")


def config(test="", rest=""):
    return {"vitest.config.mjs": f"export default {{ test: {{ {test} }}, {rest} }};"}


@pytest.fixture(params=["vitest3", "vitest5"])
def tools(request):
    return request.param


@pytest.mark.parametrize("tools", ["vitest3", "vitest4", "vitest5"])
def test_each_example_gets_its_verdict_under_a_lax_config(tmp_path, tools, subtests):
    lax = "allowOnly: true, update: true, bail: 1, watch: true, dangerouslyIgnoreUnhandledErrors: true"
    files = {f"{name}.test.js": example.source for name, example in EXAMPLES.items()}
    run = project(tmp_path, VITEST, files | config(f"{lax}, pool: 'threads'"), tools).execute(*files)
    for name, example in EXAMPLES.items():
        with subtests.test(name):
            example.check(run, f"{name}.test.js")
    [failure] = run.results["a-wrong.test.js"].failures
    assert (failure.title, failure.line) == ("d > a", 2)
    assert [file for file, result in run.results.items() if result.flaky] == ["flaky.test.js"]
    assert run.exit.code == 1
    assert "Test Files" in run.log


def test_runs_exactly_the_named_files_in_order(tmp_path, tools):
    wanted = [f"{name}.test.js" for name in (*AWKWARD_NAMES[:-1], "a")]
    others = dict.fromkeys(("aa.test.js", "a.test.jsx", "star.test.js"), "throw 1")
    serial = "fileParallelism: false, pool: 'threads', server: { deps: { inline: true } }"
    files = dict.fromkeys(wanted, GOOD) | others | config(serial, "ssr: { noExternal: true }")
    run = project(tmp_path, VITEST, files, tools).execute(*wanted)
    assert list(run.statuses.items()) == [(file, "pass") for file in wanted]
    assert run.exit.clean


def test_a_worker_that_dies_leaves_no_pass(tmp_path, tools):
    files = {"a.test.js": GOOD + 'test("b", () => process.reallyExit(0))'}
    run = project(tmp_path, VITEST, files, tools).execute(*files)
    assert "pass" not in run.statuses.values()
    assert not run.exit.clean


def test_a_failing_global_teardown_takes_passes_back(tmp_path, tools):
    files = {"a.test.js": GOOD, "global.js": 'export function teardown() { throw Error("down"); }'}
    run = project(tmp_path, VITEST, files | config("globalSetup: './global.js'"), tools).execute("a.test.js")
    assert run.statuses["a.test.js"] != "pass"


def test_the_projects_own_reporter_can_fail_the_run(tmp_path, tools):
    files = {
        "a.test.js": GOOD,
        "strict.js": "export default class { onTestRunEnd() { process.exitCode = 1; } }",
    }
    job = project(tmp_path, VITEST, files | config("reporters: ['junit', './strict.js']"), tools)
    run = job.execute("a.test.js")
    assert (run.statuses, run.exit.code) == ({"a.test.js": "incomplete"}, 1)


def test_projects_are_described_and_run_apart(tmp_path, tools):
    files = {
        "app/vitest.config.mjs": """
            import { names } from "./names.mjs";
            const alias = [
              { find: "@", replacement: import.meta.dirname + "/src" },
              { find: /^#(\\w+)\\//, replacement: "/src/$1/" },
            ];
            const projects = names.map((name) => ({
              resolve: { alias, conditions: ["source"] },
              plugins: name === "auto" ? [{ name: "unplugin-auto-import", transform() {} }] : [],
              test: { name, setupFiles: [`./${name}.js`], includeSource: ["src/*.js"] },
            }));
            export default { test: { projects, globalSetup: "./global.js" } };""",
        "app/names.mjs": 'export const names = ["plain", "auto"];',
        "app/plain.js": "",
        "app/auto.js": "throw 1",
        "app/global.js": "export default () => {}",
        "app/.env": "",
        "app/a.test.js": GOOD,
        "app/b.test.js": 'import fs from "fs"; fs.mkdirSync("ran");',
        "app/src/inline.js": "if (import.meta.vitest) {}",
    }
    job = project(tmp_path, runner_gate("vitest", dir="app", tests=("!app/b.*",)), files, tools)
    suite = job.listing()
    plain, auto = sorted(suite.projects, key=lambda found: found.name, reverse=True)
    assert (plain.name, plain.root, plain.tests) == ("plain", "app", ("app/a.test.js", "app/src/inline.js"))
    assert set(plain.setup) == {"app/plain.js", "app/global.js"}
    assert set(suite.configs) == {"app/vitest.config.mjs", "app/names.mjs", "app/.env"}
    assert suite.by_content
    assert "source" in plain.resolution.conditions
    assert (plain.beyond_graph, "unplugin-auto-import" in auto.beyond_graph) == (None, True)
    rewritten = [
        found.expand(alias.targets[0])
        for name in ("@/x", "#lib/y", "@scope/z")
        for alias in plain.resolution.aliases
        if (found := re.search(alias.pattern, name))
    ]
    assert rewritten == ["/app/src/x", "/app/src/lib/y"]
    assert job.execute(File("app/a.test.js", "plain")).exit.clean
    assert not (job.root / "app/ran").exists()


def test_coverage_thresholds_bind_only_a_whole_run(tmp_path):
    files = {"a.test.js": GOOD, "lib.js": "export const f = () => 1;"}
    files |= config("coverage: { enabled: true, include: ['lib.js'], thresholds: { lines: 100 } }")
    job = project(tmp_path, VITEST, files, "vitest4")
    assert job.execute("a.test.js").exit.clean
    assert job.execute().statuses == {"a.test.js": "incomplete"}


def test_a_filter_that_leaves_nothing_counts_as_skipping(tmp_path):
    job = project(tmp_path, runner_gate("vitest", args=("run", "-t", "other")), {"a.test.js": GOOD}, "vitest5")
    Example("", "pass", "", (0, 1)).check(job.execute("a.test.js"), "a.test.js")


def test_stops_when_asked_and_runs_files_side_by_side(tmp_path, tools):
    files = {"a.test.js": HEAD + 'test("a", () => new Promise(() => {}), 0)', "b.test.js": "throw 1"}
    run = project(tmp_path, VITEST, files, tools).execute(*files, stop_at_failure=True)
    assert (run.statuses, run.exit.stopped) == ({"b.test.js": "fail"}, True)


def test_a_broken_config_gives_no_listing(tmp_path):
    with pytest.raises(NoListing, match="exited with status 1"):
        project(tmp_path, VITEST, {"vitest.config.mjs": "throw 1"}, "vitest5").listing()
