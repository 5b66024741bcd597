"""The proof of a change."""

import json
import signal

import pytest

from tests.features.controls.declaring import controls, outcomes
from tests.support.project import wait_until

BEFORE = """\
export function total(prices) {
  return prices.reduce((sum, price) => sum + price, 0);
}
export function label() {
  return "Total";
}
"""
AFTER = """\
export function total(prices) {
  const all = prices.reduce((sum, price) => sum + price, 0);
  if (all >= 100) return all - 10;
  return all;
}
export function label() {
  return "Total";
}
export const never = (a) => a.b;
"""
ADDS = 'test("adds", () => assert.equal(total([1, 2]), 3));\n'
NEW = """\
test("takes ten off", () => assert.equal(total([200]), 190));
test("is nothing if empty", () => assert.equal(total([]), 0));
"""


def by_place(result):
    return {(fault["line"], fault["kind"]): fault for fault in result.json["change"]["faults"]}


def on_base(result):
    return {trial["title"] or trial["file"]: trial["status"] for trial in result.json["change"]["on_base"]}


def cart(project, runner):
    module = {"node": "node:test", "vitest": "vitest"}[runner]
    head = f'import assert from "node:assert";\nimport {{ test }} from "{module}";\n'
    head += 'import { label, total } from "../cart.mjs";\n'
    files = {
        "truegreen.toml": f'[gates.unit]\nrunner = "{runner}"\n',
        "package.json": "{}",
        "cart.mjs": BEFORE,
        "test/cart.test.mjs": head + ADDS,
        "test/label.test.mjs": head + 'test("label", () => assert.equal(label(), "Total"));\n',
    }
    after = AFTER.replace("\n", "\r\n").encode()
    return project.commit(files).write({"cart.mjs": after, "test/cart.test.mjs": head + ADDS + NEW})


@pytest.mark.parametrize("runner", ["node", "vitest"])
def test_survivors_and_idle_tests_are_named(project, runner):
    before = cart(project if runner == "node" else project.use("vitest4"), runner).state()
    result = controls(project, "--change", expect=0)
    assert project.state() == before
    assert on_base(result) == {"takes ten off": "fail", "is nothing if empty": "pass"}
    faults = by_place(result)
    assert {place: fault["outcome"] for place, fault in faults.items()} == {
        (2, "arithmetic"): "caught",
        (2, "return"): "caught",
        (3, "condition"): "caught",
        (3, "boundary"): "survived",
        (3, "arithmetic"): "caught",
        (3, "return"): "caught",
        (4, "return"): "caught",
        (9, "return"): "survived",
    }
    # The other file loads the module, and runs none of this.
    assert [faults[place]["tests"] for place in ((3, "boundary"), (9, "return"))] == [1, 0]
    assert faults[3, "return"]["caught_by"] == "test/cart.test.mjs::takes ten off"
    shown = project.truegreen("show").out
    assert "| +  if (all > 100) return all - 10;" in shown
    assert "passes either way: test/cart.test.mjs::is nothing if empty" in shown
    assert project.plan().files("reuse") == {"test/cart.test.mjs", "test/label.test.mjs"}


def test_saving_and_gating(project):
    cart(project, "node")
    config = (project.root / "truegreen.toml").read_text()
    printed = project.truegreen("controls", "--change", "--faults", "3", "--toml")
    assert printed.out == project.truegreen("controls", "--change", "--faults", "3", "--toml").out
    saved = outcomes(controls(project.configure(config + printed.out), expect=0))
    assert len(saved) == printed.out.count("[controls.") > 0

    project.configure(config + "[change]\nmin_caught = 75\n").commit()
    assert controls(project, "--change", expect=0).json["change"]["gating"]
    project.configure(config + "[change]\nmin_caught = 76\ntests_fail_on_base = true\n")
    assert controls(project, "--change", "--base", "HEAD~", expect=1).ids == {"change-unheld", "change-untested"}
    assert controls(project, "--change", "--base", "HEAD", expect=0).json["change"]["possible"] == 0

    project.write({"cart.mjs": AFTER.replace("- 10", "- 11")})
    assert controls(project, "--change", expect=1).json["change"] is None
    assert project.truegreen("controls", "--change", "--toml").out == ""
    assert project.truegreen("controls", "--seed", "1").code == 2


def test_python_and_a_fault_that_never_ends(project):
    source = """
        def count_down(n):
            steps = []
            while n:
                steps.append(n)
                n -= 1
                steps = steps[-9:]
            return steps
        """
    test = "from steps import count_down\n\ndef test_two():\n    assert count_down(2) == [2, 1]\n"
    config = '[gates.unit]\nrunner = "pytest"\n[change]\nmin_caught = 100\n'
    project.use("pytest").commit({"truegreen.toml": config}).write({"steps.py": source, "test_steps.py": test})
    result = controls(project, "--change", expect=3)
    faults = by_place(result)
    assert {place: fault["outcome"] for place, fault in faults.items()} == {
        (5, "statement"): "caught",
        (6, "statement"): "inconclusive",
        (8, "return"): "caught",
    }
    assert "timed out" in faults[6, "statement"]["detail"]
    assert on_base(result) == {"test_steps.py": "incomplete"}


