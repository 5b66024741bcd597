"""JavaScript's and TypeScript's expressions and statements, as terms."""

from tree_sitter import Node

from truegreen.syntax.terms.javascript_declarations import Declarations
from truegreen.syntax.terms.term import (
    CASE,
    DELETED,
    ITEM,
    SUPER,
    THIS,
    WHOLE_EXPORT,
    YIELD,
    Kind,
    Term,
    dotted,
    member,
)
from truegreen.syntax.values import unescape

_EQUALITIES = {"===": "==", "!==": "!="}


class JavaScript(Declarations):
    PLAIN = {  # noqa: RUF012
        **dict.fromkeys(
            ("program", "sequence_expression", "empty_statement", "switch_body"), Kind.SEQUENCE
        ),
        **dict.fromkeys(
            ("while_statement", "do_statement", "for_statement", "switch_statement"), Kind.LOOP
        ),
        **dict.fromkeys(("break_statement", "continue_statement"), Kind.JUMP),
        **dict.fromkeys(
            ("lexical_declaration", "variable_declaration", "using_declaration"), Kind.SEQUENCE
        ),
        "statement_block": Kind.BLOCK,
        "template_string": Kind.TEMPLATE,
        "await_expression": Kind.AWAIT,
        "array": Kind.LIST,
        "object": Kind.OBJECT,
        "spread_element": Kind.SPREAD,
        "return_statement": Kind.RETURN,
        "throw_statement": Kind.THROW,
    }
    IGNORED = frozenset(
        "comment html_comment hash_bang_line type_annotation type_arguments type_parameters ambient_declaration "  # noqa: SIM905
        "function_signature method_signature abstract_method_signature index_signature implements_clause "
        "accessibility_modifier override_modifier statement_identifier jsx_closing_element".split()
    )

    def _identifier(self, node: Node) -> Term:
        return self.term(Kind.NAME, node, unescape(self.script.text(node)))

    _import = _identifier

    def _this(self, node: Node) -> Term:
        return self.term(Kind.NAME, node, THIS)

    def _super(self, node: Node) -> Term:
        return member(self._this(node), SUPER)

    def _yield_expression(self, node: Node) -> Term:
        return self.term(Kind.OTHER, node, YIELD, self.lower_all(self.children(node)))

    def _property_identifier(self, node: Node) -> Term:
        return self.spelled(Kind.KEY, node)

    _private_property_identifier = _property_identifier

    def _true(self, node: Node) -> Term:
        return self.spelled(Kind.LITERAL, node)

    _false = _null = _true

    def _undefined(self, node: Node) -> Term:
        return self.term(Kind.LITERAL, node, "null")

    def _number(self, node: Node) -> Term:
        return self.number(node)

    def _string(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, unescape(self.script.text(node)[1:-1]))

    def _string_fragment(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, unescape(self.script.text(node)))

    _escape_sequence = _jsx_text = _string_fragment

    def _parenthesized_expression(self, node: Node) -> Term:
        return self.inner(node)

    _as_expression = _satisfies_expression = _non_null_expression = _type_assertion = (
        _parenthesized_expression
    )
    _template_substitution = _computed_property_name = _else_clause = _finally_clause = (
        _parenthesized_expression
    )
    _expression_statement = _instantiation_expression = _jsx_expression = _literal_type = (
        _parenthesized_expression
    )

    def _sequence_expression(self, node: Node) -> Term:
        return self.term(Kind.BINARY, node, ",", self._split_last(node))

    def _split_last(self, node: Node) -> list[Term]:
        *before, last = self.lower_all(self.children(node))
        return [self.term(Kind.SEQUENCE, node, "", before), last]

    def _member_expression(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, "", self.fields(node, "object", "property"))

    _nested_identifier = _member_expression

    def _subscript_expression(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, "", self.fields(node, "object", "index"))

    def _call_expression(self, node: Node) -> Term:
        callee = self.lower(
            node.child_by_field_name("function") or node.child_by_field_name("constructor")
        )
        given = node.child_by_field_name("arguments")
        arguments = self.lower_all(
            [given] if given and given.type == "template_string" else self.children(given)
        )
        if callee.kind is Kind.AWAIT and node.child_by_field_name("type_arguments"):
            # The grammar reads `await f<T>()` as `(await f)<T>()`.
            return self.term(
                Kind.AWAIT, node, "", [self.term(Kind.CALL, node, "", [*callee.parts, *arguments])]
            )
        if dotted(callee) == "Reflect.get" and len(arguments) == 2:
            return self.term(Kind.MEMBER, node, "", arguments)
        return self.term(Kind.CALL, node, "", [callee, *arguments])

    _new_expression = _call_expression

    def _decorator(self, node: Node) -> Term:
        applied = self.inner(node)
        return applied if applied.kind is Kind.CALL else self.term(Kind.CALL, node, "", [applied])

    def _jsx_opening_element(self, node: Node) -> Term:
        """A component is called, and a plain tag is no name."""
        name = node.child_by_field_name("name")
        rest = self.lower_all(child for child in self.children(node) if child != name)
        text = self.script.text(name)
        if text[:1].isupper() or "." in text:
            return self.term(Kind.CALL, node, "", [self.lower(name), *rest])
        return self.term(Kind.OTHER, node, "", rest)

    _jsx_self_closing_element = _jsx_opening_element

    def _unary_expression(self, node: Node) -> Term:
        operator, [operand] = self.script.field(node, "operator"), self.fields(node, "argument")
        if operator in "+-":
            return self.signed(node, operator, operand)
        if operator == "delete":
            return self.term(
                Kind.ASSIGN, node, "?", [operand, self.term(Kind.OTHER, node, DELETED)]
            )
        return self.term(Kind.NOT if operator == "!" else Kind.TEST, node, "", [operand])

    def _binary_expression(self, node: Node) -> Term:
        operator = self.script.field(node, "operator")
        return self.term(
            Kind.BINARY,
            node,
            _EQUALITIES.get(operator, operator),
            self.fields(node, "left", "right"),
        )

    def _if_statement(self, node: Node) -> Term:
        return self.term(
            Kind.CHOICE, node, "", self.fields(node, "condition", "consequence", "alternative")
        )

    _ternary_expression = _if_statement

    def _switch_case(self, node: Node) -> Term:
        """How one case ends says nothing about the next."""
        statements = self.term(Kind.SEQUENCE, node, "", self.lower_all(self.children(node)))
        return self.term(Kind.OTHER, node, CASE, [statements])

    _switch_default = _switch_case

    def _pair(self, node: Node) -> Term:
        return self.term(Kind.PAIR, node, "", self.fields(node, "key", "value"))

    def _shorthand_property_identifier(self, node: Node) -> Term:
        return self.term(
            Kind.PAIR, node, "", [self.spelled(Kind.KEY, node), self.spelled(Kind.NAME, node)]
        )

    def _assignment_expression(self, node: Node) -> Term:
        left, [value] = node.child_by_field_name("left"), self.fields(node, "right")
        if left and left.type.endswith("_pattern"):
            return self.bind(left, value, Kind.ASSIGN)
        target = self.lower(left)
        owner, _, name = dotted(target).rpartition(".")
        if (
            owner in ("exports", "module.exports")
            and name
            and target.parts[1].kind in (Kind.KEY, Kind.STRING)
        ):
            return self.term(Kind.EXPORT, node, name, [value])
        if (owner, name) == ("module", "exports"):
            return self.term(Kind.EXPORT, node, WHOLE_EXPORT, [value])
        return self.term(Kind.ASSIGN, node, "", [target, value])

    def _augmented_assignment_expression(self, node: Node) -> Term:
        operator = "+" if self.script.field(node, "operator") == "+=" else "?"
        return self.term(Kind.ASSIGN, node, operator, self.fields(node, "left", "right"))

    def _update_expression(self, node: Node) -> Term:
        return self.term(
            Kind.ASSIGN, node, "?", [*self.fields(node, "argument"), self.term(Kind.OTHER, node)]
        )

    def _for_in_statement(self, node: Node) -> Term:
        kind = {"": Kind.ASSIGN, "var": Kind.VAR}.get(self.script.field(node, "kind"), Kind.LET)
        item = self.term(Kind.OTHER, node, ITEM, self.fields(node, "right"))
        variable = self.bind(node.child_by_field_name("left") or node, item, kind)
        return self.term(Kind.LOOP, node, "", [variable, *self.fields(node, "body")])

    def _try_statement(self, node: Node) -> Term:
        body, last, handler = self.fields(node, "body", "finalizer", "handler")
        handlers = [handler] if node.child_by_field_name("handler") else []
        return self.term(Kind.TRY, node, "", [body, self.lower(None), last, *handlers])

    def _catch_clause(self, node: Node) -> Term:
        caught = node.child_by_field_name("parameter")
        variable = [self.bind(caught, self.term(Kind.OTHER, node), Kind.LET)] if caught else []
        return self.term(Kind.BLOCK, node, "", [*variable, *self.fields(node, "body")])
