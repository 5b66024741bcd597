"""Finds how a project itself starts pytest, so that a gate can start it the same way."""

import re
import shlex
from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct

from truegreen.project.detection.commands import (
    CHANGES_FOLDER,
    WORKFLOWS,
    commands_in,
    script_places,
    without_users_arguments,
)

AS_MODULE = ("python3", "-m", "pytest")
AS_PROGRAM = ("pytest",)

_DOCUMENTS = r"(?i:(README|CONTRIBUTING)(\.(md|rst|txt))?)"

_CALL = re.compile(
    r"(?:\w+=\S*\s+|(?:exec|env|time|xvfb-run)\s+)*"
    r"(?:(?:uv|poetry|pdm|pipenv|hatch|pixi|rye) run\s+(?:\S+\s+)*?)?"
    r"(?P<module>\S*(?i:python|coverage)\S*\s+(?:\S+\s+)*?-m\s+)?"
    r"(?<!--with )(?:\S*[/})])?py\.?test(?:\s+(?P<args>[^\s=<>~!@:].*))?"
)
_WORKING_FOLDER = r"(\.|\$[({]?(PWD|pwd|CURDIR)[)}]?|\{tox\w+\}|\$\{\{ *github.workspace *\}\})"
_FOLDER_ON_PATH = re.compile(
    rf"""PYTHONPATH["']?\s*[=:]\s*["']?(\S+:)?{_WORKING_FOLDER}/?(["':\s]|$)"""
)
_COVERAGE_RUN = re.compile(r"coverage\S*\s+run\s(.*)-m\s+$")
_COVERAGE_STEP = re.compile(
    r"(?:\S+ )*?\S*(coverage (?:combine|report|html|xml|json|lcov)(?: [^\s$`{}<>]+)*).*"
)
# An option of pytest-cov, with its value.
_COV_OPTION = re.compile(
    r"(?<!\S)--cov(?:=\S+|-(?:branch|append|reset)|(?:-[a-z-]+)?(?:=\S*|\s+[^-\s]\S*)?)(?!\S)"
)
# These only shape a report, or spread the work. The first kind may have its value as the next word.
_INCIDENTAL_WITH_VALUE = (
    r"--(tb|color|durations|basetemp|junit-?xml|cov-report|html|maxfail|numprocesses|dist)|-[nr]"
)
_INCIDENTAL = rf"({_INCIDENTAL_WITH_VALUE}).*|-[vqsxl]+|--(verbose|quiet|showlocals|exitfirst)"


class Files(Protocol):
    """A project's files, whether in a tree or checked out."""

    def files_in(self, folder: str, pattern: str) -> list[str]:
        """The folder's own files whose whole name matches a regex."""

    def text(self, paths: list[str]) -> str:
        """The contents of these files, joined."""


class Call(Struct, frozen=True):
    """One command, in a project's files, that starts pytest."""

    # The working folder is on `sys.path`, as under `python -m pytest`.
    sees_folder: bool
    # None if they cannot be told, or are only an example.
    args: tuple[str, ...] | None
    # Those of pytest-cov are kept apart, since they bear on the verdict only with a threshold.
    cov_args: tuple[str, ...] = ()
    # The options of `coverage run`, if that starts it.
    coverage_run: tuple[str, ...] | None = None
    # The steps of coverage.py that stand in the same file.
    coverage_steps: tuple[str, ...] = ()

    @property
    def command(self) -> tuple[str, ...]:
        """What starts pytest with the same `sys.path`."""
        if self.sees_folder:
            return AS_MODULE
        return AS_PROGRAM


def pytest_calls(files: Files, folder: str) -> list[Call]:
    """What the project in this folder runs. Only if nothing does, what its documents say to."""
    calls = _scripted_calls(files, folder) + _workflow_calls(files, folder)
    if calls:
        return calls
    return _documented_calls(files, folder)


