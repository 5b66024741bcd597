"""Which top-level declarations can neither throw nor have an effect, whenever they are evaluated.

Only the shapes that are listed here are inert. Any other code belongs to the module's top level,
where a change reaches every test that loads the module.
"""

from collections.abc import Callable

from tree_sitter import Node

from truegreen.syntax.javascript.nodes import WRAPPERS, arguments
from truegreen.syntax.script import has_child, operands

_ALWAYS_INERT = (
    "arrow_function",
    "function_expression",
    "generator_function",
    "regex",
    "undefined",
)
_LITERALS = ("string", "number", "true", "false", "null")
_OPERATIONS = ("unary_expression", "binary_expression", "parenthesized_expression")
_OPERATORS_THAT_MAY_THROW = (b"in", b"instanceof", b"delete")
_COLLECTIONS = (b"Map", b"Set", b"WeakMap", b"WeakSet")
_ERRORS = (b"Error", b"TypeError", b"RangeError", b"SyntaxError")
_MEMBER_TYPES = ("method_signature", "abstract_method_signature", "index_signature")


class Inertness:
    """Judges the declarations of one module, in the order in which they stand."""

    def __init__(self, text: Callable[[Node | None], bytes]) -> None:
        self._text = text
        # The built-ins that answers relied on. They hold only if the file declares none of these.
        self.built_ins: set[bytes] = set()
        # The inert constants so far. Reading one cannot fail.
        self.constants: set[bytes] = set()

    def is_inert(self, node: Node | None) -> bool:
        """Whether evaluating an expression or a class only makes a value. None is inert too."""
        if node is None or node.type in _ALWAYS_INERT or self._is_primitive(node):
            return True
        parts = operands(node)
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return self._text(node) in self.constants
            case "array" | "object":
                return all(map(self.is_inert, parts))
            case "pair":
                return parts[0].type != "computed_property_name" and self.is_inert(parts[-1])
            case "method_definition":
                return _is_plain_member(node)
            case "class" | "class_declaration" | "abstract_class_declaration":
                return all(map(self._is_inert_class_part, parts))
            case "new_expression":
                constructor = node.child_by_field_name("constructor")
                return self._is_built_in(constructor, _COLLECTIONS) and not arguments(node)
            case "call_expression":
                return self._is_inert_call(node)
        return node.type in WRAPPERS and self.is_inert(parts[0])

    def _is_primitive(self, node: Node) -> bool:
        """Whether this is a primitive that is worked out from literals alone."""
        if node.type == "template_string":
            return not has_child(node, "template_substitution")
        if node.type not in _OPERATIONS:
            return node.type in _LITERALS
        if self._text(node.child_by_field_name("operator")) in _OPERATORS_THAT_MAY_THROW:
            return False
        return all(self._is_safe_operand(part) for part in operands(node))

    def _is_safe_operand(self, node: Node) -> bool:
        """A BigInt could make an operator throw."""
        return self._is_primitive(node) and not self._text(node).endswith(b"n")

    def _is_inert_call(self, call: Node) -> bool:
        callee = call.child_by_field_name("function")
        given = arguments(call)
        if self._is_built_in(callee, (b"Symbol", b"Symbol.for")):
            return all(argument.type == "string" for argument in given)
        # To freeze an object that something else holds would be an effect.
        if len(given) != 1 or given[0].type not in ("object", "array"):
            return False
        return self._is_built_in(callee, (b"Object.freeze",)) and self.is_inert(given[0])

    def _is_built_in(self, node: Node | None, names: tuple[bytes, ...]) -> bool:
        name = self._text(node)
        if name not in names:
            return False
        self.built_ins.add(name.partition(b".")[0])
        return True

    def _is_inert_class_part(self, node: Node) -> bool:
        if node.type == "class_heritage":
            return all(map(self._is_inert_heritage, operands(node)))
        if node.type == "class_body":
            return all(map(self._is_inert_member, operands(node)))
        return node.type != "decorator"

    def _is_inert_heritage(self, clause: Node) -> bool:
        """TypeScript's grammar wraps a base class in a clause, and JavaScript's does not."""
        if clause.type == "implements_clause":
            return True
        base = clause
        if clause.type == "extends_clause":
            base = operands(clause)[0]
        return self._is_built_in(base, _ERRORS)

    def _is_inert_member(self, node: Node) -> bool:
        if node.type == "method_definition":
            return _is_plain_member(node)
        if node.type not in ("field_definition", "public_field_definition"):
            return node.type in _MEMBER_TYPES
        if not _is_plain_member(node):
            return False
        # Only a static field is evaluated with its class.
        return not has_child(node, "static") or self.is_inert(node.child_by_field_name("value"))


def _is_plain_member(node: Node) -> bool:
    return all(part.type not in ("computed_property_name", "decorator") for part in node.children)
