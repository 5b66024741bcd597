"""Finds how a project starts unittest or Django's runner, and the gate that does the same."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.project.detection.commands import (
    CHANGES_FOLDER,
    WORKFLOWS,
    commands_in,
    script_places,
    without_users_arguments,
)
from truegreen.project.detection.layout import Layout, gate_dir, is_within, leaving_out
from truegreen.project.detection.python_variables import fixed_values, python_variables
from truegreen.runners.unittest import UNITTEST

_RUN_TESTS = r"run_?tests\.py"
STARTS_UNITTEST = rf"-m unittest|(?:-m django|django-admin|manage\.py) test|{_RUN_TESTS}"

_CALL = re.compile(
    r"(?:\w+=\S*\s+|(?:exec|env|time)\s+)*"
    r"(?:(?:uv|poetry|pdm|pipenv|hatch|pixi|rye) run\s+(?:\S+\s+)*?)?"
    r"(?:\S*(?i:python|coverage)\S*\s+(?P<options>(?:\S+\s+)*?))?"
    rf"(?:\./|\{{toxinidir\}}/)?(?P<start>(?:\w+/)*(?:{STARTS_UNITTEST}))(?:\s+(?P<args>.*))?"
)
# The options of Python itself that can fail a test.
_STRICTNESS = re.compile(r"(?<!\S)(?:-W\s*[\w:.]+|-X\s*dev|-bb)(?!\S)")
# These only shape a report, or spread the work.
_INCIDENTAL = re.compile(
    r"(?<!\S)(?:(?:-v|--verbosity|--durations|--parallel)[= ]?(?:\d+|auto)"
    r"|-[vqbfc]+|--(?:verbose|quiet|buffer|failfast|catch|locals|timing|parallel))(?!\S)"
)
_USES_UNITTEST = re.compile(r"^\s*(import|from) unittest\b", re.M)
# unittest would pass over such tests.
_NEEDS_PYTEST = re.compile(r"^(async )?def test|^class Test\w*(\((object)?\))?:|\bpytest\b", re.M)


class _Call(Struct, frozen=True):
    """One way to start the runner."""

    # What follows the interpreter, up to the runner's own arguments.
    start: tuple[str, ...]
    # None if they cannot be told.
    args: tuple[str, ...] | None = ()
    # The interpreter's own.
    options: tuple[str, ...] = ()


_PLAIN = _Call(("-m", "unittest"))


def unittest_gate(
    layout: Layout, folder: str, tests: list[str], projects: list[str]
) -> GateTable | None:
    """The gate for a project with these test files. None unless it is seen to use unittest."""
    manager = layout.files_in(folder, r"manage\.py")
    if manager and "django" not in layout.text(manager).lower():
        return GateTable(run="python3 manage.py test", dir=gate_dir(folder))
    calls = list(_calls(layout, folder))
    call = _agreed(calls) or _by_script(layout, folder, calls) or _by_layout(layout, folder, tests)
    if call is None:
        return None
    command: tuple[str, ...] | None = ("python3", *call.options, *call.start)
    if command == UNITTEST.plain_command:
        command = None
    return GateTable(
        runner=UNITTEST.name,
        command=command,
        args=call.args or (),
        dir=gate_dir(folder),
        tests=leaving_out(folder, projects),
        set_env=fixed_values(python_variables(layout, folder, STARTS_UNITTEST)),
    )


def _agreed(calls: list[_Call]) -> _Call | None:
    if len(set(calls)) == 1 and calls[0].args is not None:
        return calls[0]
    return None


def _by_script(layout: Layout, folder: str, calls: list[_Call]) -> _Call | None:
    """With no arguments, a project's own script runs all of its tests."""
    scripts = {call.start for call in calls if call.start[0].endswith(".py")}
    if len(scripts) == 1:
        return _Call(scripts.pop())
    for path in layout.files_in(folder, _RUN_TESTS):
        if re.search(r"\b(django|unittest)\b", layout.text([path])):
            return _Call((basename(path),))
    if layout.files_in(folder, r"manage\.py"):
        return _Call(("manage.py", "test"))
    return None


def _by_layout(layout: Layout, folder: str, tests: list[str]) -> _Call | None:
    """Discovery, if the tests are written for it and it finds them all from one folder."""
    if not tests or not all(basename(path).startswith("test") for path in tests):
        return None
    if any(basename(path) == "conftest.py" for path in layout.below(folder)):
        return None
    text = layout.text(tests)
    if _NEEDS_PYTEST.search(text) or not _USES_UNITTEST.search(text):
        return None
    tops = {_top_of(layout, folder, path) for path in tests}
    if tops == {folder}:
        return _PLAIN
    if len(tops) > 1:
        return None
    return _Call(_PLAIN.start, ("discover", "-s", posixpath.relpath(tops.pop(), folder or ".")))


def _top_of(layout: Layout, folder: str, test: str) -> str:
    """The nearest folder above a test that is no package. Discovery does not enter one."""
    for above in ancestors(parent(test)):
        if is_within(above, folder) and not layout.files_in(above, r"__init__\.py"):
            return above
    return folder


def _calls(layout: Layout, folder: str) -> Iterator[_Call]:
    """CI's calls count only for the root, since they may be meant for another project."""
    places = list(script_places(folder).items())
    if not folder:
        places.extend(WORKFLOWS.items())
    for place, pattern in places:
        for path in layout.files_in(place, pattern):
            text = layout.text([path])
            for command in commands_in(path, text):
                found = _CALL.fullmatch(command)
                if found and _can_start(layout, folder, found["start"]):
                    yield _call(found, changes_folder=bool(CHANGES_FOLDER.search(text)))


def _can_start(layout: Layout, folder: str, start: str) -> bool:
    script = start.split()[0]
    if not script.endswith(".py"):
        return True
    path = child(folder, script)
    if not layout.files_in(parent(path), re.escape(basename(path))):
        return False
    return bool(re.search(r"\b(django|unittest)\b", layout.text([path])))


def _call(found: re.Match[str], *, changes_folder: bool) -> _Call:
    start = tuple(found["start"].replace("django-admin", "-m django").split())
    options = tuple(" ".join(_STRICTNESS.findall(found["options"] or "")).split())
    if changes_folder:
        return _Call(start, None, options)
    arguments = _INCIDENTAL.sub("", without_users_arguments(found["args"] or ""))
    return _Call(start, _words(arguments), options)


def _words(arguments: str) -> tuple[str, ...] | None:
    """None if only a shell could tell them."""
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*\"""", "", arguments)
    if re.search(r"[$`{}<>*]", unquoted):
        return None
    try:
        return tuple(shlex.split(arguments))
    except ValueError:
        return None
