"""After a failure, names the variables that the user's own test command has and the gate did not. Never a value."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from truegreen.check.subject import Subject
from truegreen.config.gates import TestGate
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.layout import Layout
from truegreen.runners.detection.variables import script_variables
from truegreen.runners.registry import RUNNERS
from truegreen.syntax.dialects import is_module

_NAME = re.compile(r"\b[A-Z][A-Z0-9_]{2,}\b")
_LOOKUP = re.compile(
    r"""(?:\benv|\benviron|getenv)\b[\w.(\[?'"]{0,8}?\b[A-Z]\w+|\{[^{}]{1,500}\}\s*=\s*[\w.]*\benv\b"""
)
_NEVER_MISSED = re.compile(r"CI|HOME|LANG|PATH|PWD|SHELL|TERM|TMPDIR|USER|(GIT|TRUEGREEN)_.*")
# Much code asks for these, and does well without.
_OF_THE_DESKTOP = re.compile(
    r"(TERM|XDG|SSH|LC|VSCODE|GITHUB|RUNNER)_.*|.*(COLOR|_PROXY|EDITOR|PAGER).*|BROWSER|COLUMNS|DISPLAY|LESS|LINES"
    r"|LOGNAME|VISUAL|VIRTUAL_ENV"
)
_SOURCE_PATH = re.compile(r"(?<![\w@+./-])[\w@+./-]{1,400}\.(?:py|[cm]?[jt]sx?)\b")
# A runner is in every stack.
_RUNNERS_PACKAGES = "|".join(name for runner in RUNNERS.values() for name in runner.stack_packages)
_LIBRARY = re.compile(rf"(?!.*/@?_?({_RUNNERS_PACKAGES})).*\b(node_modules|site-packages)/")
_MOST_FRAMES = 40
_MOST_BYTES = 2**20


def variable_hints(
    subject: Subject, text: str, printed: str, tests: Sequence[str]
) -> Iterator[Diagnostic]:
    """Any name in `text` counts, and any that is looked up in what `tests` import or in a stack in `printed`."""
    gate, session = subject.gate, subject.session
    given = {*subject.toolset.variables, *subject.toolset.switches}
    scripted = (
        script_variables(Layout(session.tree), gate.folder, gate.runner)
        if isinstance(gate, TestGate)
        else {}
    )
    missed = {
        name
        for name in (*scripted, *os.environ)
        if name not in given and not _NEVER_MISSED.fullmatch(name)
    }
    if lacking := [name for name in scripted if name in missed]:
        line = (
            "set_env = { "
            + ", ".join(f'{name} = "..."' for name in (*gate.set_env, *lacking))
            + " }"
        )
        message = f"this test script sets {', '.join(lacking)}, which the gate did not get"
        hint = f"If the gate needs that, put {line} under [gates.{subject.name}], with the script's values."
        yield Diagnostic("variable-withheld", message, hint, scripted[lacking[0]].script)
    here = missed.difference(lacking)
    code = "\n".join(
        content.decode(errors="replace") for content in _sources(subject, printed, tests)
    )
    asked = (
        name
        for name in _NAME.findall(" ".join(_LOOKUP.findall(code)))
        if not _OF_THE_DESKTOP.fullmatch(name)
    )
    if names := [name for name in dict.fromkeys([*_NAME.findall(text), *asked]) if name in here]:
        line = f"env = {json.dumps([*session.policy.sandbox.env, *names])}"
        message = f"your environment has {', '.join(names)}, which the gate did not get"
        yield Diagnostic(
            "variable-withheld", message, f"If the gate needs that, put {line} under [sandbox]."
        )


def _sources(subject: Subject, printed: str, tests: Sequence[str]) -> Iterator[bytes]:
    session, folder = subject.session, subject.gate.folder
    tree = session.tree
    named = dict.fromkeys(_SOURCE_PATH.findall(printed))
    inside = f"{subject.workspace.root}/"
    paths = [
        os.path.normpath(os.path.join(inside, folder, path)).removeprefix(inside) for path in named
    ]
    for path in islice(filter(_LIBRARY.match, paths), _MOST_FRAMES):
        if os.path.isfile(file := subject.toolset.source / path) and os.access(file, os.R_OK):
            with file.open("rb") as library:
                yield library.read(_MOST_BYTES)
    for project in subject.recall.suite.projects if subject.recall else ():
        if own := [test for test in tests if test in project.tests]:
            with session.lock:
                graph = session.graphs(tree).build(
                    [*own, *project.setup], project=project, cwd=folder, named=False
                )
            paths += graph.edges
    wanted = {
        path
        for path in paths
        if is_module(path) and tree.find(path) and path not in tree.submodules
    }
    yield from (content for _, content in tree.read_files(sorted(wanted)))