def command_of(calls: list[Call]) -> tuple[str, ...] | None:
    """Where a project starts it both ways, its tests must pass without their folder on the path."""
    if not calls:
        return None
    if all(call.sees_folder for call in calls):
        return AS_MODULE
    return AS_PROGRAM


def start_command(files: Files, folder: str) -> tuple[str, ...]:
    """The way in which the project starts pytest, or else the one that asks least of it."""
    # `-m` puts the current folder on `sys.path`, which projects without an install depend on.
    return command_of(pytest_calls(files, folder)) or AS_MODULE


def args_of(calls: list[Call]) -> tuple[str, ...]:
    """The arguments that all calls agree on. With none, pytest runs all that its config names."""
    distinct = {call.args for call in calls}
    if len(distinct) != 1:
        return ()
    return distinct.pop() or ()


def _scripted_calls(files: Files, folder: str) -> list[Call]:
    calls: list[Call] = []
    for place, pattern in script_places(folder).items():
        for path in files.files_in(place, pattern):
            calls.extend(_calls_in(path, files.text([path])))
    return calls


def _workflow_calls(files: Files, folder: str) -> list[Call]:
    """CI's arguments are taken only for the root, since they may be meant for another project."""
    calls: list[Call] = []
    for place, pattern in WORKFLOWS.items():
        for path in files.files_in(place, pattern):
            text = files.text([path])
            if not folder:
                calls.extend(_calls_in(path, text))
            elif folder in text:
                calls += [Call(call.sees_folder, args=None) for call in _calls_in(path, text)]
    return calls


def _documented_calls(files: Files, folder: str) -> list[Call]:
    calls = []
    for path in files.files_in(folder, _DOCUMENTS):
        for call in _calls_in(path, files.text([path])):
            if not _is_prose(call):
                calls.append(Call(call.sees_folder, args=None))
    return calls


def _is_prose(call: Call) -> bool:
    """Whether it is a sentence that only starts with the word."""
    if call.args is None or len(call.args) < 2:
        return False
    return call.args[0].isalpha() and call.args[1].isalpha()


def _calls_in(path: str, text: str) -> Iterator[Call]:
    commands = [command for command in commands_in(path, text) if " install " not in command]
    coverage_steps = _coverage_steps(commands)
    for command in commands:
        found = _CALL.fullmatch(command)
        if not found:
            continue
        launcher = found["module"] or ""
        arguments = without_users_arguments(found["args"] or "")
        args = None
        if not CHANGES_FOLDER.search(text):
            args = _relevant_words(_COV_OPTION.sub("", arguments))
        yield Call(
            sees_folder=bool(launcher or _FOLDER_ON_PATH.search(text)),
            args=args,
            cov_args=_relevant_words(" ".join(_COV_OPTION.findall(arguments))) or (),
            coverage_run=_coverage_run_options(launcher),
            coverage_steps=coverage_steps,
        )


def _coverage_steps(commands: list[str]) -> tuple[str, ...]:
    steps = []
    for command in commands:
        if step := _COVERAGE_STEP.fullmatch(command):
            steps.append(step[1])
    return tuple(dict.fromkeys(steps))


def _coverage_run_options(launcher: str) -> tuple[str, ...] | None:
    if found := _COVERAGE_RUN.search(launcher):
        return _relevant_words(found[1]) or ()
    return None


def _relevant_words(text: str) -> tuple[str, ...] | None:
    """The words that bear on the verdict. None if only a shell could tell them."""
    try:
        words = shlex.split(text)
    except ValueError:
        return None
    kept = []
    previous = ""
    for word in words:
        is_value = re.fullmatch(_INCIDENTAL_WITH_VALUE, previous)
        if not is_value and not re.fullmatch(_INCIDENTAL, word):
            kept.append(word)
        previous = word
    if any(re.search(r"[$`{}<>*]", word) for word in kept):
        return None
    return tuple(kept)
