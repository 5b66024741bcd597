"""Controls as part of a check: selection, stage, reuse and shards."""

import json
import signal

from tests.features.controls.declaring import actions, by_name, control, controls, outcomes, said
from tests.support.project import wait_until

HEAD = 'import assert from "node:assert";\nimport test from "node:test";\n'
GUARD = """\
import { refuse } from "./errors.mjs";
export function admit(age) {
  if (age < 18) refuse();
  return age;
}
"""
ERRORS = "export function refuse() {\n  throw new Error();\n}\nexport function unused() {\n  return 1;\n}\n"
FILES = {
    "guard.mjs": GUARD,
    "errors.mjs": ERRORS,
    "guard.test.mjs": HEAD + 'import { admit } from "./guard.mjs";\ntest("adult", () => assert.equal(admit(18), 18));',
    "sum.mjs": "export const sum = (a, b) => a + b;\n",
    "sum.test.mjs": HEAD + 'import { sum } from "./sum.mjs";\ntest("sum", () => assert.equal(sum(1, 2), 3));',
}
AGE = control("age", "guard.mjs", "age < 18", "age <= 18", "guard.test.mjs")
SUM = control("sum", "sum.mjs", "a + b", "a - b", "sum.test.mjs")
CONFIG = f'[gates.unit]\nrunner = "node"\n{AGE}{SUM}'


def test_a_control_is_judged_again_when_anything_that_it_used_changes(project):
    project.commit(FILES | {"truegreen.toml": CONFIG})
    assert actions(project.plan()) == {"age": "run", "sum": "run"}
    first = project.check()
    assert outcomes(first) == {"age": "caught", "sum": "caught"}
    assert "controls: 2 caught |" in project.truegreen("show").out

    # The failures that were meant left no mark on the tests.
    project.commit({"README.md": "Words.\n"})
    second = project.check()
    assert second.files("reuse") == {"guard.test.mjs", "sum.test.mjs"}
    assert actions(second) == {"age": "reuse", "sum": "reuse"}
    assert not list((project.base / "state").rglob("distrusted"))

    project.write({"errors.mjs": ERRORS.replace("return 1", "return 2")})
    assert actions(project.plan()) == {"age": "reuse", "sum": "reuse"}

    # Only the edited run ever calls this function.
    project.write({"errors.mjs": ERRORS.replace("throw new Error()", "return")})
    assert "run age: ran refuse in errors.mjs, which changed" in project.truegreen("plan").out
    for _ in range(2):
        weakened = project.check(expect=1)
        assert outcomes(weakened) == {"age": "survived", "sum": "caught"}
        assert actions(weakened) == {"age": "run", "sum": "reuse"}
    # A base on which only the gate passed does not vouch for the control.
    assert outcomes(project.commit().commit({"README.md": "More.\n"}).check(expect=1))["age"] == "survived"

    project.write({"errors.mjs": ERRORS, "sum.test.mjs": FILES["sum.test.mjs"].replace("sum(1, 2), 3", "sum(1, 0), 1")})
    assert outcomes(project.check("--keep-going", expect=1)) == {"age": "caught", "sum": "survived"}

    project.write({"sum.test.mjs": FILES["sum.test.mjs"], "sum.mjs": "export const sum = (a, b) => b + a;\n"})
    assert outcomes(project.check(expect=3)) == {"age": "caught", "sum": "stale"}
    assert project.truegreen("plan").code == 3

    project.write({"sum.mjs": "export const sum = (a, b) => a + b + 1;\n"})
    assert outcomes(project.check(expect=1)) == {"age": None, "sum": None}
    assert outcomes(project.check("--keep-going", expect=1)) == {"age": "caught", "sum": "inconclusive"}


def test_an_edit_that_names_new_code_depends_on_it(project):
    errors = ERRORS + "export const ADULT = 21;\n"
    guard = GUARD.replace("{ refuse }", "{ refuse, ADULT }")
    config = '[gates.unit]\nrunner = "node"\n' + control(
        "age", "guard.mjs", "age < 18", "age < ADULT", "guard.test.mjs"
    )
    project.commit(FILES | {"truegreen.toml": config, "errors.mjs": errors, "guard.mjs": guard}).check()
    project.write({"errors.mjs": errors.replace("21", "18")})
    assert outcomes(project.check(expect=1)) == {"age": "survived"}


