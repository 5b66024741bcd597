"""Which top-level declarations can neither throw nor have an effect, whenever they are evaluated."""

from collections.abc import Callable

from tree_sitter import Node

from truegreen.syntax.javascript.nodes import WRAPPERS, arguments
from truegreen.syntax.script import operands

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_CONSTANTS = ("string", "number", "true", "false", "null")
_CONSTRUCTORS = (b"Map", b"Set", b"WeakMap", b"WeakSet")
_ERRORS = (b"Error", b"TypeError", b"RangeError", b"SyntaxError")
_MEMBER_TYPES = ("method_signature", "abstract_method_signature", "index_signature")


class Inertness:
    def __init__(self, text: Callable[[Node | None], bytes]) -> None:
        self._text = text
        # The answers hold only if the file declares none of these names.
        self.built_ins: set[bytes] = set()
        # The inert constants so far. Reading one cannot fail.
        self.settled: set[bytes] = set()

    def value(self, node: Node | None) -> bool:
        if node is None or node.type in (*_FUNCTIONS, "regex", "undefined") or self._constant(node):
            return True
        parts = operands(node)
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return self._text(node) in self.settled
            case "array" | "object":
                return all(map(self.value, parts))
            case "pair":
                return parts[0].type != "computed_property_name" and self.value(parts[-1])
            case "method_definition":
                return self._plain_member(node)
            case "class" | "class_declaration" | "abstract_class_declaration":
                return all(map(self._class_part, parts))
            case "new_expression":
                return self._is_built_in(
                    node.child_by_field_name("constructor"), _CONSTRUCTORS
                ) and not arguments(node)
            case "call_expression":
                return self._known_call(node)
        return node.type in WRAPPERS and self.value(parts[0])

    def _constant(self, node: Node) -> bool:
        """A primitive that is worked out from literals. A BigInt could make an operator throw."""
        if node.type == "template_string":
            return all(part.type != "template_substitution" for part in operands(node))
        if node.type in ("unary_expression", "binary_expression", "parenthesized_expression"):
            operator = self._text(node.child_by_field_name("operator"))
            return operator not in (b"in", b"instanceof", b"delete") and all(
                self._constant(part) and not self._text(part).endswith(b"n")
                for part in operands(node)
            )
        return node.type in _CONSTANTS

    def _known_call(self, call: Node) -> bool:
        callee, given = call.child_by_field_name("function"), arguments(call)
        if self._is_built_in(callee, (b"Symbol", b"Symbol.for")):
            return all(argument.type == "string" for argument in given)
        is_new = len(given) == 1 and given[0].type in ("object", "array")
        return is_new and self._is_built_in(callee, (b"Object.freeze",)) and self.value(given[0])

    def _is_built_in(self, node: Node | None, names: tuple[bytes, ...]) -> bool:
        name = self._text(node)
        if name in names:
            self.built_ins.add(name.partition(b".")[0])
        return name in names

    def _class_part(self, node: Node) -> bool:
        if node.type == "class_heritage":
            bases = [
                operands(part)[0] if part.type == "extends_clause" else part
                for part in operands(node)
            ]
            return all(
                base.type == "implements_clause" or self._is_built_in(base, _ERRORS)
                for base in bases
            )
        if node.type == "class_body":
            return all(map(self._class_member, operands(node)))
        return node.type != "decorator"

    def _class_member(self, node: Node) -> bool:
        if node.type in ("field_definition", "public_field_definition"):
            is_static = any(child.type == "static" for child in node.children)
            return self._plain_member(node) and (
                not is_static or self.value(node.child_by_field_name("value"))
            )
        return node.type in _MEMBER_TYPES or (
            node.type == "method_definition" and self._plain_member(node)
        )

    def _plain_member(self, node: Node) -> bool:
        return all(
            part.type not in ("computed_property_name", "decorator") for part in node.children
        )
