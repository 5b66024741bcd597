"""Test gates, from `init` to a commit, with each real runner."""

import pytest

from scripts.toolchain import toolchain

JS_SUM = "export const sum = (a, b) => a + b;\n"
JS_TEST = """import assert from "node:assert";
import {{ sum }} from "./sum.js";
{}("adds up", () => assert.equal(sum(1, 2), 3));
"""


def esm_project(manifest, head, call="test"):
    return {
        "package.json": f'{{"type": "module", {manifest}}}',
        "sum.js": JS_SUM,
        "sum.test.js": head + JS_TEST.format(call),
        "other.test.js": f'{head}{call}("is apart", () => {{}});\n',
    }


PROJECTS = {
    "node": esm_project('"scripts": {"test": "node --test"}', 'import test from "node:test";\n'),
    "vitest5": esm_project('"devDependencies": {"vitest": "*"}', 'import { test } from "vitest";\n'),
    "deno": {name: text for name, text in esm_project("", "", "Deno.test").items() if name != "package.json"}
    | {"deno.json": "{}"},
    "jest29": {
        "package.json": '{"devDependencies": {"jest": "*"}, "scripts": {"test": "jest"}}',
        "sum.js": "exports.sum = (a, b) => a + b;\n",
        "sum.test.js": 'test("adds up", () => expect(require("./sum").sum(1, 2)).toBe(3));\n',
        "other.test.js": 'test("is apart", () => {});\n',
    },
    "pytest": {
        "pytest.ini": "[pytest]\n",
        "sum.py": "def total(a, b):\n    return a + b\n",
        "sum_test.py": "from sum import total\n\n\ndef test_adds_up():\n    assert total(1, 2) == 3\n",
        "other_test.py": "def test_is_apart():\n    assert True\n",
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_bad_commit_is_blocked_and_its_fix_lands(each_engine, runner):
    project = each_engine if runner in ("node", "deno") else each_engine.use(runner)
    if runner == "pytest":  # Older ones record no functions, and every file's run imports all modules.
        project.env["VIRTUAL_ENV"] = str(toolchain().new_python_venv)
    source = "sum.py" if runner == "pytest" else "sum.js"
    good = PROJECTS[runner][source]
    assert project.write(PROJECTS[runner]).truegreen("init").code == 0
    assert "tests: 2 run" in project.stage().run("git", "commit", "-m", "Start").text

    blocked = (
        project.stage({source: good.replace("a + b", "a - b")}).write({source: good}).run("git", "commit", "-m", "Bad")
    )
    assert blocked.code != 0
    assert "adds up" in blocked.text.replace("_", " ")

    landed = project.stage({source: good.replace("a + b", "b + a")}).run("git", "commit", "-m", "Good")
    assert landed.code == 0
    assert "tests: 1 run" in landed.text
    assert project.git("status", "--porcelain") == ""


NODE = 'gates.unit.runner = "node"\n'


def node_test(body="", options=""):
    return f'require("node:test")("it", {{{options}}}, () => {{ {body} }});'


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"a.test.js": ""},
        {"a.test.js": node_test(options="skip: true")},
        {"a.test.js": "process.exit(0);" + node_test()},
    ],
    ids=["no files", "an empty file", "all skipped", "an early exit"],
)
def test_zero_tests_never_pass(project, files):
    project.configure(NODE).write(files)
    assert [project.check(expect=3).json["verdict"] for _ in range(2)] == ["incomplete"] * 2


def test_a_runner_that_is_missing_or_only_pretends_is_incomplete(project):
    project.write({"a.test.js": "", "fake": "#!/bin/sh\necho 'Tests 1 passed'\n"})
    for command in ("", 'command = ["./fake"]'):
        assert project.configure(f'[gates.unit]\nrunner = "vitest"\n{command}').check(expect=3).gate()["tests"] == []


def test_skipped_cases_show_in_the_verdict(project):
    project.configure(NODE).write({"a.test.js": node_test() + node_test(options="skip: true")})
    for _ in ("run", "reused"):
        assert "1 case skipped by the runner" in project.truegreen("check").out


def test_an_empty_selection_starts_no_runner(project):
    project.configure(NODE).commit({"a.test.js": node_test(), "README.md": ""}).check()
    result = project.write({"README.md": "New"}).check()
    assert result.files() == set()
    assert '"child"' not in (result.run_dir / "timings.jsonl").read_text()


