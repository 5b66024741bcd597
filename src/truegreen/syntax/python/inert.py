"""Which declarations of Python are inert.

Evaluating one binds its name and does nothing else, or else it fails whoever loads the module.
"""

from tree_sitter import Node

from truegreen.syntax.python.nodes import is_literal, undecorated
from truegreen.syntax.python.top_names import TopNames, plain_assignment
from truegreen.syntax.script import Script, operands

_CLASS_DECORATORS = ("dataclasses.dataclass", "functools.total_ordering", "typing.final")
_METHOD_DECORATORS = (
    "abc.abstractmethod",
    "builtins.classmethod",
    "builtins.property",
    "builtins.staticmethod",
    "functools.cached_property",
)
_STANDARD_BASES = ("abc.ABC", "typing.NamedTuple", "typing.Protocol", "typing.TypedDict")
# These call a class's methods while they make its members.
_ENUMS = ("enum.Enum", "enum.Flag", "enum.IntEnum", "enum.IntFlag", "enum.StrEnum")
_FIELDS = ("dataclasses.field", "enum.auto")
# Python calls these for the sake of other classes.
_HOOKS = ("__init_subclass__", "__subclasshook__")


class Inertness:
    """Judges the statements of the top level in turn."""

    def __init__(self, script: Script, names: TopNames) -> None:
        self._script = script
        self._names = names
        # The inert classes so far that do nothing when they get a subclass.
        self._bases: set[str] = set()

    def declared_by(self, statement: Node) -> str | None:
        """The name that the statement binds, if it is inert."""
        definition = undecorated(statement)
        if statement.type == "function_definition" and self._is_inert_function(statement):
            return self._script.field(statement, "name")
        if definition.type == "class_definition" and self._is_inert_class(statement):
            name = self._script.field(definition, "name")
            if not self._is_enum(definition):
                self._bases.add(name)
            return name
        assignment = plain_assignment(statement)
        if assignment is None or not self._has_plain_annotation(assignment):
            return None
        value = assignment.child_by_field_name("right")
        if value is None or not is_literal(value):
            return None
        return self._script.field(assignment, "left")

    def _has_plain_annotation(self, owner: Node, field: str = "type") -> bool:
        return self._names.is_plain_annotation(owner.child_by_field_name(field))

    def _is_inert_function(self, function: Node) -> bool:
        for parameter in operands(function.child_by_field_name("parameters")):
            default = parameter.child_by_field_name("value")
            if default and not is_literal(default) and not self._names.is_steady(default):
                return False
            if not self._has_plain_annotation(parameter):
                return False
        return self._has_plain_annotation(function, "return_type")

    def _is_inert_class(self, statement: Node) -> bool:
        definition = undecorated(statement)
        if not all(self._is_one_of(_CLASS_DECORATORS, given) for given in _decorators(statement)):
            return False
        if not all(map(self._is_plain_base, bases_of(definition))):
            return False
        members = operands(definition.child_by_field_name("body"))
        methods = [item for item in members if undecorated(item).type == "function_definition"]
        if methods and self._is_enum(definition):
            return False
        if self._is_enum(definition) and not all(map(self._names.origin, bases_of(definition))):
            return False  # It may inherit methods.
        others = [member for member in members if member not in methods]
        return self._are_inert_methods(methods) and all(map(self._is_inert_attribute, others))

    def _is_enum(self, definition: Node) -> bool:
        return any(self._names.origin(base) in _ENUMS for base in bases_of(definition))

    def _is_plain_base(self, base: Node) -> bool:
        origin = self._names.origin(base)
        if origin in (*_STANDARD_BASES, *_ENUMS):
            return True
        if origin.startswith("builtins."):
            return origin != "builtins.type"
        return self._names.is_steady(base) and self._script.text(base) in self._bases

    def _are_inert_methods(self, methods: list[Node]) -> bool:
        # The decorators that the properties so far offer.
        accessors: set[str] = set()
        for method in methods:
            function = undecorated(method)
            name = self._script.field(function, "name")
            if name in _HOOKS or not self._is_inert_function(function):
                return False
            for decorator in _decorators(method):
                origin = self._names.origin(decorator)
                if origin == "builtins.property":
                    accessors |= {f"{name}.setter", f"{name}.deleter"}
                if (
                    origin not in _METHOD_DECORATORS
                    and self._script.text(decorator) not in accessors
                ):
                    return False
        return True

    def _is_inert_attribute(self, statement: Node) -> bool:
        """Any other value may be a descriptor, which is told of its class."""
        assignment = plain_assignment(statement)
        if assignment is None:
            is_bare = statement.type in ("expression_statement", "pass_statement")
            return is_bare and all(map(is_literal, operands(statement)))
        if not self._has_plain_annotation(assignment):
            return False
        value = assignment.child_by_field_name("right")
        return value is None or is_literal(value) or self._is_one_of(_FIELDS, value)

    def _is_one_of(self, origins: tuple[str, ...], node: Node) -> bool:
        """Whether it is one of these, or a call of one with plain options."""
        if node.type != "call":
            return self._names.origin(node) in origins
        options = operands(node.child_by_field_name("arguments"))
        is_known = self._names.origin(node.child_by_field_name("function")) in origins
        return is_known and all(map(self._is_plain_option, options))

    def _is_plain_option(self, option: Node) -> bool:
        value = option.child_by_field_name("value")
        if option.type != "keyword_argument" or value is None:
            return False
        if self._script.field(option, "name") == "default_factory":
            return self._names.is_steady(value)
        return is_literal(value)


def bases_of(definition: Node) -> list[Node]:
    """All that stands between the brackets after a class's name."""
    return operands(definition.child_by_field_name("superclasses"))


def _decorators(statement: Node) -> list[Node]:
    return [operands(part)[0] for part in operands(statement) if part.type == "decorator"]
