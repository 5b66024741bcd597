"""Test files that affect each other meet in some shard, as they do under the project's own command."""

import pytest

from tests.features.shards.machines import merge, ran, save_plan, shard

NODE = 'gates.unit = { runner = "node", args = ["--test-concurrency=1"] }'
TEST = 'const fs = require("fs");\nrequire("node:test")("it", () => { %s });\n'
WANTS_NONE = TEST % 'if (fs.existsSync("built.txt")) throw new Error("it is there");'
PRIVATE = TEST % 'fs.writeFileSync(fs.mkdtempSync(require("os").tmpdir() + "/own-") + "/file", "");'


def in_two_shards(project, name, *, expect):
    """The machines have no ledger. Only `merge` leaves something for the next plan."""
    plan = save_plan(project, "--all")
    parts = []
    for number, code in enumerate(expect, 1):
        home = str(project.base / f"{name}-{number}")
        options = ("--plan", plan, "--shard", f"{number}/2", "--keep-going")
        parts.append(shard(project, f"{name}/{number}", *options, expect=code, TRUEGREEN_HOME=home))
    joined = project.truegreen("merge", "--format", "json", str(project.base / "runs" / name))
    assert joined.code == max(expect), joined.text
    return parts


@pytest.mark.parametrize(
    "writes", ['fs.writeFileSync("built.txt", "");', 'require("child_process").execSync("true && touch built.txt");']
)
def test_a_shard_that_finds_a_writer_runs_the_files_of_the_others(project, writes):
    project.configure(NODE).commit({"a.test.js": TEST % writes, "b.test.js": WANTS_NONE})
    first, _ = in_two_shards(project, "runs", expect=(1, 0))
    assert [(test["status"], test["guest"]) for test in first.gate()["tests"]] == [("pass", False), ("fail", True)]
    assert first.reason("b.test.js") == {"kind": "follows", "path": "a.test.js", "chain": [], "detail": None}


def test_a_known_writer_runs_in_every_shard_and_the_rest_stay_divided(project):
    files = {"a.test.js": TEST % 'fs.writeFileSync("built.txt", "");', "b.test.js": PRIVATE, "c.test.js": PRIVATE}
    project.configure(NODE).commit(files)
    in_two_shards(project, "unknown", expect=(0, 0))
    project.commit(dict.fromkeys(["b.test.js", "c.test.js"], TEST % 'fs.readFileSync("built.txt");'))
    parts = in_two_shards(project, "known", expect=(0, 0))
    assert {frozenset(ran(part, "unit")) for part in parts} == {
        frozenset({"a.test.js", "b.test.js"}),
        frozenset({"a.test.js", "c.test.js"}),
    }
    assert "item-missing" in merge(project, "known/2", expect=3).ids


def test_pytest_is_divided_once_it_is_known_which_files_leave_state(project):
    test = "import state\ndef test_it():\n    %s\n"
    files = {f"test_{name}.py": test % "assert not state.ITEMS" for name in "ab"}
    project.use("pytest").configure('gates.unit.runner = "pytest"').commit({**files, "state.py": "ITEMS = []\n"})
    assert ran(shard(project, "unknown", "--plan", save_plan(project), "--shard", "1/2"), "unit") == set(files)
    plan = save_plan(project.commit({"test_a.py": test % "state.ITEMS.append(1)"}), "--all")
    options = ("check", "--plan", plan, "--run-dir")
    parts = [project.truegreen(*options, f"{project.base}/runs/leak/{n}", "--shard", f"{n}/2") for n in (1, 2)]
    assert sorted(part.code for part in parts) == [0, 1] and all("running 1 of 2" in part.text for part in parts)
    assert [test["status"] for test in merge(project, "leak", expect=1).gate()["tests"]] == ["pass", "fail"]
