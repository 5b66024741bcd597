"""JavaScript's and TypeScript's expressions and statements, as terms."""

from tree_sitter import Node

from truegreen.syntax.terms.javascript_modules import JavaScriptModules
from truegreen.syntax.terms.lowering import lowers, nothing
from truegreen.syntax.terms.term import (
    CASE,
    ITEM,
    SUPER,
    THIS,
    UNKNOWN_UPDATE,
    WHOLE_EXPORT,
    Kind,
    Term,
    dotted,
    member,
)
from truegreen.syntax.values import unescape

_OPERATORS = {"===": "==", "!==": "!="}
# How a loop's variable is bound, by the keyword before it. `let`, `const` and `using` are `LET`.
_LOOP_BINDINGS = {"": Kind.ASSIGN, "var": Kind.VAR}


class JavaScript(JavaScriptModules):
    """Lowers JavaScript, TypeScript and JSX."""

    PLAIN = {
        "program": Kind.SEQUENCE,
        "empty_statement": Kind.SEQUENCE,
        "switch_body": Kind.SEQUENCE,
        "lexical_declaration": Kind.SEQUENCE,
        "variable_declaration": Kind.SEQUENCE,
        "using_declaration": Kind.SEQUENCE,
        "statement_block": Kind.BLOCK,
        "while_statement": Kind.LOOP,
        "do_statement": Kind.LOOP,
        "for_statement": Kind.LOOP,
        "switch_statement": Kind.LOOP,
        "break_statement": Kind.JUMP,
        "continue_statement": Kind.JUMP,
        "return_statement": Kind.RETURN,
        "throw_statement": Kind.THROW,
        "template_string": Kind.TEMPLATE,
        "await_expression": Kind.AWAIT,
        "array": Kind.LIST,
        "object": Kind.OBJECT,
        "spread_element": Kind.SPREAD,
    }
    IGNORED = frozenset(
        {
            "comment",
            "html_comment",
            "hash_bang_line",
            "type_annotation",
            "type_arguments",
            "type_parameters",
            "ambient_declaration",
            "function_signature",
            "method_signature",
            "abstract_method_signature",
            "index_signature",
            "implements_clause",
            "accessibility_modifier",
            "override_modifier",
            "statement_identifier",
            "jsx_closing_element",
        }
    )

    # Names and literals

    @lowers("identifier", "import")
    def _name(self, node: Node) -> Term:
        return self.term(Kind.NAME, node, text=unescape(self.script.text(node)))

    @lowers("this")
    def _this(self, node: Node) -> Term:
        return self.term(Kind.NAME, node, text=THIS)

    @lowers("super")
    def _super(self, node: Node) -> Term:
        return member(self._this(node), SUPER)

    @lowers("property_identifier", "private_property_identifier")
    def _key(self, node: Node) -> Term:
        return self.leaf(Kind.KEY, node)

    @lowers("true", "false", "null")
    def _literal(self, node: Node) -> Term:
        return self.leaf(Kind.LITERAL, node)

    @lowers("undefined")
    def _undefined(self, node: Node) -> Term:
        return self.term(Kind.LITERAL, node, text="null")

    @lowers("number")
    def _number(self, node: Node) -> Term:
        return self.number(node)

    @lowers("string")
    def _string(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, text=unescape(self.script.text(node)[1:-1]))

    @lowers("string_fragment", "escape_sequence", "jsx_text")
    def _unquoted_text(self, node: Node) -> Term:
        return self.term(Kind.STRING, node, text=unescape(self.script.text(node)))

    @lowers("pair")
    def _pair(self, node: Node) -> Term:
        return self.term(Kind.PAIR, node, *self.lower_fields(node, "key", "value"))

    @lowers("shorthand_property_identifier")
    def _shorthand_pair(self, node: Node) -> Term:
        return self.term(Kind.PAIR, node, self.leaf(Kind.KEY, node), self.leaf(Kind.NAME, node))

    # Expressions

    @lowers(
        "parenthesized_expression",
        "as_expression",
        "satisfies_expression",
        "non_null_expression",
        "type_assertion",
        "instantiation_expression",
        "literal_type",
        "template_substitution",
        "computed_property_name",
        "jsx_expression",
        "expression_statement",
        "else_clause",
        "finally_clause",
        "extends_clause",
    )
    def _wrapper(self, node: Node) -> Term:
        return self.lower(self.first_child(node))

    @lowers("sequence_expression")
    def _comma(self, node: Node) -> Term:
        *earlier, last = self.lower_children(node)
        effects = self.term(Kind.SEQUENCE, node, *earlier)
        return self.term(Kind.BINARY, node, effects, last, text=",")

    @lowers("member_expression", "nested_identifier")
    def _member(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, *self.lower_fields(node, "object", "property"))

    @lowers("subscript_expression")
    def _subscript(self, node: Node) -> Term:
        return self.term(Kind.MEMBER, node, *self.lower_fields(node, "object", "index"))

    @lowers("call_expression", "new_expression")
    def _call(self, node: Node) -> Term:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        callee = self.lower(function)
        written = node.child_by_field_name("arguments")
        if written and written.type == "template_string":
            arguments = [self.lower(written)]
        else:
            arguments = self.lower_children(written)

        if callee.kind is Kind.AWAIT and node.child_by_field_name("type_arguments"):
            # The grammar reads `await f<T>()` as `(await f)<T>()`.
            call = self.term(Kind.CALL, node, *callee.parts, *arguments)
            return self.term(Kind.AWAIT, node, call)
        if dotted(callee) == "Reflect.get" and len(arguments) == 2:
            return self.term(Kind.MEMBER, node, *arguments)
        return self.term(Kind.CALL, node, callee, *arguments)

    @lowers("jsx_opening_element", "jsx_self_closing_element")
    def _jsx_element(self, node: Node) -> Term:
        """A component is called, and a plain tag is no name."""
        name = node.child_by_field_name("name")
        attributes = self.lower_all(child for child in self.children(node) if child != name)
        tag = self.script.text(name)
        if tag[:1].isupper() or "." in tag:
            return self.term(Kind.CALL, node, self.lower(name), *attributes)
        return self.unknown(node, *attributes)

    @lowers("unary_expression")
    def _unary(self, node: Node) -> Term:
        operator = self.script.field(node, "operator")
        operand = self.lower_field(node, "argument")
        if operator in "+-":
            return self.signed(node, operator, operand)
        if operator == "delete":
            return self.deletion(node, operand)
        if operator == "!":
            return self.term(Kind.NOT, node, operand)
        return self.term(Kind.TEST, node, operand)

    @lowers("binary_expression")
    def _binary(self, node: Node) -> Term:
        operator = self.script.field(node, "operator")
        operands = self.lower_fields(node, "left", "right")
        return self.term(Kind.BINARY, node, *operands, text=_OPERATORS.get(operator, operator))

    @lowers("yield_expression")
    def _yield(self, node: Node) -> Term:
        return self.yielding(node)

    # Assignments

    @lowers("assignment_expression")
    def _assignment(self, node: Node) -> Term:
        left = node.child_by_field_name("left")
        value = self.lower_field(node, "right")
        if left and left.type.endswith("_pattern"):
            return self.bind(left, value, Kind.ASSIGN)
        target = self.lower(left)
        if name := _commonjs_export(target):
            return self.term(Kind.EXPORT, node, value, text=name)
        return self.term(Kind.ASSIGN, node, target, value)

    @lowers("augmented_assignment_expression")
    def _augmented_assignment(self, node: Node) -> Term:
        return self.augmented_assignment(node)

    @lowers("update_expression")
    def _increment(self, node: Node) -> Term:
        target = self.lower_field(node, "argument")
        return self.term(Kind.ASSIGN, node, target, self.unknown(node), text=UNKNOWN_UPDATE)

    # Control flow

    @lowers("if_statement", "ternary_expression")
    def _choice(self, node: Node) -> Term:
        parts = self.lower_fields(node, "condition", "consequence", "alternative")
        return self.term(Kind.CHOICE, node, *parts)

    @lowers("switch_case", "switch_default")
    def _case(self, node: Node) -> Term:
        """How one case ends says nothing about the next."""
        body = self.term(Kind.SEQUENCE, node, *self.lower_children(node))
        return self.term(Kind.OTHER, node, body, text=CASE)

    @lowers("for_in_statement")
    def _for_each(self, node: Node) -> Term:
        kind = _LOOP_BINDINGS.get(self.script.field(node, "kind"), Kind.LET)
        item = self.term(Kind.OTHER, node, self.lower_field(node, "right"), text=ITEM)
        variable = self.bind(node.child_by_field_name("left") or node, item, kind)
        return self.term(Kind.LOOP, node, variable, self.lower_field(node, "body"))

    @lowers("try_statement")
    def _try(self, node: Node) -> Term:
        body, finalizer = self.lower_fields(node, "body", "finalizer")
        handlers = self.lower_optional(node, "handler")
        return self.term(Kind.TRY, node, body, nothing(), finalizer, *handlers)

    @lowers("catch_clause")
    def _catch(self, node: Node) -> Term:
        parts = []
        if caught := node.child_by_field_name("parameter"):
            parts.append(self.bind(caught, self.unknown(node), Kind.LET))
        parts.append(self.lower_field(node, "body"))
        return self.term(Kind.BLOCK, node, *parts)


def _commonjs_export(target: Term) -> str | None:
    """The name under which an assignment to this target exports its value, if it does."""
    owner, _, name = dotted(target).rpartition(".")
    if owner == "module" and name == "exports":
        return WHOLE_EXPORT
    if owner in ("exports", "module.exports") and target.parts[1].kind in (Kind.KEY, Kind.STRING):
        return name
    return None
