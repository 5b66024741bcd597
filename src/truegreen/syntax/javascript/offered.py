"""The part of a TypeScript module's surface that its importers can come by.

Nobody else can use a declaration that the module does not export, unless the rest mentions it.
And the type of `value as Type` does not depend on the value.
"""

from tree_sitter import Node

from truegreen.syntax.javascript.surface import (
    assigned_in,
    keeps_declarations_private,
    surface_digest,
    surface_text,
)
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, has_child, words_in

_DECLARATIONS = (
    "function_declaration",
    "generator_function_declaration",
    "class_declaration",
    "interface_declaration",
    "type_alias_declaration",
)
_CAST_VALUES = """
    (variable_declarator value: (as_expression) @match)
    (variable_declarator value: (arrow_function body: (as_expression) @match))
"""
_VARIABLES = """
    (program (lexical_declaration "let" (variable_declarator name: (_) @match)))
    (export_statement (lexical_declaration "let" (variable_declarator name: (_) @match)))
    (variable_declaration (variable_declarator name: (_) @match))
"""


def offered_types(path: str, content: bytes) -> str | None:
    """Two versions with the same digest give other files the same types. None if in doubt."""
    scripts = parse_exactly(path, content)
    if not scripts:
        return None
    [script] = scripts
    if not keeps_declarations_private(path, script):
        return surface_digest(script, left_out=[])
    return surface_digest(script, left_out=_out_of_reach(script))


def _out_of_reach(script: Script) -> list[Node]:
    """The values that are cast, and the private declarations that the rest does not mention."""
    variables = _outer_variables(script)

    def narrows_nothing(node: Node) -> bool:
        return variables.isdisjoint(assigned_in(script, node))

    values = list(filter(narrows_nothing, _cast_values(script)))
    private = {}
    for statement in filter(narrows_nothing, script.root.named_children):
        if names := _private_names(script, statement):
            private[statement] = names
    while True:
        words = words_in(b" ".join(surface_text(script, [*private, *values])))
        mentioned = [statement for statement, names in private.items() if names & words]
        if not mentioned:
            return [*private, *values]
        for statement in mentioned:
            del private[statement]


def _cast_values(script: Script) -> list[Node]:
    """Those at the top level. `as const` takes its type from the value."""
    values = []
    for cast in script.captures(_CAST_VALUES).get("match", []):
        if not has_child(cast, "const") and not _is_nested(cast):
            values.append(cast.named_children[0])
    return values


def _is_nested(node: Node) -> bool:
    outer = node.parent
    while outer and outer.type not in ("statement_block", "for_statement"):
        outer = outer.parent
    return outer is not None


def _private_names(script: Script, statement: Node) -> set[bytes]:
    """What it declares, if it is a plain declaration that is not exported."""
    if statement.type in _DECLARATIONS:
        declarations = [statement]
    elif statement.type == "lexical_declaration":
        declarations = [node for node in statement.named_children if node.type != "comment"]
    else:
        return set()
    names = [script.field(node, "name") for node in declarations]
    if not all(name.isascii() and name.isidentifier() for name in names):
        return set()
    return {name.encode() for name in names}


def _outer_variables(script: Script) -> set[bytes]:
    names: set[bytes] = set()
    for declarator in script.captures(_VARIABLES).get("match", []):
        names |= words_in(script.text(declarator).encode())
    return names
