"""The run directory, `show` and `gc`."""

import json
import os
import shlex
import shutil

import pytest

LEAVES = 'gates.a.run = "echo logged; touch $TMPDIR/t $TRUEGREEN_ARTIFACTS/shot.png; grep -q good file"'


def test_a_pass_keeps_logs_and_json(project):
    project.configure(LEAVES).commit({"file": "good"}).check()
    result = project.write({"file": "good again"}).check()
    assert set(os.listdir(result.run_dir)) == {"result.json", "selection.json", "timings.jsonl", "logs"}
    assert json.loads((result.run_dir / "result.json").read_text()) == result.json
    selection = json.loads((result.run_dir / "selection.json").read_text())
    assert (selection["base"], selection["changes"]) == (project.git("rev-parse", "HEAD"), {"file": "M"})
    assert selection["gates"][0]["reasons"][0]["path"] == "file"
    assert selection["tree"] == project.stage().git("write-tree")
    assert (result.run_dir / "logs/a.log").read_text() == "logged\n"


def test_a_failure_keeps_its_tree_temp_and_artifacts_and_can_be_reproduced(each_engine):
    result = each_engine.configure(LEAVES).commit({"file": "good"}).write({"file": "bad"}).check(expect=1)
    assert (result.run_dir / "tree/file").read_text() == "bad"
    assert (result.run_dir / "tmp/a/t").exists()
    assert (result.run_dir / "artifacts/a/shot.png").exists()
    each_engine.write({"file": "good"})
    assert each_engine.truegreen(*shlex.split(result.gate()["reproduce"])[1:]).code == 1


def test_show_replays_what_was_printed(project):
    assert project.truegreen("show").code == 2
    failed = project.configure(LEAVES).truegreen("check")
    run_dir = failed.out.split()[-1]
    passed = project.write({"file": "good"}).truegreen("check")
    assert len(passed.out.splitlines()) == 1
    assert project.truegreen("show").out == passed.out
    assert (
        project.truegreen("show", run_dir).out == project.truegreen("show", os.path.basename(run_dir)).out == failed.out
    )


def test_a_chosen_run_directory_is_reused_but_the_users_folder_is_never_emptied(project):
    chosen = project.configure('gates.a.run = "false"').base / "evidence"
    for _ in range(2):
        assert project.check("--run-dir", str(chosen), expect=1).run_dir == chosen
    project.write({"../mine/logs/precious": "1"})
    assert project.check("--run-dir", str(project.base / "mine"), expect=2).ids == {"run-dir-in-use"}
    assert (project.base / "mine/logs/precious").exists()


def test_old_runs_are_pruned(project):
    first = project.configure('gates.a.run = "true"').check().run_dir
    for number in range(30):
        shutil.copytree(first, first.with_name(f"old-{number}"))
    last = project.check().run_dir
    assert len(list(last.parent.glob("*/result.json"))) == 20
    assert last.exists()


def test_a_slow_check_warns(project):
    result = project.configure('budget = 0.01\ngates.a.run = "sleep 0.1"').truegreen("check")
    assert result.code == 0
    assert "over its budget" in result.out.splitlines()[1]


def test_gc_keeps_what_is_in_use_and_all_does_not(project):
    project.configure('gates.a.run = "true"').check()
    assert project.truegreen("gc").code == 0
    assert project.plan().gate()["action"] == "reuse"
    project.truegreen("gc", "--all")
    assert not list(project.base.glob("state/cache/slots/*/tree"))
    assert project.check().gate()["action"] == "run"


@pytest.mark.parametrize("pattern", ["state/*/*.sqlite", "state/cache/slots/*/records/*", "state/cache/stores/*/[cH]*"])
def test_damaged_state_costs_a_rerun_and_no_wrong_verdict(project, pattern):
    project.configure(LEAVES).write({"file": "good", "a.js": ""}).check()
    damaged = list(project.base.glob(pattern))
    assert damaged
    for path in damaged:
        path.write_bytes(b"\xff garbage " * 200)
    project.check()
    project.write({"file": "bad"}).check(expect=1)