def test_only_is_partial_and_proves_nothing_for_later(project):
    project.configure(NODE + 'gates.lint.run = "false"').write(
        {"[a].test.js": node_test(), "b.test.js": node_test("throw 1")}
    )
    result = project.check("--only", "\\[a\\].test.js")
    assert (result.json["partial"], result.files(gate="unit")) == (True, {"[a].test.js"})
    assert "PASS (partial)" in project.truegreen("show").out
    assert project.check("--only", "nothing", expect=3).ids == {"glob-unmatched"}
    project.check("unit", expect=1)


def test_a_quarantined_failure_is_shown_and_does_not_block(project):
    project.configure(NODE + 'select.quarantine = { "b.test.js" = "depends on the moon" }')
    result = project.write({"a.test.js": node_test(), "b.test.js": node_test("throw 1")}).truegreen("check")
    assert result.code == 0
    assert "b.test.js did not pass, but is quarantined: depends on the moon" in result.out
    project.write({"a.test.js": node_test("throw 1")}).check(expect=1)


def vitest(project, body, settings=""):
    files = {"package.json": '{"type": "module"}', "a.test.js": f'import {{ expect, test }} from "vitest";\n{body}'}
    return project.use("vitest4").configure(f'[gates.unit]\nrunner = "vitest"\n{settings}').write(files)


def test_a_pass_after_a_retry_is_flaky_and_runs_again(project):
    vitest(project, 'let n = 0; test("it", { retry: 1 }, () => expect(++n).toBe(2));').commit()
    assert project.check().gate()["tests"][0]["flaky"] is True
    assert "a.test.js is flaky" in project.truegreen("show").out
    assert project.plan().files() == {"a.test.js"}


def test_a_written_snapshot_fails(project):
    vitest(project, 'test("it", () => expect(1).toMatchSnapshot());', 'args = ["--update"]')
    assert project.check(expect=1).json["verdict"] == "fail"
    assert not (project.root / "__snapshots__").exists()


def test_a_fault_that_is_no_files_own_is_not_forgotten(project):
    vitest(project, 'test("it", () => {});').write(
        {
            "vitest.config.js": 'export default { test: { globalSetup: "./setup.js" } };',
            "setup.js": 'export default () => () => { process.exitCode = 1; throw new Error("teardown"); };',
        }
    )
    assert all(project.truegreen("check").code in (1, 3) for _ in range(2))


def test_tests_that_need_a_build_are_pending_and_then_see_it(each_engine):
    each_engine.configure(
        """
        gates.build = { run = "mkdir dist && cp src.js dist/lib.js", outputs = ["dist/**"] }
        gates.unit = { runner = "node", needs = ["build"] }
        """
    ).commit({"src.js": "", "a.test.js": node_test('require("./dist/lib.js")')})
    assert each_engine.plan().gate("unit")["action"] == "pending"
    assert each_engine.check().files(gate="unit") == {"a.test.js"}
    each_engine.write({"src.js": "throw 1"}).check(expect=1)


def test_a_check_needs_no_config(project):
    project.write(PROJECTS["node"])
    assert project.check().files() == {"sum.test.js", "other.test.js"}
    assert not (project.root / "truegreen.toml").exists()


@pytest.mark.parametrize(
    ("runner", "link", "settings", "files"),
    [
        (
            "pytest",
            "pytest.ini",
            "[pytest]\npython_files = {}.py",
            {"a.py": "def test(): pass", "b.py": "def test(): 1 / 0"},
        ),
        ("jest30", "jest.config.json", '{{"testMatch": ["**/{}.js"]}}', {"a.js": "test('a', () => {})", "b.js": "b()"}),
    ],
    ids=["pytest", "jest"],
)
def test_the_tests_are_listed_again_when_a_linked_config_changes(project, runner, link, settings, files):
    project.use(runner).configure(f'gates.unit.runner = "{runner.removesuffix("30")}"')
    (project.root / link).symlink_to("settings")
    project.write(files | {"package.json": "{}", "settings": settings.format("a")})
    assert len(project.plan().files()) == 1
    assert project.write({"settings": settings.format("[ab]")}).plan().files() == files.keys()