def test_stage_base_and_shards(project, tmp_path):
    gates = """
        [gates.unit]
        runner = "node"
        tests = ["guard.test.mjs"]
        [gates.slow]
        runner = "node"
        tests = ["sum.test.mjs"]
        stage = "full"
        triggers = ["sum.test.mjs"]
        """
    project.commit(FILES | {"truegreen.toml": gates + AGE + SUM}).commit({"README.md": "Words.\n"})

    def planned(*arguments):
        entries = by_name(project.plan(*arguments)).values()
        return [f"{entry['action']} {entry['reasons'][0]['kind']}" for entry in entries]

    assert planned() == ["run no-base", "skip stage"]
    assert planned("--all") == ["run all", "run all"]
    assert planned("slow") == planned("--stage", "full", "--only", "sum*") == ["skip filtered", "run no-base"]
    assert planned("--base", "HEAD~", "--stage", "full") == ["skip unreached", "skip unreached"]
    project.write({"errors.mjs": ERRORS + "\n", "sum.test.mjs": FILES["sum.test.mjs"] + "\n"})
    assert planned("--base", "HEAD") == ["run reaches", "run reaches"]

    runs = [tmp_path / "one", tmp_path / "two"]
    shards = [project.check("--all", "--shard", f"{n}/2", "--run-dir", str(run)) for n, run in enumerate(runs, 1)]
    assert [set(actions(shard).values()) for shard in shards] == [{"run"}, {"skip"}]
    merged = project.truegreen("merge", "--format", "json", *map(str, runs))
    assert (merged.code, outcomes(merged)) == (0, {"age": "caught", "sum": "caught"})
    for listed, problem in (
        (shards[1].json["controls"], "item-missing"),
        (shards[0].json["controls"], "item-repeated"),
    ):
        for run, shard in zip(runs, shards, strict=True):
            (run / "result.json").write_text(json.dumps(shard.json | {"controls": listed}))
        merged = project.truegreen("merge", "--format", "json", *map(str, runs))
        assert (merged.code, by_name(merged)["age"]["diagnostics"][0]["id"]) == (3, problem)


def test_an_interrupted_control_proves_nothing(each_engine):
    endless = control("age", "guard.mjs", "return age", 'console.log("looping"); for (;;);', "guard.test.mjs")
    project = each_engine.commit(FILES | {"truegreen.toml": f'[gates.unit]\nrunner = "node"\n{endless}'})
    process = project.start("check", "--format", "json", "--run-dir", str(project.base / "run"))
    log = project.base / "run/logs/controls/age/unit.log"
    wait_until(lambda: log.exists() and "looping" in log.read_text())
    process.send_signal(signal.SIGINT)
    record = json.loads(process.communicate()[0])
    assert (process.returncode, record["verdict"], record["controls"][0]["outcome"]) == (130, "incomplete", None)
    assert actions(project.plan()) == {"age": "run"}


def test_a_test_that_passes_only_after_another_catches_nothing(project):
    files = {
        "shelf.py": "items = []\ndef count():\n    return len(items)\n",
        "test_a.py": "import shelf\ndef test_fill():\n    shelf.items.append(1)\n",
        "test_b.py": "import shelf\ndef test_full():\n    shelf.count()\n    assert shelf.items\n",
        "truegreen.toml": '[gates.unit]\nrunner = "pytest"\n' + control("c", "shelf.py", "len(", "id(", "test_b.py"),
    }
    assert "apart from the other tests" in said(project.use("pytest").commit().write(files).check(expect=3), "c")
    [fault] = controls(project, "--change", expect=0).json["change"]["faults"]
    assert (fault["outcome"], fault["tests"]) == ("survived", 2)  # As in the whole suite, which runs both.


