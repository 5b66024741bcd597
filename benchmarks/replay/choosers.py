"""Who would run which test files after an edit. None of them runs a test."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks.replay.edits import Edit
from benchmarks.replay.subjects import Subject, environment, git, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN

# None stands for every file: the tool stops with an error, which blocks a commit as a failing test does.
Choice = set[str] | None
Chooser = Callable[[Edit], Choice]


class Ours:
    """With `warm`, the unedited package has passed a check. Without, only the graph and `--base` can help."""

    def __init__(self, folder: Path, home: Path, *, warm: bool) -> None:
        self._folder = folder
        self._env = environment(folder) | {"TRUEGREEN_HOME": str(home)}
        self._options = () if warm else ("--base", "HEAD")
        restore(folder)
        self.seconds = {test["file"]: test["seconds"] for test in self._tests("check") or ()} if warm else {}
        assert self.seconds or not warm, "the unedited package does not pass"

    def __call__(self, edit: Edit) -> Choice:
        _stage(self._folder, edit)
        tests = self._tests("plan", *self._options)
        return None if tests is None else {test["file"] for test in tests if test["action"] == "run"}

    def _tests(self, *arguments: str) -> list[dict] | None:
        argv = [TRUEGREEN, *arguments, "--format", "json"]
        done = subprocess.run(argv, cwd=self._folder, env=self._env, capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stdout[-3000:] + done.stderr
        return (
            None if done.returncode else [test for gate in json.loads(done.stdout)["gates"] for test in gate["tests"]]
        )


def peer(subject: Subject) -> dict[str, Chooser]:
    """The usual tool for the subject's runner. node:test has none."""
    if subject.runner == "pytest":
        return {"pytest-testmon": _testmon(working_copy(subject, "testmon", ("pytest-testmon==2.4.2",)))}
    folder = working_copy(subject, "replay")
    if subject.runner == "jest":
        command = ("jest", "--listTests", "--findRelatedTests")
        return {"jest --findRelatedTests": lambda edit: _listed(folder, edit, *command, *edit.files)}
    if subject.runner == "vitest":
        return {"vitest related": lambda edit: _listed(folder, edit, "vitest", "list", "--filesOnly", "--changed")}
    return {}


def _stage(folder: Path, edit: Edit) -> None:
    restore(folder)
    edit.apply(folder)
    git(folder, "add", "--all")


def _listed(folder: Path, edit: Edit, *argv: str) -> Choice:
    _stage(folder, edit)
    done = offline(folder, *argv)
    return None if done.returncode else {line.removeprefix(f"{folder}/") for line in done.stdout.split()}


def _testmon(folder: Path) -> Chooser:
    data, recorded = folder / ".testmondata", folder.with_name(f"{folder.name}.testmondata")
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/exclude").write_text(".testmondata*\n")
    # It selects nothing by itself if the project's config has a `-m`, as click's does.
    command = ("pytest", "-q", "--testmon-forceselect")
    data.unlink(missing_ok=True)
    assert offline(folder, *command).returncode == 0
    shutil.copy(data, recorded)

    def choose(edit: Edit) -> Choice:
        _stage(folder, edit)
        for stale in folder.glob(".testmondata*"):
            stale.unlink()
        shutil.copy(recorded, data)
        done = offline(folder, *command, "--collect-only")
        chosen = {line.partition("::")[0] for line in done.stdout.splitlines() if "::" in line}
        return chosen if done.returncode in (0, 5) else None

    return choose