def test_a_listing_that_rests_on_a_trace_is_made_again_only_for_what_it_opened(project):
    script = "import unittest; unittest.main(None, argv=['', 'discover', '-p', open('setup.cfg').read().strip()])"
    project.configure('gates.unit = { runner = "unittest", command = ["python3", "run.py"] }')
    project.write({"run.py": script, "setup.cfg": "a.py", "tox.ini": "", "a.py": "", "b.py": ""})

    def lists(files):
        return "run.py" in project.write(files).truegreen("plan", "--verbose").text

    assert lists({})
    assert not lists({"tox.ini": "[tox]"})
    assert project.write({"setup.cfg": "[ab].py"}).plan().files() == {"a.py", "b.py"}


def test_what_a_shared_link_leads_to_is_shared(project):
    project.configure('gates.unit.runner = "node"\nselect.shared = ["env.js"]')
    (project.root / "env.js").symlink_to("real.js")
    (project.root / "package.json").symlink_to("real.json")
    reader = "import test from 'node:test'; import './real.json' with { type: 'json' }; test('b', () => {})"
    tests = {"a.test.js": "require('node:test')('a', () => {})", "b.test.mjs": reader}
    project.commit(tests | {"real.js": "", "real.json": "{}"}).check()
    for base in ((), ("--base", "HEAD")):
        assert project.write({"real.js": "1"}).plan(*base).files() == tests.keys()
    project.write({"real.js": "", "real.json": '{"type": "module"}'}).check(expect=1)


def test_a_gate_that_names_what_is_not_there(project):
    project.write({"a.test.js": "require('node:test')('a', () => {})"})
    project.configure('gates.unit = { runner = "node", tests = ["*.test.js", "gone/**"] }')
    assert project.check(expect=3).ids == {"glob-unmatched"}
    assert project.configure('gates.a = { run = "true", dir = "gone" }').check(expect=2).ids == {"config-invalid"}


def test_a_quarantined_file_that_gives_no_result_is_incomplete_and_alone_proves_nothing(project):
    gate = 'gates.unit = { runner = "node", command = ["sh", "runner.sh"] }\n'
    project.configure(gate + 'select.quarantine = { "a.test.js" = "slow" }')
    runner = 'case "$*" in *a.test.js*) exit 0 ;; esac; exec node "$@"'
    result = project.write({"a.test.js": "", "runner.sh": runner}).check(expect=3)
    assert ([test["status"] for test in result.gate()["tests"]], result.ids) == (["incomplete"], {"no-tests"})


def test_no_pass_stands_beside_a_failure_if_jest_saw_something_late(project):
    """jest only sets its exit status for that, which the failure then explains."""
    late = "test('a', () => {}); process.stderr.write('Cannot log after tests are done');"
    project.use("jest30").configure('gates.unit = { runner = "jest", args = ["--runInBand"] }')
    project.write({"package.json": "{}", "a.test.js": late, "b.test.js": "test('b', () => b())"})
    result = project.check("--keep-going", expect=1)
    assert [test["status"] for test in result.gate()["tests"]] == ["pass", "fail"]
    assert project.plan().files() == {"a.test.js", "b.test.js"}


def test_a_snapshot_fails_if_the_test_wrote_it_and_not_if_a_build_did(project):
    writes = node_test('process.getBuiltinModule("fs").writeFileSync("a.snap", "new")')
    build = 'gates.unit.needs = ["build"]\ngates.build = { run = "printf %s > a.snap", outputs = ["a.snap"] }'
    config = 'gates.unit.runner = "node"\n'
    project.write({"a.test.js": writes})
    assert project.configure(config).check(expect=1).ids == {"snapshot-written"}
    assert project.configure(config + build % "old").check(expect=1).ids == {"snapshot-written"}
    project.configure(config + build % "new").check()


def test_quarantined_tests_alone_prove_nothing_and_beside_a_pass_run_alone(project):
    project.configure(NODE + 'select.quarantine = { "b.test.js" = "depends on the moon" }')
    assert project.write({"b.test.js": node_test("throw 1")}).check(expect=3).ids == {"no-tests"}
    project.commit({"a.test.js": node_test(), "c.test.js": node_test()}).check()
    assert project.write({"b.test.js": node_test("throw 2")}).check().files() == {"b.test.js"}
    filtered = project.write({"c.test.js": node_test("throw 3")}).check("--only", "a.test.js")
    assert (filtered.files("reuse"), filtered.files("skip")) == ({"a.test.js"}, {"b.test.js", "c.test.js"})
