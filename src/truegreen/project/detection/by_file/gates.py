"""The gate for one check."""

import posixpath
import re
from collections.abc import Sequence

from truegreen.config.children import MANY_FILES
from truegreen.config.gates import GateTable
from truegreen.project.detection import flake8
from truegreen.project.detection.by_file import eslint, javascript, python
from truegreen.project.detection.by_file.scope import Command, Scope, Tool
from truegreen.project.detection.checkers import Check
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.operands import matching_globs, names_folder, operand_globs
from truegreen.project.detection.scripts import NeedsShell

_TOOLS = {
    "eslint": eslint.ESLINT,
    "prettier": javascript.PRETTIER,
    "biome check": javascript.BIOME,
    "biome ci": javascript.BIOME,
    "biome lint": javascript.BIOME,
    "biome format": javascript.BIOME_FORMAT,
    "oxlint": javascript.OXLINT,
    "ruff check": python.RUFF_CHECK,
    "ruff format": python.RUFF_FORMAT,
    "black": python.BLACK,
}


def check_gate(layout: Layout, folder: str, check: Check) -> GateTable:
    """It goes by file if it can, and else runs the project's command in its checking form."""
    try:
        return _by_file(layout, folder, check)
    except NeedsShell:
        arguments = check.arguments
        if check.checker.program == "flake8":
            arguments = flake8.with_exclusions(layout, folder, arguments)
        fixing = check.fixing(arguments)
        return GateTable(
            run=check.checking(arguments).command,
            fix=fixing and fixing.command,
            set_env=check.step.env,
            dir=gate_dir(folder),
        )


def staged_gate(
    layout: Layout, folder: str, check: Check, globs: Sequence[str]
) -> GateTable | None:
    """The gate for a hook, which adds the names of the files that `globs` match to its command.

    None if they match none.
    """
    each = matching_globs(globs, list(layout.below(folder)))
    if each is None:
        return None
    try:
        command, scope = _read(layout, folder, check, [MANY_FILES])
        options = _options(_TOOLS[check.checker.program], command, scope)
        self_contained = scope.self_contained
    except NeedsShell:
        options = check.arguments
        self_contained = False
    return _each_gate(folder, check, each, options, self_contained=self_contained)


def _by_file(layout: Layout, folder: str, check: Check) -> GateTable:
    """Raises `NeedsShell` if only the whole command will do."""
    if check.step.patterns:  # What a shell makes of them differs from one to the next.
        raise NeedsShell
    command, scope = _read(layout, folder, check, [])
    named = [operand for operand in command.operands if not operand.startswith("!")]
    globs = list(operand_globs(layout, folder, named or ["."], [scope.in_folder]) or ())
    later = [operand for operand in named if _may_become_folder(layout, folder, operand)]
    globs += operand_globs(layout, folder, [f"{one}/{scope.in_folder}" for one in later], []) or ()
    negated = [operand[1:] for operand in command.operands if operand.startswith("!")]
    globs += [f"!{glob}" for glob in operand_globs(layout, folder, negated, ["**"]) or ()]
    each = matching_globs([*globs, *scope.exclusions], list(layout.below("")))
    if each is None:
        raise NeedsShell
    options = _options(_TOOLS[check.checker.program], command, scope)
    return _each_gate(folder, check, each, options, self_contained=scope.self_contained)


def _may_become_folder(layout: Layout, folder: str, operand: str) -> bool:
    """Whether it is a plain path at which the tree has nothing yet."""
    path = posixpath.normpath(posixpath.join(folder, operand))
    is_there = layout.is_file(path) or names_folder(layout, folder, operand)
    return not is_there and not re.search(r"[*?\[{(]", operand)


def _read(layout: Layout, folder: str, check: Check, added: list[str]) -> tuple[Command, Scope]:
    tool = _TOOLS.get(check.checker.program)
    if tool is None:
        raise NeedsShell
    options, operands = _split(tool, check.arguments)
    if added and operands:
        raise NeedsShell
    command = Command(layout, folder, options, operands + added)
    scope = tool.scope(command)
    if scope is None:
        raise NeedsShell
    return command, scope


def _split(tool: Tool, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The options, each with its value, and the operands. Raises `NeedsShell` for one unknown."""
    options = []
    operands = []
    rest = iter(arguments)
    for word in rest:
        name, has_value, _ = word.partition("=")
        if not word.startswith("-"):
            operands.append(word)
        elif re.fullmatch(tool.valued, name) and not has_value:
            options.append(f"{name}={next(rest, '')}")
        elif re.fullmatch(f"{tool.valued}|{tool.switches}", name):
            options.append(word)
        else:
            raise NeedsShell
    return options, operands


def _options(tool: Tool, command: Command, scope: Scope) -> list[str]:
    words = list(scope.options)
    for option in command.options:
        if option in scope.options or re.fullmatch(tool.dropped, option):
            continue
        if option.startswith("--"):
            words.append(option)
        else:
            words += option.split("=", 1)
    return words


def _each_gate(
    folder: str, check: Check, each: tuple[str, ...], options: list[str], *, self_contained: bool
) -> GateTable:
    arguments = [*options, MANY_FILES]
    fixing = check.fixing(arguments)
    return GateTable(
        each=each,
        run=tuple(check.checking(arguments).words),
        fix=fixing and tuple(fixing.words),
        self_contained=self_contained,
        set_env=check.step.env,
        dir=gate_dir(folder),
    )
