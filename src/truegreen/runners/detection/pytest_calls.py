"""How a project itself starts pytest."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from truegreen.model.paths import child
from truegreen.project.detection.commands import commands_in

AS_MODULE = ("python3", "-m", "pytest")
AS_PROGRAM = ("pytest",)

_TASK_FILES = (
    r"tox\.(ini|toml)|setup\.cfg|pyproject\.toml|hatch\.toml|pixi\.toml|\.?mise\.toml|Pipfile|package\.json"
    r"|noxfile\.py|(GNUm|[Mm])akefile|\.?[Jj]ustfile|Taskfile\.ya?ml"
)
_SCRIPTS = r"(run[_-]?)?(tests?|checks?|ci)(\.(ba)?sh)?"
_SCRIPT_FOLDERS = ("scripts", "script", "bin")
_WORKFLOWS = {
    ".github/workflows": r".*\.ya?ml",
    ".circleci": r"config\.yml",
    "": r"(\.gitlab-ci|\.travis|azure-pipelines)\.yml",
}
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
_CHANGES_FOLDER = re.compile(r"\bcd \S|working-directory|change_?dir|\.chdir\(")
_COVERAGE_RUN = re.compile(r"coverage\S*\s+run\s(.*)-m\s+$")
_COVERAGE_STEP = re.compile(
    r"(?:\S+ )*?\S*(coverage (?:combine|report|html|xml|json|lcov)(?: [^\s$`{}<>]+)*).*"
)
# An option of pytest-cov, with its value.
_COV_OPTION = re.compile(
    r"(?<!\S)--cov(?:=\S+|-(?:branch|append|reset)|(?:-[a-z-]+)?(?:=\S*|\s+[^-\s]\S*)?)(?!\S)"
)
# These only shape a report, or spread the work. The first kind may have its value in the next word.
_INCIDENTAL_WITH_VALUE = (
    r"--(tb|color|durations|basetemp|junit-?xml|cov-report|html|maxfail|numprocesses|dist)|-[nr]"
)
_INCIDENTAL = rf"({_INCIDENTAL_WITH_VALUE}).*|-[vqsxl]+|--(verbose|quiet|showlocals|exitfirst)"
# Where the user's own arguments go, with what stands there if they give none.
_PASSED_ON = re.compile(r"""\{(?:pos)?args(?::([^{}]*))?\}|\[\]|"?\$\{?[@*]\}?"?|\$\(\w*ARGS\)""")


class Files(Protocol):
    def files_in(self, folder: str, pattern: str) -> list[str]:
        """The folder's own files whose whole name matches a regex."""

    def text(self, paths: list[str]) -> str: ...


class Call(NamedTuple):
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


def pytest_calls(files: Files, folder: str) -> list[Call]:
    """What the project in this folder runs. Only if nothing does, what its documents say to."""
    paths = files.files_in(folder, f"{_TASK_FILES}|{_SCRIPTS}")
    paths += (
        path for name in _SCRIPT_FOLDERS for path in files.files_in(child(folder, name), _SCRIPTS)
    )
    calls = [call for path in paths for call in _calls_in(path, files.text([path]))]
    for path in (
        path for place, pattern in _WORKFLOWS.items() for path in files.files_in(place, pattern)
    ):
        text = files.text([path])
        if not folder:
            calls += _calls_in(path, text)
        elif folder in text:
            calls += (Call(call.sees_folder, None) for call in _calls_in(path, text))
    if calls:
        return calls
    documented = (
        call
        for path in files.files_in(folder, _DOCUMENTS)
        for call in _calls_in(path, files.text([path]))
    )
    return [Call(call.sees_folder, None) for call in documented if not _is_prose(call)]


def command_of(calls: list[Call]) -> tuple[str, ...] | None:
    """Where a project does both, its tests must pass without their working folder on `sys.path`."""
    if not calls:
        return None
    return AS_MODULE if all(call.sees_folder for call in calls) else AS_PROGRAM


def args_of(calls: list[Call]) -> tuple[str, ...]:
    """Of several, nothing tells which is meant, and with none pytest runs all that its config names."""
    distinct = {call.args for call in calls}
    if len(distinct) != 1:
        return ()
    return distinct.pop() or ()


def _calls_in(path: str, text: str) -> Iterator[Call]:
    commands = [command for command in commands_in(path, text) if " install " not in command]
    steps = dict.fromkeys(
        step[1] for command in commands if (step := _COVERAGE_STEP.fullmatch(command))
    )
    for call in filter(None, map(_CALL.fullmatch, commands)):
        module = call["module"] or ""
        words = _PASSED_ON.sub(lambda found: found[1] or "", call["args"] or "")
        coverage_run = _COVERAGE_RUN.search(module)
        yield Call(
            sees_folder=bool(module or _FOLDER_ON_PATH.search(text)),
            args=None if _CHANGES_FOLDER.search(text) else _args(_COV_OPTION.sub("", words)),
            cov_args=_args(" ".join(_COV_OPTION.findall(words))) or (),
            coverage_run=(_args(coverage_run[1]) or ()) if coverage_run else None,
            coverage_steps=tuple(steps),
        )


def _args(text: str) -> tuple[str, ...] | None:
    """The words that bear on the verdict."""
    try:
        words = shlex.split(text)
    except ValueError:
        return None
    kept = tuple(
        word
        for before, word in zip(["", *words], words, strict=False)
        if not re.fullmatch(_INCIDENTAL, word) and not re.fullmatch(_INCIDENTAL_WITH_VALUE, before)
    )
    needs_shell = any(re.search(r"[$`{}<>*]", word) for word in kept)
    return None if needs_shell else kept


def _is_prose(call: Call) -> bool:
    """As in a sentence that starts with the word."""
    return (
        call.args is not None
        and len(call.args) > 1
        and all(word.isalpha() for word in call.args[:2])
    )
