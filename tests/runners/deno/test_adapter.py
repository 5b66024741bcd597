import json

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import AWKWARD_NAMES, Example, project

GOOD = 'Deno.test("good", () => {});'
NODE = 'import { test, describe, it } from "node:test";'
LATE = "new Promise((done) => setTimeout(done, 100_000))"
EXAMPLES = {
    "good": Example(GOOD + 'Deno.test.ignore("b", () => {})', "pass", "", (1, 1)),
    "wrong": Example('\nDeno.test("a", () => { throw Error("\\x1b[31mwrong\\0"); })', "fail", "wrong"),
    "step": Example('Deno.test("a", async (t) => { await t.step("s", () => { throw 1; }); })', "fail", "a > s"),
    "skipped": Example('Deno.test.ignore("a", () => {})', "pass", "", (0, 1)),
    "only": Example(GOOD + 'Deno.test.only("b", () => {})', "fail", '"only"'),
    "node-only": Example(NODE + 'test.only("a", () => {}); test("b", () => { throw 1; })', "fail", "`only`"),
    "exit": Example('Deno.test("a", () => Deno.exit(0))', "fail", "exit"),
    "exit-unguarded": Example(GOOD + 'Deno.test("b", { sanitizeExit: false }, () => Deno.exit(0))', "incomplete"),
    "exit-before": Example(GOOD + "Deno.exit(0);", "incomplete", "exited with status 0"),
    "close": Example(GOOD + f'Deno.test("b", {{ sanitizeExit: false }}, () => (self.close(), {LATE}))', "incomplete"),
    "rejection": Example(GOOD + 'Promise.reject(Error("stray"))', "fail", "stray"),
    "before": Example('Deno.test.beforeAll(() => { throw Error("hook"); });' + GOOD, "fail", "hook"),
    "after": Example('Deno.test.afterAll(() => { throw Error("hook"); });' + GOOD, "fail", "hook"),
    "syntax": Example("const = ;", "fail", "syntax.test.js:1"),
    "missing-import": Example('import "./gone.js";' + GOOD, "fail", "gone.js"),
    "update": Example('Deno.test("a", () => { if (Deno.args.join() !== "mine") throw 1; })', "pass"),
    "empty": Example("", "incomplete", 'tests = ["!empty.test.js"]'),
}


def test_each_example_gets_its_verdict(tmp_path, subtests):
    files = {f"{name}.test.js": example.source for name, example in EXAMPLES.items()}
    gate = runner_gate("deno", args=("--no-check", "--watch", "--fail-fast", "--", "--update", "mine"))
    run = project(tmp_path, gate, files | {"__tests__/helper.js": ""}).execute()
    for name, example in EXAMPLES.items():
        with subtests.test(name):
            example.check(run, f"{name}.test.js")
    assert run.statuses["__tests__/helper.js"] == "pass"
    assert run.results["wrong.test.js"].failures[0].line == 2
    assert not run.exit.clean
    assert "running 2 tests" in run.log


def test_runs_exactly_the_named_files_in_order(tmp_path):
    wanted = [f"{name}.test.js" for name in (*AWKWARD_NAMES, "new\nline", "a")]
    files = dict.fromkeys(wanted, GOOD) | dict.fromkeys(("aa.test.js", "star.test.js"), "throw 1")
    run = project(tmp_path, runner_gate("deno", set_env={"DENO_JOBS": "1"}), files).execute(*wanted)
    assert list(run.statuses.items()) == [(file, "pass") for file in wanted]
    assert run.exit.clean


def test_a_type_error_fails_only_the_file_that_reaches_it(tmp_path):
    files = {"a.test.ts": 'import "./lib.ts";' + GOOD, "b.test.ts": GOOD, "lib.ts": 'const n: number = "";'}
    job = project(tmp_path, runner_gate("deno"), files)
    assert job.listing().projects[0].checks_types
    run = job.execute()
    assert run.statuses == {"a.test.ts": "fail", "b.test.ts": "pass"}
    assert "not assignable" in run.text("a.test.ts")


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"exclude": ["gen"], "test": {"exclude": ["**/b_test.js", "src/*", "!src/keep.test.js"]}},
        {"test": {"include": ["src", "lib.js", "check/*.js"]}},
        {"test": {"include": ["."]}},
        {"workspace": ["./member"]},
    ],
)
def test_listing_agrees_with_deno(tmp_path, config):
    names = ["a.test.js", "b_test.js", "test.js", "c-test.js", "lib.js", "__tests__/d.js", "gen/e.test.js"]
    names += ["src/f.test.js", "src/keep.test.js", "src/g.js", "check/h.js", "node_modules/i/i.test.js"]
    names += [".j/j.test.js", "member/k.test.js", "member/old/l.test.js", "vendor/m.test.js"]
    files = {name: f"console.log('<{name}>')" for name in names}
    files |= {
        "deno.jsonc": f"// A comment.\n{json.dumps(config)}",
        "member/deno.json": '{"exclude": ["old"]}',
    }
    job = project(tmp_path, runner_gate("deno"), files)
    job.run(["deno", "test", "--no-check"], {"DENO_NO_UPDATE_CHECK": "1"}, stdout=job.scratch / "out")
    ran = {name for name in names if f"<{name}>" in (job.scratch / "out").read_text()}
    assert ran
    assert {test.file for test in job.listed()} == ran


def test_a_filter_that_leaves_nothing_counts_as_skipping(tmp_path):
    job = project(tmp_path, runner_gate("deno", args=("--filter", "other")), {"a.test.js": GOOD})
    Example("", "pass", "", (0, 1)).check(job.execute(), "a.test.js")


def test_a_missing_program_never_starts(tmp_path):
    run = project(tmp_path, runner_gate("deno", command=("not-deno",)), {"a.test.js": GOOD}).execute()
    assert (run.statuses, bool(run.exit.start_error)) == ({"a.test.js": "incomplete"}, True)