def test_alone_a_control_does_not_lean_on_a_check_that_never_ran_its_tests(project):
    test = FILES["sum.test.mjs"].replace("assert.equal(sum(1, 2), 3)", "{ assert.equal(sum(1, 2), 3); later(); }")
    files = {
        "sum.test.mjs": f'import {{ later }} from "./later.mjs";\n{test}',
        "later.mjs": "export function later() {}",
    }
    config = f'[gates.unit]\nrunner = "node"\n{SUM}'
    project.commit(files | {"sum.mjs": FILES["sum.mjs"], "truegreen.toml": config}).check()
    project.commit({"later.mjs": "export function later() { null.x; }"})
    # The edited run ends before that function, so the control holds in the shard that does not have the test.
    assert actions(project.check("--shard", "1/64")) == {"sum": "reuse"}
    assert outcomes(controls(project, expect=3)) == {"sum": "inconclusive"}


def test_a_manual_gate_that_cannot_list_its_tests_does_not_hide_a_stale_control(project):
    manual = '[gates.live]\nrunner = "vitest"\ntests = ["live/**"]\nstage = "manual"\n'
    config = '[gates.unit]\nrunner = "node"\ntests = ["*.test.mjs"]\n' + manual + SUM
    config += control("live", "sum.mjs", "a + b", "a - b", "live/*.js")
    files = {"truegreen.toml": config, "package.json": "{}", "live/a.js": "", "vitest.config.js": "throw 1;"}
    project.use("vitest4").commit(FILES | files).git("mv", "sum.test.mjs", "add.test.mjs")
    assert outcomes(project.check("--all", expect=3)) == {"sum": "stale", "live": None}


def test_a_control_is_judged_again_when_the_file_that_caught_it_leaves_its_group(project):
    edit = ("sum.mjs", "a + b", "a - b")
    groups = control("glob", *edit, "*.test.mjs") + control("gate", *edit, "gate:unit")
    project.commit(FILES | {"truegreen.toml": f'[gates.unit]\nrunner = "node"\n{groups}'}).check()
    project.write({"sum.test.mjs": None})
    assert set(actions(project.plan("--base", "HEAD")).values()) == {"run"}
    assert set(outcomes(project.check("--keep-going", expect=1)).values()) == {"survived"}


def test_controls_that_a_command_or_a_rule_catches(project):
    gates = """
        [gates.lint]
        run = "if grep -q HANG sum.mjs; then sleep 600; fi; ! grep TODO sum.mjs"
        inputs = ["sum.mjs"]
        [gates.online]
        run = "! grep TODO sum.mjs"
        reuse = false
        [rules.no-eval]
        in = ["*.mjs"]
        forbid = { call = ["eval"] }
        """
    edit = ("sum.mjs", "a + b")
    sound = [control(name, *edit, "a + b /* TODO */", f"gate:{name}") for name in ("lint", "online")]
    sound.append(control("rule", *edit, "eval(a)", "rule:no-eval"))
    project.commit({"sum.mjs": FILES["sum.mjs"], "truegreen.toml": "\n".join([gates, *sound])})
    assert set(outcomes(controls(project, expect=0)).values()) == {"caught"}
    project.commit({"README.md": ""})
    assert actions(project.plan()) == {"lint": "reuse", "online": "run", "rule": "run"}

    doubtful = [
        control("hangs", *edit, "a + b /* HANG */", "gate:lint") + "timeout = 0.5\n",
        control("other-words", *edit, "eval(a)", "rule:no-eval", says="something else"),
        control("broken", *edit, "(a /* TODO */", "gate:lint"),
    ]
    result = controls(project.configure("\n".join([gates, *doubtful])), expect=3)
    assert set(outcomes(result).values()) == {"inconclusive"}
    assert ("timed out" in said(result, "hangs"), "did not say" in said(result, "other-words")) == (True, True)
    project.configure("\n".join([gates, *sound])).write({"other.mjs": "eval(1);"})
    assert "does not pass without the edit" in said(controls(project, "rule", expect=3), "rule")
    assert controls(project.configure(gates), expect=3).ids == {"nothing-to-check"}
