"""The Python expressions that build strings and paths."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE, GAP
from truegreen.syntax.python.nodes import arguments, call_of, reference
from truegreen.syntax.script import operands, parent_by, parent_kind
from truegreen.syntax.values import Step, Values, above, join, literal, unescape

# `f"{__package__}.a"` folds to the relative name ".a".
_NAMES = {"__file__": FILE, "__package__": "", "__name__": ""}
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sdr]|\{[^{}]*\}")
_PATH_FUNCTION = re.compile(
    r"(?:(?:os\.)?path\.|pathlib\.|os\.|osp\.)?(Path|PurePath|join|abspath|realpath|normpath|dirname|fspath)"
)
_METHODS: dict[str, Callable[[list[str]], str]] = {
    **dict.fromkeys(("resolve", "absolute", "as_posix", "joinpath"), join),
    "with_name": lambda parts: join([parts[0], "..", *parts[1:]]),
    "with_suffix": lambda parts: join([parts[0], "..", GAP + "".join(parts[1:])]),
}

# The parents that bind a name, and the field that holds it. None stands for any child.
_BINDINGS: dict[str, str | None] = {
    **dict.fromkeys(("parameters", "lambda_parameters", "typed_parameter", "as_pattern_target")),
    **dict.fromkeys(
        ("pattern_list", "tuple_pattern", "list_pattern", "dotted_name", "aliased_import")
    ),
    **dict.fromkeys(
        ("list_splat_pattern", "dictionary_splat_pattern", "splat_pattern", "as_pattern")
    ),
    **dict.fromkeys(
        ("assignment", "augmented_assignment", "for_statement", "for_in_clause"), "left"
    ),
    **dict.fromkeys(("default_parameter", "typed_default_parameter", "named_expression"), "name"),
    **dict.fromkeys(("function_definition", "class_definition"), "name"),
}


def is_binding(name: Node) -> bool:
    kind = parent_kind(name)
    return kind in _BINDINGS and (
        (field := _BINDINGS[kind]) is None or bool(parent_by(name, field, kind))
    )


class PythonValues(Values):
    def path_seeds(self) -> Iterator[Node]:
        """The expressions that are certainly paths."""
        yield from (name for name in self.script.named([b"__file__"]) if reference(name) == name)
        for name in self.script.named((b"Path", b"join", b"getcwd", b"cwd")):
            if (call := call_of(reference(name))) and self._step_of(call):
                yield call

    def private_name(self, value: Node) -> str | None:
        assignment = parent_by(value, "right", "assignment")
        return self.script.field(assignment, "left") if assignment else None

    def _step(self, node: Node) -> Step | None:
        kind = node.type
        if kind == "string":
            return self._string_step(node)
        if kind == "string_content":
            return literal(unescape(self.script.text(node)))
        if kind in ("interpolation", "parenthesized_expression"):
            return Step(operands(node)[:1])
        if kind == "concatenated_string":
            return Step(operands(node))
        if kind == "identifier" and (name := self.script.text(node)) in _NAMES:
            return literal(_NAMES[name])
        if kind == "binary_operator":
            return self._operator_step(node)
        if kind == "attribute" and self.script.field(node, "attribute") == "parent":
            return Step(operands(node)[:1], above(1))
        if kind == "subscript":
            return self._parents_step(node)
        return self._call_step(node) if kind == "call" else None

    def _string_step(self, string: Node) -> Step:
        parts = string.named_children[1:-1]
        if len(parts) == 1 and parts[0].type == "string_content":
            return literal(unescape(self.script.text(parts[0])))
        return Step(parts)

    def _operator_step(self, node: Node) -> Step | None:
        operator = self.script.field(node, "operator")
        if operator == "%":
            return Step(operands(node)[:1], _formatted)
        return (
            Step(operands(node), join if operator == "/" else "".join)
            if operator in ("/", "+")
            else None
        )

    def _parents_step(self, subscript: Node) -> Step | None:
        value, index = subscript.named_children[0], self.script.field(subscript, "subscript")
        if self.script.field(value, "attribute") == "parents" and re.fullmatch("[0-9]", index):
            return Step(operands(value)[:1], above(int(index) + 1))
        return None

    def _call_step(self, call: Node) -> Step | None:
        callee, given = call.named_children[0], arguments(call)
        text, method = self.script.text(callee), self.script.field(callee, "attribute")
        if text.endswith(("getcwd", "Path.cwd")):
            return literal(CWD)
        if text == "str":
            return Step(given[:1])
        if function := _PATH_FUNCTION.fullmatch(text):
            return Step(given, above(1) if function[1] == "dirname" else join)
        if method == "format":
            return Step(operands(callee)[:1], _formatted)
        return (
            Step([*operands(callee)[:1], *given], _METHODS[method]) if method in _METHODS else None
        )

    def _binds(self, name: Node) -> bool:
        return is_binding(name)

    def _assigned(self, name: Node) -> Node | None:
        assignment = parent_by(name, "left", "assignment")
        return assignment.child_by_field_name("right") if assignment else None


def _formatted(parts: list[str]) -> str:
    return _PLACEHOLDER.sub(GAP, "".join(parts))
