"""What the first release (commit f971cf0) left on users' machines must go on working.

That release wrote everything in `first_release/`, and only the paths of the machine were replaced. Never write those
files again with a later one. Each `.txt` is what its own `show` printed.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

FIRST_RELEASE = Path(__file__).with_name("first_release")
REWORDED = {
    "Did any call lack blocks?  no": "Was every call measured?   yes",
}


def has_all_of(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and has_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


@pytest.mark.parametrize("name", ["failed", "coverage"])
def test_its_runs_are_shown_as_it_showed_them(project, name):
    run = shutil.copytree(FIRST_RELEASE / name, project.base / name)
    shown = project.truegreen("show", str(run))
    expected = (FIRST_RELEASE / f"{name}.txt").read_text()
    for old, new in REWORDED.items():
        expected = expected.replace(old, new)
    assert (shown.code, shown.out.replace(str(run), "@RUN@")) == (0, expected)

    written = json.loads((run / "result.json").read_text().replace(f"/first/runs/{name}", str(run)))
    for entry in (*written["gates"], *written["guards"]):
        del entry["log"]  # The logs were not kept.
    del written["last_report"]  # `show` works it out.
    assert written["schema"] == 1
    assert has_all_of(project.truegreen("show", str(run), "--html", "--format", "json").json, written)
    assert (run / "index.html").exists()


def test_its_shards_merge(project):
    shards = [str(shutil.copytree(FIRST_RELEASE / name, project.base / name)) for name in ("shard-1", "shard-2")]
    merged = project.truegreen("merge", *shards, "--format", "json")
    assert (merged.code, merged.files(gate="unit")) == (0, {"a.test.mjs", "b.test.mjs"})
    assert [merged.json[part][0]["status"] for part in ("rules", "guards", "controls")] == ["pass"] * 3
    assert project.truegreen("merge", shards[0]).code == 3


@pytest.fixture
def hooked(project):
    for name in ("pre-commit", "pre-push"):
        script = (FIRST_RELEASE / name).read_text().replace("@PYTHON@", shlex.quote(sys.executable))
        project.write({f".git/hooks/{name}": script.encode()})
    return project.configure('gates.a.run = "grep -q good file"')


def test_its_commit_hook_gates_a_commit(hooked):
    refused = hooked.stage({"file": "bad"}).run("git", "commit", "-m", "Bad")
    assert refused.code == 1 and "FAIL a" in refused.text
    accepted = hooked.stage({"file": "good"}).run("git", "commit", "-m", "Good")
    assert accepted.code == 0 and "PASS" in accepted.text
    assert hooked.git("log", "--format=%s") == "Good"


def test_its_push_hook_gates_a_push_and_can_be_removed(hooked):
    hooked.git("init", "-q", "--bare", "../remote")
    refused = hooked.commit({"file": "bad"}).run("git", "push", "../remote", "main")
    assert refused.code == 1 and "FAIL a" in refused.text
    assert hooked.truegreen("hook", "uninstall").code == 0
    assert not any((hooked.root / ".git/hooks" / name).exists() for name in ("pre-commit", "pre-push"))
