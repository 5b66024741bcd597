"""After a failure, names the variables that the user has and the gate did not. Never a value."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from truegreen.config.gates import TestGate
from truegreen.execute.workspace import Workspace
from truegreen.model.suite import Project
from truegreen.model.verdict import Diagnostic
from truegreen.project.detection.layout import Layout
from truegreen.runners.detection.variables import script_variables
from truegreen.runners.registry import RUNNERS
from truegreen.syntax.dialects import is_module

_NAME = r"\b[A-Z][A-Z0-9_]{2,}\b"
# `process.env.NAME`, `os.environ["NAME"]` and their like, or `{ NAME } = process.env`.
_LOOKUP = (
    r"""(?:\benv|\benviron|getenv)\b[\w.(\[?'"]{0,8}?\b[A-Z]\w+"""
    r"|\{[^{}]{1,500}\}\s*=\s*[\w.]*\benv\b"
)
_NEVER_MISSED = r"CI|HOME|LANG|PATH|PWD|SHELL|TERM|TMPDIR|USER|(GIT|TRUEGREEN)_.*"
# Much code asks for these, and does well without.
_OF_THE_DESKTOP = (
    r"(TERM|XDG|SSH|LC|VSCODE|GITHUB|RUNNER)_.*|.*(COLOR|_PROXY|EDITOR|PAGER).*"
    r"|BROWSER|COLUMNS|DISPLAY|LESS|LINES|LOGNAME|VISUAL|VIRTUAL_ENV"
)
_SOURCE_PATH = r"(?<![\w@+./-])[\w@+./-]{1,400}\.(?:py|[cm]?[jt]sx?)\b"
_MOST_FRAMES = 40
_MOST_BYTES = 2**20


class Clues(Struct, frozen=True, kw_only=True):
    """The text in which a failed gate may have named what it lacked."""

    # The end of its log, and the messages of its failures.
    printed: str
    # The failed tests, and the scripts that its command names.
    sources: Sequence[str]
    # What it printed, its command, and the text of those sources.
    text: str


def variable_hints(workspace: Workspace, clues: Clues, code: str) -> Iterator[Diagnostic]:
    """Hints on what the project's test script sets, and on what the user's environment has."""
    gate = workspace.gate
    scripted = {}
    if isinstance(gate.config, TestGate):
        scripted = script_variables(Layout(workspace.tree), gate.config.folder, gate.config.runner)
    from_script = [name for name in scripted if _was_withheld(workspace, name)]
    if from_script:
        yield _script_hint(workspace, from_script, scripted[from_script[0]].script)
    from_user = []
    for name in _mentioned_names(clues, code):
        if name in os.environ and name not in from_script and _was_withheld(workspace, name):
            from_user.append(name)
    if from_user:
        names = json.dumps([*gate.context.policy.sandbox.env, *from_user])
        message = f"your environment has {', '.join(from_user)}, which the gate did not get"
        hint = f"If the gate needs that, put env = {names} under [sandbox]."
        yield Diagnostic("variable-withheld", message, hint)


def _script_hint(workspace: Workspace, names: Sequence[str], script: str) -> Diagnostic:
    gate = workspace.gate
    pairs = ", ".join(f'{name} = "..."' for name in (*gate.config.set_env, *names))
    message = f"this test script sets {', '.join(names)}, which the gate did not get"
    hint = (
        f"If the gate needs that, put set_env = {{ {pairs} }} under [gates.{gate.name}], "
        "with the script's values."
    )
    return Diagnostic("variable-withheld", message, hint, script)


def _was_withheld(workspace: Workspace, name: str) -> bool:
    if name in workspace.toolset.variables or name in workspace.toolset.switches:
        return False
    return not re.fullmatch(_NEVER_MISSED, name)


def _mentioned_names(clues: Clues, code: str) -> list[str]:
    """Any name in the clues, and any that the code behind the failure looks up."""
    names = re.findall(_NAME, clues.text)
    for name in re.findall(_NAME, " ".join(re.findall(_LOOKUP, code))):
        if not re.fullmatch(_OF_THE_DESKTOP, name):
            names.append(name)
    return list(dict.fromkeys(names))


def code_behind(workspace: Workspace, clues: Clues, projects: Sequence[Project]) -> str:
    """The text of the files in the printed stacks, and of all that the failed tests import."""
    tree = workspace.tree
    in_stacks = stack_paths(workspace, clues.printed)
    contents = _library_contents(workspace, in_stacks)
    paths = {*in_stacks, *_imported_by(workspace, clues.sources, projects)}
    modules = [path for path in sorted(paths) if is_module(path) and tree.find(path)]
    for _, content in tree.read_files(path for path in modules if path not in tree.submodules):
        contents.append(content)
    return "\n".join(content.decode(errors="replace") for content in contents)


def stack_paths(workspace: Workspace, printed: str) -> list[str]:
    """The source files that a log names, as paths in the tree where they lie in it."""
    root = f"{workspace.sandbox.root}/"
    paths = []
    for written in dict.fromkeys(re.findall(_SOURCE_PATH, printed)):
        absolute = os.path.normpath(os.path.join(root, workspace.gate.config.folder, written))
        paths.append(absolute.removeprefix(root))
    return paths


def _library_contents(workspace: Workspace, paths: Sequence[str]) -> list[bytes]:
    """The installed files among these. A runner is in every stack, so its own do not count."""
    runners: list[str] = []
    for runner in RUNNERS.values():
        runners.extend(runner.stack_packages)
    library = re.compile(rf"(?!.*/@?_?({'|'.join(runners)})).*\b(node_modules|site-packages)/")
    contents = []
    for path in list(filter(library.match, paths))[:_MOST_FRAMES]:
        file = workspace.toolset.source / path
        if os.path.isfile(file) and os.access(file, os.R_OK):
            with file.open("rb") as opened:
                contents.append(opened.read(_MOST_BYTES))
    return contents


def _imported_by(
    workspace: Workspace, tests: Sequence[str], projects: Sequence[Project]
) -> Iterator[str]:
    gate = workspace.gate
    for project in projects:
        own = [test for test in tests if test in project.tests]
        if not own:
            continue
        with gate.context.machine.graph_builder(workspace.tree) as builder:
            entries = [*own, *project.setup]
            graph = builder.build(entries, project=project, cwd=gate.config.folder, named=False)
        yield from graph.edges
