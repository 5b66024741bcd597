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
# One of click's test files uses a module that only other files import.
ISOLATED = '[gates.pytest]\nrunner = "pytest"\nisolate = true\nargs = ["-p", "click._termui_impl"]\n'


class Ours:
    """`by_graph` is for a home in which nothing is checked: only the graph and `--base` can help there."""

    def __init__(self, folder: Path, home: Path, *, by_graph: bool, config: str = "") -> None:
        self._folder, self._config = folder, config
        self._env = environment(folder) | {"TRUEGREEN_HOME": str(home)}
        self._options = ("--base", "HEAD") if by_graph else ()
        self._seconds: dict[str, float] = {}

    def check(self) -> dict[str, float]:
        """Check the package as it is committed, and return what each passing test took when it last ran."""
        restore(self._folder)
        _, tests = self._tests("check", "--keep-going")
        self._seconds |= {test["file"]: test["seconds"] for test in tests if test["action"] == "run"}
        return {test["file"]: self._seconds[test["file"]] for test in tests if test["status"] in ("pass", None)}

    def reasons(self, edit: Edit) -> dict[str, str] | None:
        """The kind of reason for each test that would run."""
        _stage(self._folder, edit)
        status, tests = self._tests("plan", *self._options)
        return (
            None if status else {test["file"]: test["reasons"][0]["kind"] for test in tests if test["action"] == "run"}
        )

    def __call__(self, edit: Edit) -> Choice:
        reasons = self.reasons(edit)
        return None if reasons is None else set(reasons)

    def _tests(self, *arguments: str) -> tuple[int, list[dict]]:
        if self._config:
            (self._folder / "truegreen.toml").write_text(self._config)
        argv = [TRUEGREEN, *arguments, "--format", "json"]
        done = subprocess.run(argv, cwd=self._folder, env=self._env, capture_output=True, text=True)
        assert done.returncode in (0, 1, 3), done.stderr
        return done.returncode, [test for gate in json.loads(done.stdout)["gates"] for test in gate["tests"]]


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
