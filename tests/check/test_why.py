"""`why` says what `plan` would do."""

import pytest

from tests.plan.reuse.projects import SMALL, node_test
from truegreen.check import what_if
from truegreen.model import explanation
from truegreen.model.plan import Reason, Why
from truegreen.plan.reuse.edits import edit_between
from truegreen.report.plan import explanation_lines
from truegreen.syntax.dialects import dialect_of
from truegreen.syntax.languages import language_of

GATES = """
    gates.unit.runner = "node"
    gates.lint = { run = "cat math.js", inputs = ["*.js"] }
    gates.slow = { run = "true", stage = "full", triggers = ["*.js"] }
"""
OPAQUE = node_test('import { execFileSync } from "node:child_process";', 'execFileSync("git", ["ls-files"]);')


def choices(gates):
    return {gate["name"]: (gate["action"], [test["action"] for test in gate["tests"]]) for gate in gates}


def why(project, path):
    answer = project.truegreen("why", path, "--format", "json").json
    return answer, choices(gate["on_change"] for gate in answer["gates"] if not gate["left_out"])


def test_it_agrees_with_the_plan_of_an_edit_and_of_a_deletion(project):
    project.write(SMALL | {"git.test.js": OPAQUE}).configure(GATES).commit().check()
    lines = project.truegreen("why", "README.md").out.splitlines()
    assert lines[0] == "unit: after an edit to README.md, a check runs 1 of 3 tests"
    assert lines[1].startswith("  git.test.js: may depend on README.md")
    assert "lint: an edit to README.md runs nothing" in lines
    assert lines[-1].startswith("slow (left out of a commit check): ")

    _, foretold = why(project, "math.js")
    assert project.git("status", "--porcelain") == ""
    project.write({"math.js": SMALL["math.js"] + "console.log(1);\n"})
    assert foretold == choices(project.plan().json["gates"]) and "slow" in foretold

    answer, foretold = why(project.write({"math.js": None}), "math.js")
    assert answer["deleted"] and foretold == choices(project.plan().json["gates"])
    assert {"add.test.js", "sub.test.js"} <= {test["file"] for test in answer["gates"][0]["tests"]}


def test_a_symlink_and_a_submodule_can_be_asked_about(project):
    library = project.beside("library")
    project.git("init", "-q", str(library.root))
    library.commit({"a.txt": ""})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "library")
    (project.root / "link").symlink_to("a.js")
    project.configure('gates.a = { each = ["*.js"], run = ["true", "{file}"] }').commit({"a.js": ""}).check()
    for path in ("link", "library"):
        assert why(project, path)[1] == {"a": ("run", ["run"])}


def test_equal_chains_are_folded():
    def reached(file, *through):
        return explanation.TestExplanation(file, "", [Reason(Why.REACHES, "a.js", ("a.js", *through, file))])

    tests = [*(reached(f"{number}.js", "index.js") for number in range(7)), reached("own.js")]
    answer = explanation.Explanation(tree="t", path="a.js", gates=[explanation.GateExplanation("unit", tests=tests)])
    assert explanation_lines(answer) == [
        "unit: by the graph alone, a.js reaches 8 tests",
        "  0.js, 1.js, 2.js, 3.js, 4.js and 2 more: a.js -> index.js -> each of them",
        "  own.js: a.js -> own.js",
    ]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.js", b"export const a = 1 // no newline"),
        ("a.ts", b"export type A = 1"),
        ("a.tsx", b"export const a = () => <b />"),
        ("a.vue", b"<script setup>const a = 1</script>"),
        ("a.py", b"def a():\n    return 1"),
    ],
)
def test_the_supposed_edit_reaches_every_test_that_loads_the_module(path, content):
    fingerprint = language_of(path).fingerprint
    edited = content + what_if._ENDINGS[dialect_of(path)]
    assert edit_between(fingerprint(content), fingerprint(edited)).top_changed