@pytest.mark.parametrize("version", ["vitest3", "vitest5"])
def test_in_a_runner_that_stays_up_nothing_fails_by_what_came_before(project, version):
    """Two of the tests cannot share a worker, and the third cannot run twice in one folder."""
    source = "export const one = () => 1;\nexport const two = () => 2;\n"
    source += "export const three = () => 3;\nexport const four = () => 4;\n"
    head = 'import fs from "node:fs";\nimport { expect, test } from "vitest";\nimport * as m from "./m.mjs";\n'
    alone = "expect(globalThis.taken).toBe(undefined); globalThis.taken = true; m.two(); expect(m.one()).toBe(1);"
    bodies = {"a": alone, "b": alone, "c": 'fs.mkdirSync("made"); m.three(); m.four();'}
    tests = {f"{name}.test.mjs": f'{head}test("{name}", () => {{ {body} }});' for name, body in bodies.items()}
    config = {"truegreen.toml": '[gates.unit]\nrunner = "vitest"\n', "package.json": "{}"}
    project.use(version).commit(tests | config).write({"m.mjs": source})
    result = controls(project, "--change", "--serial", expect=0)
    assert [fault["outcome"] for fault in result.json["change"]["faults"]] == ["caught", *["survived"] * 3]
    assert [path.name for path in (result.run_dir / "logs/faults").iterdir()] == ["lane-0"]


def test_a_change_that_cannot_be_proved(project):
    assert controls(project.configure('gates.a.run = "true"'), "--change", expect=2).ids == {"change-no-base"}
    assert controls(project.commit().write({"a": ""}), "--change", expect=2).ids == {"nothing-to-check"}
    cart(project, "node").configure('gates.unit.runner = "node"\nchange.min_caught = 1')
    assert controls(project, "--change", "--faults", "0", expect=3).ids == {"change-unheld"}


def test_a_reused_record_says_which_functions_its_test_runs(project):
    """The record numbers them as they were before a new one came in above."""
    label = (cart(project, "node").root / "test/label.test.mjs").read_text()
    project.commit({"cart.mjs": BEFORE, "test/cart.test.mjs": label}).check()
    project.write({"cart.mjs": f"function fresh(a) {{\n  return a + 1;\n}}\n{BEFORE}"})
    result = controls(project, "--change", expect=0)
    assert len(result.files("reuse")) == 1
    assert {(fault["outcome"], fault["tests"]) for fault in by_place(result).values()} == {("survived", 0)}


def test_what_cannot_be_built_is_neither_caught_nor_seen_to_fail(project):
    build = 'gates.build = { run = "grep -q \'>= 100) return all - 10\' cart.mjs && echo > out", outputs = ["out"] }\n'
    cart(project, "node").configure(f'{build}gates.unit = {{ runner = "node", needs = ["build"] }}')
    result = controls(project, "--change", expect=0)
    assert on_base(result) == {"test/cart.test.mjs": "incomplete"}
    assert by_place(result)[3, "boundary"]["outcome"] == "inconclusive"


def test_with_a_global_set_up_each_fault_gets_a_vitest_of_its_own(project):
    config = {
        "vitest.config.mjs": 'export default { test: { globalSetup: "./up.mjs" } };',
        "up.mjs": "export default () => {}",
    }
    test = 'import { expect, test } from "vitest";\nimport { one } from "./m.mjs";\n'
    test += 'test("a", () => expect(one()).toBe(1));'
    project.use("vitest4").configure('gates.unit.runner = "vitest"').commit(
        config | {"a.test.mjs": test, "package.json": "{}"}
    )
    result = controls(project.write({"m.mjs": "export const one = () => 1;\n"}), "--change", expect=0)
    assert [fault["outcome"] for fault in result.json["change"]["faults"]] == ["caught"]
    assert (result.run_dir / "logs/faults/1").is_dir()


def test_a_fault_that_breaks_loading_is_in_doubt_and_an_interrupted_one_has_no_outcome(project):
    test = 'import test from "node:test";\nimport "./m.mjs";\ntest("a", () => {});'
    project.configure('gates.unit.runner = "node"\nchange.timeout = 200').commit({"a.test.mjs": test})
    result = controls(project.write({"m.mjs": "if (false) null.x;\n"}), "--change", expect=0)
    fault = by_place(result)[1, "condition"]
    assert (fault["outcome"], fault["detail"][:35]) == ("inconclusive", "a.test.mjs: it failed while loading")

    project.write({"m.mjs": 'if (false) for (console.log("looping"); ; );\n'})
    process = project.start("controls", "--change", "--format", "json", "--run-dir", str(project.base / "run"))
    wait_until(lambda: any("looping" in log.read_text() for log in project.base.glob("run/logs/faults/*/unit.log")))
    process.send_signal(signal.SIGINT)
    record = json.loads(process.communicate()[0])
    assert (process.returncode, [fault["outcome"] for fault in record["change"]["faults"]]) == (130, [None])
