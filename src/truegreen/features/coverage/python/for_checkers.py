"""Finds the code of a Python module that is there for type checkers, and that no test can run."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeGuard

from truegreen.features.coverage.python.left_out import LeftOut

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LIBRARIES = {"typing": "typing", "typing_extensions": "typing", "abc": "abc"}
_TYPE_CHECKING = "typing.TYPE_CHECKING"
# What a name means that is bound to anything else.
_UNKNOWN = "?"


def code_for_checkers(nodes: Sequence[ast.AST]) -> LeftOut:
    """What stands under `if TYPE_CHECKING`, and the bodies of overloads and of mere declarations.

    `nodes` are all those of a module. A name counts only if the module binds it to nothing else.
    """
    names = _Names(nodes)
    found = LeftOut()
    for node in nodes:
        if isinstance(node, ast.If):
            _add_dead_arm(found, node, names)
        elif isinstance(node, _Function) and _is_only_declared(node, names):
            _add_body(found, node)
        elif isinstance(node, ast.ClassDef) and "typing.Protocol" in map(names.meaning, node.bases):
            for member in node.body:
                if isinstance(member, _Function) and _is_placeholder(member.body):
                    _add_body(found, member)
    return found


class _Names:
    """Says which of a module's names stand for something of `typing` or `abc`."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self._meanings: dict[str, set[str]] = defaultdict(set)
        flags: set[ast.AST] = set()
        for node in nodes:  # A statement comes before its parts.
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._add_import(node)
            elif flag := _own_flag_in(node):
                flags.add(flag)
            elif node in flags:
                self._meanings["TYPE_CHECKING"].add(_TYPE_CHECKING)
            elif name := _name_bound_by(node):
                self._meanings[name].add(_UNKNOWN)

    def _add_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            meaning = _LIBRARIES.get(alias.name, _UNKNOWN)
            if isinstance(node, ast.ImportFrom):
                library = _LIBRARIES.get("." * node.level + (node.module or ""), _UNKNOWN)
                meaning = f"{library}.{alias.name}"
            self._meanings[alias.asname or alias.name].add(meaning)

    def meaning(self, node: ast.expr) -> str:
        """Such as `typing.Protocol` for `t.Protocol[T]`."""
        if isinstance(node, ast.Subscript):
            return self.meaning(node.value)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return f"{self.meaning(node.value)}.{node.attr}"
        if isinstance(node, ast.Name) and len(self._meanings[node.id]) == 1:
            return min(self._meanings[node.id])
        return _UNKNOWN


def _own_flag_in(node: ast.AST) -> ast.AST | None:
    """The name in `TYPE_CHECKING = False`, by which a module avoids importing `typing`."""
    match node:
        case ast.Assign([ast.Name("TYPE_CHECKING") as name], ast.Constant(False)):
            return name
    return None


def _name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, _Function | ast.ClassDef):
        return node.name
    return None


def _add_dead_arm(found: LeftOut, node: ast.If, names: _Names) -> None:
    end_of_body = _last_line(node.body[-1])
    test = node.test
    if names.meaning(test) == _TYPE_CHECKING:
        found.lines.update(range(node.lineno + 1, end_of_body + 1))
        found.choices.add(node.lineno)
    elif _is_negation(test) and names.meaning(test.operand) == _TYPE_CHECKING:
        found.lines.update(range(end_of_body + 1, _last_line(node) + 1))
        found.choices.add(node.lineno)


def _is_negation(test: ast.expr) -> TypeGuard[ast.UnaryOp]:
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)


def _is_only_declared(node: _Function, names: _Names) -> bool:
    decorators = set(map(names.meaning, node.decorator_list))
    if "typing.overload" in decorators:
        return True
    return "abc.abstractmethod" in decorators and _is_placeholder(node.body)


def _is_placeholder(body: Iterable[ast.stmt]) -> bool:
    """Whether it has only docstrings, `...`, `pass` and `raise NotImplementedError`."""
    for statement in body:
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
                if name != "NotImplementedError":
                    return False
            case _:
                return False
    return True


def _add_body(found: LeftOut, node: _Function) -> None:
    found.functions.add(node.lineno)
    found.lines.update(range(node.lineno + 1, _last_line(node) + 1))


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno
