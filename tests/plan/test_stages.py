"""`full` and `manual` gates, and what brings them into a check."""

import pytest

TEST = 'import test from "node:test";\n{}\ntest("it", () => {{}});\n'
CONFIG = """
[gates.unit]
runner = "node"
tests = ["unit/*.js"]

[gates.slow]
runner = "node"
tests = ["slow/*.test.js"]
stage = "full"
"""
FILES = {
    "package.json": '{"type": "module"}',
    "src/a.js": "export {};",
    "unit/a.js": TEST.format('import "../src/a.js";'),
    "slow/rig.js": "export {};",
    "slow/notes.txt": "",
    "slow/one.test.js": TEST.format('import "../src/a.js"; import "./rig.js";'),
    "slow/two.test.js": TEST.format(""),
}
BOTH = {"slow/one.test.js", "slow/two.test.js"}


@pytest.mark.parametrize(
    ("triggers", "edit", "chosen"),
    [
        ("", {"src/a.js": "1;"}, None),
        ("", {"package.json": '{"type": "module", "name": "x"}'}, None),
        ("", {"slow/two.test.js": TEST.format("1;")}, {"slow/two.test.js"}),
        ("", {"slow/rig.js": "1;"}, {"slow/one.test.js"}),
        ("", {"slow/rig.js": None}, BOTH),
        ('triggers = ["slow/**"]', {"slow/notes.txt": "none reaches this"}, BOTH),
        ("triggers = []", {"slow/two.test.js": TEST.format("1;")}, None),
        ('triggers = ["src/**"]', {"src/a.js": "1;"}, {"slow/one.test.js"}),
    ],
)
def test_triggers(project, triggers, edit, chosen):
    plan = project.configure(CONFIG + triggers).commit(FILES).write(edit).plan("--base", "HEAD")
    assert plan.json["left_out"] == ([] if chosen else ["slow"])
    assert not chosen or plan.files(gate="slow") == chosen


def test_a_triggered_gate_is_not_taken_to_have_passed_whole(project):
    project.configure(CONFIG).commit(FILES | {"slow/two.test.js": "throw new Error('broken');"})
    project.write({"slow/rig.js": "1;"}).check()
    project.commit().check("--stage", "full", expect=1)


def test_the_verdict_names_what_it_left_out(project):
    project.configure(CONFIG).commit(FILES)
    assert "left to a full run: slow" in project.truegreen("check").out


def test_stages_of_command_gates(project):
    project.configure(
        """
        gates.quick = { run = "true" }
        gates.slow = { run = "true", stage = "full", needs = ["prepare"] }
        gates.prepare = { run = "true", stage = "manual" }
        gates.deploy = { run = "true", stage = "manual" }
        """
    ).commit()

    def gates(*arguments):
        return {gate["name"] for gate in project.plan(*arguments).json["gates"]}

    assert gates() == {"quick"}
    assert gates("--stage", "full") == gates("--all") == {"quick", "slow", "prepare"}
    assert gates("deploy") == {"deploy"}


@pytest.mark.parametrize(
    "table",
    [
        'gates.slow = { run = "grep -q good src/a.js", stage = "full", triggers = ["src/**"] }',
        'gates.build = { run = "grep -q good src/a.js && echo > out", outputs = ["out"], stage = "manual" }\n'
        'coverage = { sources = ["src/**"], artifacts = [{ path = "a.user.js", build = "build", built = "out" }] }',
    ],
    ids=["trigger", "artifact"],
)
def test_a_gate_that_is_left_out_on_the_users_word_is_not_left_out_later(project, table):
    project.configure(f'gates.lint.run = "true"\n{table}').commit({"src/a.js": "good;"}).truegreen("check")
    project.commit({"src/a.js": "bad;"}).check("--keep-going", expect=1)
    assert [gate["name"] for gate in project.check("--base", "HEAD").json["gates"]] == ["lint"]
    project.check(expect=1)
