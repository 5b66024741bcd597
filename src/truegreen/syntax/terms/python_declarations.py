"""Python's variables, functions, classes and imports, as terms."""

import re

from tree_sitter import Node

from truegreen.syntax.script import Script, has_child, parent_kind
from truegreen.syntax.terms.lowering import Lowering, children_of_type, lowers, nothing, returning
from truegreen.syntax.terms.term import (
    ASYNC,
    DECORATED,
    DECORATING,
    EAGER_DEFAULTS,
    GETTER,
    IMPORTING,
    STAR_EXPORT,
    THIS,
    Kind,
    Term,
    member,
)

_UNPACKING_TARGETS = (
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "tuple",
    "list",
    "expression_list",
)
_WRAPPED_TARGETS = (
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "as_pattern_target",
    "parenthesized_expression",
)
# These call a method only where its callers do.
_PLAIN_DECORATORS = frozenset({"@staticmethod", "@classmethod"})


class PythonDeclarations(Lowering):
    """The part of `Python` that lowers what binds a name."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        # The names that the function being lowered declares `global` or `nonlocal`.
        self._outer_names: set[str] = set()

    # Variables

    def bind(self, target: Node | None, value: Term, kind: Kind = Kind.VAR) -> Term:
        """Give a value to a target. A local name is declared as `kind`, and others are assigned."""
        if target is None:
            return value
        name = self.script.text(target)
        if target.type == "identifier" and name not in self._outer_names:
            return self.term(kind, target, value, text=name)
        if target.type in _WRAPPED_TARGETS:
            return self.bind(self.first_child(target), value, kind)
        if target.type in _UNPACKING_TARGETS:
            return self.term(Kind.SEQUENCE, target, *self._unpack(target, value, kind))
        return self.term(Kind.ASSIGN, target, self.lower(target), value)

    def _unpack(self, target: Node, value: Term, kind: Kind) -> list[Term]:
        """The names get known values only if those are written out one for one."""
        names = self.children(target)
        is_one_for_one = value.kind is Kind.LIST and len(value.parts) == len(names)
        if is_one_for_one and "*" not in self.script.text(target):
            pairs = zip(names, value.parts, strict=True)
            return [self.bind(name, item, kind) for name, item in pairs]
        unknown = self.unknown(target)
        bindings = [self.bind(name, unknown, kind) for name in names]
        return [self.unknown(target, value), *bindings]

    @lowers("assignment")
    def _annotated_assignment(self, node: Node) -> Term:
        assignment = self._assignment(node)
        if calls := self._calls_in(node.child_by_field_name("type")):
            return self.term(Kind.SEQUENCE, node, assignment, *calls)
        return assignment

    def _assignment(self, node: Node) -> Term:
        left = node.child_by_field_name("left")
        right = node.child_by_field_name("right")
        if right and right.type == "assignment":  # `a = b = c` is `b = c; a = b`.
            middle = self.lower_field(right, "left")
            return self.term(Kind.SEQUENCE, node, self.lower(right), self.bind(left, middle))
        if right is None and left and left.type == "identifier":
            return self.leaf(Kind.VAR, left)
        return self.bind(left, self.lower(right))

    def _calls_in(self, annotation: Node | None) -> list[Term]:
        """A type is erased, but for a call such as that in `Annotated[Db, Depends(connect)]`."""
        if annotation is None:
            return []
        if b"(" not in self.script.source[annotation.start_byte : annotation.end_byte]:
            return []
        if annotation.type == "call":
            return [self.lower(annotation)]
        calls = []
        for child in annotation.named_children:
            calls.extend(self._calls_in(child))
        return calls

    @lowers("named_expression")
    def _walrus(self, node: Node) -> Term:
        name = node.child_by_field_name("name")
        binding = self.bind(name, self.lower_field(node, "value"))
        return self.term(Kind.BINARY, node, binding, self.lower(name), text=",")

    @lowers("as_pattern")
    def _as(self, node: Node) -> Term:
        return self.bind(node.child_by_field_name("alias"), self.lower_inner(node))

    @lowers("global_statement", "nonlocal_statement")
    def _global(self, node: Node) -> Term:
        for name in self.children(node):
            self._outer_names.add(self.script.text(name))
        return nothing()

    # Functions

    @lowers("lambda")
    def _function(self, node: Node, *flags: str) -> Term:
        names_outside = self._outer_names
        self._outer_names = set()
        parameters = self._parameters(node)
        body = self.lower_field(node, "body")
        self._outer_names = names_outside

        if node.type == "lambda":
            body = returning(body)
        if node.children[0].type == "async":
            flags = (ASYNC, *flags)
        text = " ".join((EAGER_DEFAULTS, *flags))
        return self.term(Kind.FUNCTION, node, parameters, body, text=text)

    def _parameters(self, function: Node) -> Term:
        written = self.children(function.child_by_field_name("parameters"))
        parts = [self._parameter(node, position) for position, node in enumerate(written)]
        if parts and parts[0].text in ("self", "cls") and function.type != "lambda":
            parts[0].parts = [self.term(Kind.NAME, function, text=THIS)]

        annotations = [node.child_by_field_name("type") for node in written]
        annotations.append(function.child_by_field_name("return_type"))
        for annotation in annotations:
            for call in self._calls_in(annotation):
                parts.append(self.term(Kind.PARAMETER, function, call))
        return self.term(Kind.SEQUENCE, function, *parts)

    def _parameter(self, node: Node, position: int) -> Term:
        name = _parameter_name(node)
        default = self.lower_optional(node, "value")
        if "splat" in name.type:
            return self.bind(name, self.unknown(node))
        return self.bind(name, self.term(Kind.PARAMETER, node, *default, text=str(position)))

    @lowers("function_definition")
    def _function_definition(self, node: Node) -> Term:
        function = self._function(node, *self._decorator_flags(node))
        return self.bind(node.child_by_field_name("name"), function)

    def _decorator_flags(self, function: Node) -> list[str]:
        parent = function.parent
        if parent is None or parent.type != "decorated_definition":
            return []
        decorators = {self.script.text(node) for node in children_of_type(parent, "decorator")}
        flags = []
        if decorators - _PLAIN_DECORATORS:
            flags.append(DECORATED)
        if any(decorator.endswith("property") for decorator in decorators):
            flags.append(GETTER)
        return flags

    @lowers("decorated_definition")
    def _decorated_definition(self, node: Node) -> Term:
        return self.term(Kind.SEQUENCE, node, *self.lower_children(node), text=DECORATING)

    @lowers("decorator")
    def _decorator(self, node: Node) -> Term:
        return self.decorator(node)

    # Classes

    @lowers("class_definition")
    def _class(self, node: Node) -> Term:
        superclasses = node.child_by_field_name("superclasses")
        bases = self.term(Kind.LIST, node, *self.lower_children(superclasses))
        if parent_kind(node) == "decorated_definition":
            bases.text = DECORATED
        members = _as_members(self.lower_field(node, "body"))
        name = self.script.field(node, "name")
        definition = self.term(Kind.CLASS, node, bases, *members, text=name)
        return self.bind(node.child_by_field_name("name"), definition)

    # Imports

    @lowers("import_statement", "import_from_statement")
    def _import(self, node: Node) -> Term:
        source = re.sub(r"[\s\\]", "", self.script.field(node, "module_name"))
        parts = []
        if source:
            parts.append(self.term(Kind.MODULE, node, text=source))
        if has_child(node, "wildcard_import"):
            parts = [self.term(Kind.EXPORT, node, *parts, text=STAR_EXPORT)]
        for imported in node.children_by_field_name("name"):
            parts.extend(self._import_one(node, source, imported))
        return self.term(Kind.SEQUENCE, node, *parts, text=IMPORTING)

    def _import_one(self, statement: Node, source: str, imported: Node) -> list[Term]:
        """`source` is the module after `from`, if there is one."""
        alias = imported.child_by_field_name("alias")
        name = imported.child_by_field_name("name") or imported
        text = self.script.text(name)
        target = alias or name.children[0]
        if source:
            module = self.term(Kind.MODULE, statement, text=source)
            return [self.bind(target, member(module, text, self.line(name)))]

        module = self.term(Kind.MODULE, statement, text=text)
        if alias or "." not in text:
            return [self.bind(target, module)]
        # `import a.b` loads `a.b`, and binds `a`.
        package = self.term(Kind.MODULE, statement, text=text.partition(".")[0])
        return [module, self.bind(target, package)]


def _parameter_name(parameter: Node) -> Node:
    if name := parameter.child_by_field_name("name"):
        return name
    if parameter.type == "typed_parameter":
        return parameter.children[0]
    return parameter


def _as_members(statement: Term) -> list[Term]:
    """A class's body, with each of its variables as a pair."""
    if statement.kind is Kind.SEQUENCE and statement.text != IMPORTING:
        members = []
        for part in statement.parts:
            members.extend(_as_members(part))
        return members
    if statement.kind is Kind.VAR:
        key = Term(Kind.KEY, statement.line, statement.text)
        value = statement.parts or [Term(Kind.OTHER, statement.line)]
        return [Term(Kind.PAIR, statement.line, "", [key, *value])]
    return [statement]
