"""nox's sessions, as far as the text of `noxfile.py` tells their commands."""

import ast
import shlex
import warnings
from collections.abc import Iterator

from truegreen.project.detection.layout import Layout
from truegreen.project.detection.sources.tasks import Task

# Stands for a word that only running the file could tell. No line with it is taken as a gate.
_UNKNOWN = "${...}"

_Constants = dict[str, ast.expr]


def nox_tasks(layout: Layout, folder: str) -> Iterator[Task]:
    """A task for each session. Those that a bare `nox` runs are required."""
    text = layout.text_of_files(folder, r"noxfile\.py")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError):
        yield Task("", "nox", ["noxfile.py"], is_required=True)
        return
    constants = _assignments(module.body)
    for function in module.body:
        if isinstance(function, ast.FunctionDef):
            yield from _session(function, constants | _assignments(function.body))


def _assignments(statements: list[ast.stmt]) -> _Constants:
    assigned = [one for one in statements if isinstance(one, ast.Assign)]
    return {ast.unparse(one.targets[0]): one.value for one in assigned}


def _session(function: ast.FunctionDef, constants: _Constants) -> Iterator[Task]:
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    if "session" not in decorators:
        return
    is_required = "default=False" not in decorators
    if defaults := constants.get("nox.options.sessions"):
        is_required = function.name in _words(defaults, constants)
    lines = []
    for call in ast.walk(function):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("session.run"):
            words = [word for argument in call.args for word in _words(argument, constants)]
            lines.append(shlex.join(words))
    yield Task(function.name, f"nox -s {function.name}", lines, is_required)


def _words(node: ast.expr, constants: _Constants) -> list[str]:
    """The words that an argument makes when the user adds none."""
    match node:
        case ast.Constant(value=str(word)):
            return [word]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item, constants)]
        case ast.Starred(value=inner):
            return _words(inner, constants)
        case ast.Attribute(attr="posargs"):
            return []
        case ast.BoolOp(op=ast.Or(), values=[ast.Attribute(attr="posargs"), default]):
            return _words(default, constants)
        case ast.Name(id=name) if name in constants:
            others = {other: value for other, value in constants.items() if other != name}
            return _words(constants[name], others)
    return [_UNKNOWN]
