"""Python, as terms."""

import re

from tree_sitter import Node

from truegreen.syntax.python.nodes import TYPE_CHECKING_SET
from truegreen.syntax.script import Script, parent_kind
from truegreen.syntax.terms.lowering import Lowering
from truegreen.syntax.terms.term import (
    CASE,
    DECORATING,
    DELETED,
    ITEM,
    SUPER,
    THIS,
    YIELD,
    Kind,
    Term,
    dotted,
    member,
)
from truegreen.syntax.values import unescape

_OPERATORS = {"and": "&&", "or": "||", "is": "==", "is not": "!="}
_LITERALS = {"true": "true", "false": "false", "none": "null"}
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")
_WRAPPED_TARGETS = (
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "as_pattern_target",
    "parenthesized_expression",
)


class Python(Lowering):
    PLAIN = {  # noqa: RUF012
        **dict.fromkeys(("module", "block", "pass_statement", "with_clause"), Kind.SEQUENCE),
        **dict.fromkeys(("list", "tuple", "set", "expression_list"), Kind.LIST),
        **dict.fromkeys(("list_splat", "dictionary_splat"), Kind.SPREAD),
        **dict.fromkeys(("break_statement", "continue_statement"), Kind.JUMP),
        "while_statement": Kind.LOOP,
        "concatenated_string": Kind.TEMPLATE,
        "dictionary": Kind.OBJECT,
        "pair": Kind.PAIR,
        "await": Kind.AWAIT,
        "not_operator": Kind.NOT,
        "return_statement": Kind.RETURN,
        "raise_statement": Kind.THROW,
    }
    IGNORED = frozenset(
        "comment line_continuation type type_alias_statement future_import_statement string_start string_end "  # noqa: SIM905
        "keyword_separator positional_separator".split()
    )

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        # The names that the function being lowered declares `global` or `nonlocal`.
        self._outer: set[str] = set()

    def _identifier(self, node: Node) -> Term:
        return self.spelled(Kind.NAME, node)

    def _true(self, node: Node) -> Term:
        return self.term(Kind.LITERAL, node, _LITERALS[node.type])

    _false = _none = _true

    def _integer(self, node: Node) -> Term:
        return self.number(node)

    _float = _integer

    def _string(self, node: Node) -> Term:
        pieces = self.lower_all(self.children(node))
        prefix = self.script.text(node.children[0]).lower()
        for piece in (piece for piece in pieces if piece.kind is Kind.STRING):
            text = (
                piece.text
                if "r" in prefix
                else unescape(re.sub(r"\\(?=[^\\'\"nrtuUx\n])", r"\\\\", piece.text))
            )
            piece.text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
        if all(piece.kind is Kind.STRING for piece in pieces):
            return self.term(Kind.STRING, node, "".join(piece.text for piece in pieces))
        return self.term(Kind.TEMPLATE, node, "", pieces)

    def _string_content(self, node: Node) -> Term:
        return self.spelled(Kind.STRING, node)

    def _interpolation(self, node: Node) -> Term:
        parts = self.lower_all(self.children(node))
        return self.term(Kind.TEMPLATE if len(parts) == 1 else Kind.OTHER, node, "", parts)

    def _parenthesized_expression(self, node: Node) -> Term:
        return self.inner(node)

    _else_clause = _finally_clause = _with_item = _parenthesized_expression

    def _expression_statement(self, node: Node) -> Term:
        """A string on its own is a comment."""
        statements = [
            part for part in self.lower_all(self.children(node)) if part.kind is not Kind.STRING
        ]
        return (
            statements[0]
            if len(statements) == 1
            else self.term(Kind.SEQUENCE, node, "", statements)
        )

    def _attribute(self, node: Node) -> Term:
        return member(self.fields(node, "object")[0], self.script.field(node, "attribute"))

    def _subscript(self, node: Node) -> Term:
        value, *keys = self.lower_all(self.children(node))
        key = keys[0] if len(keys) == 1 else self.term(Kind.OTHER, node, "", keys)
        return self.term(Kind.MEMBER, node, "", [value, key])

    def _call(self, node: Node) -> Term:
        [callee], given = self.fields(node, "function"), node.child_by_field_name("arguments")
        arguments = self.lower_all(
            self.children(given) if given and given.type == "argument_list" else [given]
        )
        if dotted(callee) == "getattr" and len(arguments) > 1:
            taken = self.term(Kind.MEMBER, node, "", arguments[:2])
            taken = (
                self.term(Kind.BINARY, node, "??", [taken, arguments[2]])
                if arguments[2:]
                else taken
            )
            # It stands for the member, and is still a call that a rule may forbid.
            return self.term(
                Kind.BINARY, node, ",", [self.term(Kind.CALL, node, "", [callee]), taken]
            )
        call = self.term(Kind.CALL, node, "", [callee, *arguments])
        if dotted(callee) == "super":
            return self.term(
                Kind.BINARY, node, ",", [call, member(self.term(Kind.NAME, node, THIS), SUPER)]
            )
        return call

    def _yield(self, node: Node) -> Term:
        return self.term(Kind.OTHER, node, YIELD, self.lower_all(self.children(node)))

    def _case_clause(self, node: Node) -> Term:
        return self.term(Kind.OTHER, node, CASE, self.lower_all(self.children(node)))

    def _keyword_argument(self, node: Node) -> Term:
        key = self.term(Kind.KEY, node, self.script.field(node, "name"))
        return self.term(Kind.PAIR, node, "", [key, *self.fields(node, "value")])

    def _unary_operator(self, node: Node) -> Term:
        return self.signed(
            node, self.script.field(node, "operator"), *self.fields(node, "argument")
        )

    def _binary_operator(self, node: Node) -> Term:
        operands = self.lower_all(self.children(node))
        operator = " ".join(
            self.script.text(child) for child in node.children if not child.is_named
        )
        kind = Kind.BINARY if len(operands) == 2 else Kind.OTHER
        return self.term(kind, node, _OPERATORS.get(operator, operator), operands)

    _boolean_operator = _comparison_operator = _binary_operator

    def _conditional_expression(self, node: Node) -> Term:
        parts = self.lower_all(self.children(node))
        return self.term(Kind.CHOICE, node, "", [parts[1], parts[0], parts[-1]])

    def _if_statement(self, node: Node) -> Term:
        rest = self.lower(None)
        for clause in reversed([node, *node.children_by_field_name("alternative")]):
            if clause.type == "else_clause":
                rest = self.lower(clause)
            elif not self._is_for_types(self.script.field(clause, "condition")):
                rest = self.term(
                    Kind.CHOICE,
                    clause,
                    "",
                    [*self.fields(clause, "condition", "consequence"), rest],
                )
        return rest

    def _is_for_types(self, condition: str) -> bool:
        is_spelled = re.fullmatch(r"(?:\w+\.)?TYPE_CHECKING", condition) is not None
        return is_spelled and not TYPE_CHECKING_SET.search(self.script.source)

    def _assert_statement(self, node: Node) -> Term:
        """`python -O` drops it, so it guards nothing."""
        return self.term(Kind.TEST, node, "", self.lower_all(self.children(node)))

    def _bind(self, target: Node | None, value: Term, kind: Kind = Kind.VAR) -> Term:
        if target is None:
            return value
        name = self.script.text(target)
        if target.type == "identifier" and name not in self._outer:
            return self.term(kind, target, name, [value])
        if target.type in _WRAPPED_TARGETS:
            return self._bind(next(iter(self.children(target)), None), value, kind)
        if target.type not in _PATTERNS:
            return self.term(Kind.ASSIGN, target, "", [self.lower(target), value])
        names = self.children(target)
        if value.kind is Kind.LIST and len(value.parts) == len(names) and "*" not in name:
            parts = [self._bind(*pair, kind) for pair in zip(names, value.parts, strict=True)]
        else:
            unknown = self.term(Kind.OTHER, target)
            parts = [
                self.term(Kind.OTHER, target, "", [value]),
                *(self._bind(it, unknown, kind) for it in names),
            ]
        return self.term(Kind.SEQUENCE, target, "", parts)

    def _calls_in(self, annotation: Node | None) -> list[Term]:
        """A type is erased, but for a call such as that in `Annotated[Db, Depends(connect)]`."""
        if (
            annotation is None
            or b"(" not in self.script.source[annotation.start_byte : annotation.end_byte]
        ):
            return []
        if annotation.type == "call":
            return [self.lower(annotation)]
        return [call for child in annotation.named_children for call in self._calls_in(child)]

    def _assignment(self, node: Node) -> Term:
        assigned, calls = self._assigned(node), self._calls_in(node.child_by_field_name("type"))
        return self.term(Kind.SEQUENCE, node, "", [assigned, *calls]) if calls else assigned

    def _assigned(self, node: Node) -> Term:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if right and right.type == "assignment":
            again = self.lower(right.child_by_field_name("left"))
            return self.term(Kind.SEQUENCE, node, "", [self.lower(right), self._bind(left, again)])
        if right is None and left and left.type == "identifier":
            return self.spelled(Kind.VAR, left)
        return self._bind(left, self.lower(right))

    def _named_expression(self, node: Node) -> Term:
        name = node.child_by_field_name("name")
        return self.term(
            Kind.BINARY,
            node,
            ",",
            [self._bind(name, self.fields(node, "value")[0]), self.lower(name)],
        )

    def _augmented_assignment(self, node: Node) -> Term:
        operator = "+" if self.script.field(node, "operator") == "+=" else "?"
        return self.term(Kind.ASSIGN, node, operator, self.fields(node, "left", "right"))

    def _delete_statement(self, node: Node) -> Term:
        return self.term(
            Kind.ASSIGN, node, "?", [self.inner(node), self.term(Kind.OTHER, node, DELETED)]
        )

    def _global_statement(self, node: Node) -> Term:
        self._outer.update(map(self.script.text, self.children(node)))
        return self.lower(None)

    _nonlocal_statement = _global_statement

    def _for_in_clause(self, node: Node, kind: Kind = Kind.LET) -> Term:
        item = self.term(Kind.OTHER, node, ITEM, self.fields(node, "right"))
        return self._bind(node.child_by_field_name("left"), item, kind)

    def _for_statement(self, node: Node) -> Term:
        parts = [self._for_in_clause(node, Kind.VAR), *self.fields(node, "body", "alternative")]
        return self.term(Kind.LOOP, node, "", parts)

    def _list_comprehension(self, node: Node) -> Term:
        body, *clauses = self.children(node)
        inner = self.term(Kind.OTHER, node, "", [self.lower(body)])
        for clause in reversed(clauses):
            if clause.type == "if_clause":
                inner = self.term(
                    Kind.CHOICE, clause, "", [self.inner(clause), inner, self.lower(None)]
                )
            else:
                inner = self.term(Kind.LOOP, clause, "", [self.lower(clause), inner])
        return inner

    _set_comprehension = _dictionary_comprehension = _generator_expression = _list_comprehension

    def _as_pattern(self, node: Node) -> Term:
        return self._bind(node.child_by_field_name("alias"), self.inner(node))

    def _with_statement(self, node: Node) -> Term:
        return self.term(Kind.WITH, node, "", [self.inner(node), *self.fields(node, "body")])

    def _try_statement(self, node: Node) -> Term:
        clauses = {child.type: child for child in node.children}
        handlers = [child for child in node.children if child.type.startswith("except")]
        parts = [
            node.child_by_field_name("body"),
            clauses.get("else_clause"),
            clauses.get("finally_clause"),
        ]
        return self.term(Kind.TRY, node, "", self.lower_all([*parts, *handlers]))

    def _except_clause(self, node: Node) -> Term:
        is_interrupt = re.match(r"except\s+KeyboardInterrupt\s*(?::|as\b)", self.script.text(node))
        return self.term(
            Kind.SEQUENCE,
            node,
            "interrupt" if is_interrupt else "",
            self.lower_all(self.children(node)),
        )

    def _lambda(self, node: Node) -> Term:
        outer, self._outer = self._outer, set()
        written = self.children(node.child_by_field_name("parameters"))
        parameters = [self._parameter(found, position) for position, found in enumerate(written)]
        if parameters and parameters[0].text in ("self", "cls") and node.type != "lambda":
            parameters[0].parts = [self.term(Kind.NAME, node, THIS)]
        for annotation in (
            *(it.child_by_field_name("type") for it in written),
            node.child_by_field_name("return_type"),
        ):
            parameters += (
                self.term(Kind.PARAMETER, node, "", [call]) for call in self._calls_in(annotation)
            )
        [body] = self.fields(node, "body")
        self._outer = outer
        body = Term(Kind.RETURN, body.line, "", [body]) if node.type == "lambda" else body
        marks = "eager async" if node.children[0].type == "async" else "eager"
        return self.term(
            Kind.FUNCTION, node, marks, [self.term(Kind.SEQUENCE, node, "", parameters), body]
        )

    def _parameter(self, node: Node, position: int) -> Term:
        name = node.child_by_field_name("name") or (
            node.children[0] if node.type == "typed_parameter" else node
        )
        default = self.fields(node, "value") if node.child_by_field_name("value") else []
        value = self.term(Kind.PARAMETER, node, str(position), default)
        return self._bind(name, self.term(Kind.OTHER, node) if "splat" in name.type else value)

    def _function_definition(self, node: Node) -> Term:
        function = self._lambda(node)
        if parent_kind(node) == "decorated_definition" and node.parent:
            decorators = {
                self.script.text(child)
                for child in node.parent.children
                if child.type == "decorator"
            }
            function.text += " decorated" if decorators - {"@staticmethod", "@classmethod"} else ""
            function.text += (
                " getter" if any(name.endswith("property") for name in decorators) else ""
            )
        return self._bind(node.child_by_field_name("name"), function)

    def _class_definition(self, node: Node) -> Term:
        bases = self.lower_all(self.children(node.child_by_field_name("superclasses")))
        marks = "decorated" if parent_kind(node) == "decorated_definition" else ""
        parts = [self.term(Kind.LIST, node, marks, bases), *_members(*self.fields(node, "body"))]
        definition = self.term(Kind.CLASS, node, self.script.field(node, "name"), parts)
        return self._bind(node.child_by_field_name("name"), definition)

    def _decorated_definition(self, node: Node) -> Term:
        return self.term(Kind.SEQUENCE, node, DECORATING, self.lower_all(self.children(node)))

    def _decorator(self, node: Node) -> Term:
        applied = self.inner(node)
        return applied if applied.kind is Kind.CALL else self.term(Kind.CALL, node, "", [applied])

    def _import_statement(self, node: Node) -> Term:
        source = re.sub(r"[\s\\]", "", self.script.field(node, "module_name"))
        parts = [self.term(Kind.MODULE, node, source)] if source else []
        if any(child.type == "wildcard_import" for child in node.children):
            parts = [self.term(Kind.EXPORT, node, "*", parts)]
        for imported in node.children_by_field_name("name"):
            alias = imported.child_by_field_name("alias")
            name = imported.child_by_field_name("name") or imported
            text = self.script.text(name)
            if source:
                value = member(
                    self.term(Kind.MODULE, node, source), text, self.term(Kind.OTHER, name).line
                )
            else:
                value = self.term(Kind.MODULE, node, text if alias else text.partition(".")[0])
                parts += [self.term(Kind.MODULE, node, text)] if value.text != text else []
            parts.append(self._bind(alias or name.children[0], value))
        return self.term(Kind.SEQUENCE, node, "import", parts)

    _import_from_statement = _import_statement


def _members(statement: Term) -> list[Term]:
    """A class's variables are its members."""
    if statement.kind is Kind.SEQUENCE and statement.text != "import":
        return [found for part in statement.parts for found in _members(part)]
    if statement.kind is Kind.VAR:
        value = statement.parts or [Term(Kind.OTHER, statement.line)]
        return [
            Term(
                Kind.PAIR,
                statement.line,
                "",
                [Term(Kind.KEY, statement.line, statement.text), *value],
            )
        ]
    return [statement]
