"""Python's expressions and statements, as terms."""

import re

from tree_sitter import Node

from truegreen.syntax.python.nodes import TYPE_CHECKING_SET
from truegreen.syntax.terms.lowering import lowers, nothing
from truegreen.syntax.terms.python_declarations import PythonDeclarations
from truegreen.syntax.terms.term import (
    CASE,
    ITEM,
    ON_INTERRUPT,
    SUPER,
    THIS,
    Kind,
    Term,
    dotted,
    member,
)
from truegreen.syntax.values import unescape

_OPERATORS = {"and": "&&", "or": "||", "is": "==", "is not": "!="}
_LITERALS = {"true": "true", "false": "false", "none": "null"}
# Python keeps a backslash that starts no escape, where JavaScript drops it.
_KEPT_BACKSLASH = re.compile(r"\\(?=[^\\'\"nrtuUx\n])")
_TYPE_CHECKING = re.compile(r"(?:\w+\.)?TYPE_CHECKING")
_EXCEPT_INTERRUPT = re.compile(r"except\s+KeyboardInterrupt\s*(?::|as\b)")


class Python(PythonDeclarations):
    """Lowers Python. Operators and literals get JavaScript's spelling."""

    PLAIN = {
        "module": Kind.SEQUENCE,
        "block": Kind.SEQUENCE,
        "pass_statement": Kind.SEQUENCE,
        "with_clause": Kind.SEQUENCE,
        "list": Kind.LIST,
        "tuple": Kind.LIST,
        "set": Kind.LIST,
        "expression_list": Kind.LIST,
        "list_splat": Kind.SPREAD,
        "dictionary_splat": Kind.SPREAD,
        "dictionary": Kind.OBJECT,
        "pair": Kind.PAIR,
        "concatenated_string": Kind.TEMPLATE,
        "await": Kind.AWAIT,
        "not_operator": Kind.NOT,
        "while_statement": Kind.LOOP,
        "break_statement": Kind.JUMP,
        "continue_statement": Kind.JUMP,
        "return_statement": Kind.RETURN,
        "raise_statement": Kind.THROW,
        # `python -O` drops it, so it guards nothing.
        "assert_statement": Kind.TEST,
    }
    IGNORED = frozenset(
        {
            "comment",
            "line_continuation",
            "type",
            "type_alias_statement",
            "future_import_statement",
            "string_start",
            "string_end",
            "keyword_separator",
            "positional_separator",
        }
    )

    # Names and literals

    @lowers("identifier")
    def _name(self, node: Node) -> Term:
        return self.leaf(Kind.NAME, node)

    @lowers("true", "false", "none")
    def _literal(self, node: Node) -> Term:
        return self.term(Kind.LITERAL, node, text=_LITERALS[node.type])

    @lowers("integer", "float")
    def _number(self, node: Node) -> Term:
        return self.number(node)

    @lowers("string")
    def _string(self, node: Node) -> Term:
        pieces = self.lower_children(node)
        prefix = self.script.text(node.children[0]).lower()
        literals = [piece for piece in pieces if piece.kind is Kind.STRING]
        for literal in literals:
            literal.text = _decode(literal.text, prefix)
        if len(literals) < len(pieces):
            return self.term(Kind.TEMPLATE, node, *pieces)
        return self.term(Kind.STRING, node, text="".join(piece.text for piece in pieces))

    @lowers("string_content")
    def _string_content(self, node: Node) -> Term:
        return self.leaf(Kind.STRING, node)

    @lowers("interpolation")
    def _interpolation(self, node: Node) -> Term:
        """A conversion or a format makes the text unknown."""
        parts = self.lower_children(node)
        if len(parts) == 1:
            return self.term(Kind.TEMPLATE, node, *parts)
        return self.unknown(node, *parts)

    # Expressions

    @lowers("parenthesized_expression", "else_clause", "finally_clause", "with_item")
    def _wrapper(self, node: Node) -> Term:
        return self.lower(self.first_child(node))

    @lowers("attribute")
    def _attribute(self, node: Node) -> Term:
        return member(self.lower_field(node, "object"), self.script.field(node, "attribute"))

    @lowers("subscript")
    def _subscript(self, node: Node) -> Term:
        owner, *keys = self.lower_children(node)
        if len(keys) == 1:
            return self.term(Kind.MEMBER, node, owner, keys[0])
        return self.term(Kind.MEMBER, node, owner, self.unknown(node, *keys))

    @lowers("call")
    def _call(self, node: Node) -> Term:
        callee = self.lower_field(node, "function")
        written = node.child_by_field_name("arguments")
        if written and written.type == "argument_list":
            arguments = self.lower_children(written)
        else:
            arguments = [self.lower(written)]

        name = dotted(callee)
        if name == "getattr" and len(arguments) > 1:
            return self._getattr(node, callee, arguments)
        call = self.term(Kind.CALL, node, callee, *arguments)
        if name == "super":
            base = member(self.term(Kind.NAME, node, text=THIS), SUPER)
            return self.term(Kind.BINARY, node, call, base, text=",")
        return call

    def _getattr(self, node: Node, callee: Term, arguments: list[Term]) -> Term:
        """It stands for the member, and is still a call that a rule may forbid."""
        owner, key, *defaults = arguments
        value = self.term(Kind.MEMBER, node, owner, key)
        if defaults:
            value = self.term(Kind.BINARY, node, value, defaults[0], text="??")
        call = self.term(Kind.CALL, node, callee)
        return self.term(Kind.BINARY, node, call, value, text=",")

    @lowers("keyword_argument")
    def _keyword_argument(self, node: Node) -> Term:
        key = self.term(Kind.KEY, node, text=self.script.field(node, "name"))
        return self.term(Kind.PAIR, node, key, self.lower_field(node, "value"))

    @lowers("unary_operator")
    def _unary(self, node: Node) -> Term:
        operand = self.lower_field(node, "argument")
        return self.signed(node, self.script.field(node, "operator"), operand)

    @lowers("binary_operator", "boolean_operator", "comparison_operator")
    def _binary(self, node: Node) -> Term:
        operands = self.lower_children(node)
        words = [self.script.text(child) for child in node.children if not child.is_named]
        operator = " ".join(words)
        operator = _OPERATORS.get(operator, operator)
        if len(operands) == 2:
            return self.term(Kind.BINARY, node, *operands, text=operator)
        return self.term(Kind.OTHER, node, *operands, text=operator)  # `a < b < c`

    @lowers("conditional_expression")
    def _conditional(self, node: Node) -> Term:
        parts = self.lower_children(node)
        return self.term(Kind.CHOICE, node, parts[1], parts[0], parts[-1])

    @lowers(
        "list_comprehension",
        "set_comprehension",
        "dictionary_comprehension",
        "generator_expression",
    )
    def _comprehension(self, node: Node) -> Term:
        body, *clauses = self.children(node)
        inner = self.unknown(node, self.lower(body))
        for clause in reversed(clauses):
            if clause.type == "if_clause":
                inner = self.term(Kind.CHOICE, clause, self.lower_inner(clause), inner, nothing())
            else:
                inner = self.term(Kind.LOOP, clause, self.lower(clause), inner)
        return inner

    @lowers("yield")
    def _yield(self, node: Node) -> Term:
        return self.yielding(node)

    # Statements

    @lowers("expression_statement")
    def _expression_statement(self, node: Node) -> Term:
        """A string on its own is a comment."""
        parts = [part for part in self.lower_children(node) if part.kind is not Kind.STRING]
        if len(parts) == 1:
            return parts[0]
        return self.term(Kind.SEQUENCE, node, *parts)

    @lowers("augmented_assignment")
    def _augmented_assignment(self, node: Node) -> Term:
        return self.augmented_assignment(node)

    @lowers("delete_statement")
    def _del(self, node: Node) -> Term:
        return self.deletion(node, self.lower_inner(node))

    @lowers("if_statement")
    def _if(self, node: Node) -> Term:
        """Built from the last clause up, since each is the `otherwise` of the one before."""
        otherwise = nothing()
        for clause in reversed([node, *node.children_by_field_name("alternative")]):
            if clause.type == "else_clause":
                otherwise = self.lower(clause)
            elif not self._is_only_for_types(clause):
                condition, then = self.lower_fields(clause, "condition", "consequence")
                otherwise = self.term(Kind.CHOICE, clause, condition, then, otherwise)
        return otherwise

    def _is_only_for_types(self, clause: Node) -> bool:
        if not _TYPE_CHECKING.fullmatch(self.script.field(clause, "condition")):
            return False
        return not TYPE_CHECKING_SET.search(self.script.source)

    @lowers("case_clause")
    def _case(self, node: Node) -> Term:
        return self.term(Kind.OTHER, node, *self.lower_children(node), text=CASE)

    @lowers("for_in_clause")
    def _loop_variable(self, node: Node, kind: Kind = Kind.LET) -> Term:
        item = self.term(Kind.OTHER, node, self.lower_field(node, "right"), text=ITEM)
        return self.bind(node.child_by_field_name("left"), item, kind)

    @lowers("for_statement")
    def _for(self, node: Node) -> Term:
        variable = self._loop_variable(node, Kind.VAR)
        body, otherwise = self.lower_fields(node, "body", "alternative")
        return self.term(Kind.LOOP, node, variable, body, otherwise)

    @lowers("with_statement")
    def _with(self, node: Node) -> Term:
        return self.term(Kind.WITH, node, self.lower_inner(node), self.lower_field(node, "body"))

    @lowers("try_statement")
    def _try(self, node: Node) -> Term:
        clauses = {child.type: child for child in node.children}
        body = self.lower_field(node, "body")
        otherwise = self.lower(clauses.get("else_clause"))
        finalizer = self.lower(clauses.get("finally_clause"))
        handlers = [child for child in node.children if child.type.startswith("except")]
        return self.term(Kind.TRY, node, body, otherwise, finalizer, *self.lower_all(handlers))

    @lowers("except_clause")
    def _except(self, node: Node) -> Term:
        handler = self.term(Kind.SEQUENCE, node, *self.lower_children(node))
        if _EXCEPT_INTERRUPT.match(self.script.text(node)):
            handler.text = ON_INTERRUPT
        return handler


def _decode(text: str, prefix: str) -> str:
    """The characters that a string's source stands for, given its prefix, such as `rf`."""
    if "r" not in prefix:
        text = unescape(_KEPT_BACKSLASH.sub(r"\\\\", text))
    if "f" in prefix:
        text = text.replace("{{", "{").replace("}}", "}")
    return text
