"""The Python expressions that build strings and paths."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from truegreen.syntax.facts import CWD, FILE, GAP
from truegreen.syntax.folding import Step
from truegreen.syntax.python.nodes import arguments, call_of, is_binding, reference
from truegreen.syntax.script import operands, parent_by
from truegreen.syntax.values import Values, folder_above, join_path, literal, unescape

# `f"{__package__}.a"` folds to the relative name ".a".
_MODULE_VARIABLES = {"__file__": FILE, "__package__": "", "__name__": ""}
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sdr]|\{[^{}]*\}")
_PATH_FUNCTION = re.compile(
    r"(?:(?:os\.)?path\.|pathlib\.|os\.|osp\.)?"
    r"(Path|PurePath|join|abspath|realpath|normpath|dirname|fspath)"
)


def _formatted(parts: list[str]) -> str:
    return _PLACEHOLDER.sub(GAP, "".join(parts))


def _with_name(parts: list[str]) -> str:
    path, *name = parts
    return join_path([path, "..", *name])


def _with_suffix(parts: list[str]) -> str:
    path, *suffix = parts
    return join_path([path, "..", GAP + "".join(suffix)])


# Each is given the path, and then the arguments.
_PATH_METHODS: dict[str, Callable[[list[str]], str]] = {
    "absolute": join_path,
    "as_posix": join_path,
    "joinpath": join_path,
    "resolve": join_path,
    "with_name": _with_name,
    "with_suffix": _with_suffix,
}


class PythonValues(Values):
    """Knows f-strings, formatting, `os.path` and `pathlib`."""

    def path_seeds(self) -> Iterator[Node]:
        """The expressions that are certainly paths."""
        for name in self.script.named([b"__file__"]):
            if reference(name) == name:
                yield name
        for name in self.script.named((b"Path", b"join", b"getcwd", b"cwd")):
            call = call_of(reference(name))
            if call and self.step_of(call):
                yield call

    def private_name(self, value: Node) -> str | None:
        """The name that this value is assigned to."""
        if assignment := parent_by(value, "right", "assignment"):
            return self.script.field(assignment, "left")
        return None

    def _is_binding(self, name: Node) -> bool:
        return is_binding(name)

    def _assigned_value(self, name: Node) -> Node | None:
        if assignment := parent_by(name, "left", "assignment"):
            return assignment.child_by_field_name("right")
        return None

    def _find_step(self, node: Node) -> Step[Node] | None:
        match node.type:
            case "string":
                return self._string_step(node)
            case "string_content":
                return literal(unescape(self.script.text(node)))
            case "interpolation" | "parenthesized_expression":
                return Step(operands(node)[:1])
            case "concatenated_string":
                return Step(operands(node))
            case "identifier":
                return self._variable_step(node)
            case "binary_operator":
                return self._operator_step(node)
            case "attribute" if self.script.field(node, "attribute") == "parent":
                return Step(operands(node)[:1], folder_above(1))
            case "subscript":
                return self._parents_step(node)
            case "call":
                return self._call_step(node)
        return None

    def _string_step(self, string: Node) -> Step[Node]:
        parts = string.named_children[1:-1]  # Between the quotes.
        if len(parts) == 1 and parts[0].type == "string_content":
            return literal(unescape(self.script.text(parts[0])))
        return Step(parts)

    def _variable_step(self, identifier: Node) -> Step[Node] | None:
        name = self.script.text(identifier)
        if name in _MODULE_VARIABLES:
            return literal(_MODULE_VARIABLES[name])
        return None

    def _operator_step(self, node: Node) -> Step[Node] | None:
        match self.script.field(node, "operator"):
            case "%":
                return Step(operands(node)[:1], _formatted)
            case "/":
                return Step(operands(node), join_path)
            case "+":
                return Step(operands(node))
        return None

    def _parents_step(self, subscript: Node) -> Step[Node] | None:
        """For `path.parents[2]`."""
        value = subscript.named_children[0]
        index = self.script.field(subscript, "subscript")
        if self.script.field(value, "attribute") == "parents" and re.fullmatch("[0-9]", index):
            return Step(operands(value)[:1], folder_above(int(index) + 1))
        return None

    def _call_step(self, call: Node) -> Step[Node] | None:
        callee = call.named_children[0]
        text = self.script.text(callee)
        if text.endswith(("getcwd", "Path.cwd")):
            return literal(CWD)
        if text == "str":
            return Step(arguments(call)[:1])
        if function := _PATH_FUNCTION.fullmatch(text):
            if function[1] == "dirname":
                return Step(arguments(call), folder_above(1))
            return Step(arguments(call), join_path)

        method = self.script.field(callee, "attribute")
        if method == "format":
            return Step(operands(callee)[:1], _formatted)
        if method in _PATH_METHODS:
            return Step([*operands(callee)[:1], *arguments(call)], _PATH_METHODS[method])
        return None
