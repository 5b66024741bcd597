"""What a type checker can learn from a TypeScript file while it checks another.

That is all of its text but its comments and its *sealed* bodies. A body is sealed if the type of
its function does not depend on it, so that the checker enters it only to check the file itself.
"""

import re

from msgspec import Struct
from tree_sitter import Node

from truegreen.syntax.fingerprinter import digest_of
from truegreen.syntax.functions import Function, find_functions
from truegreen.syntax.parsing import parse_exactly
from truegreen.syntax.script import Script, has_child, parent_kind, words_in

_SPECIFIERS = """
    (import_statement source: (_) @match)
    (export_statement source: (_) @match)
    (import_require_clause source: (_) @match)
    (call_expression function: (import) arguments: (arguments (_) @match))
"""
# A repair hides some of those from the parser.
_CALLED_SPECIFIER = re.compile(rb"""(?:\bimport|=\s*require)\s*\(\s*["']([^"'\n]+)""")
_ASSIGNED = """
    (assignment_expression left: (_) @match)
    (augmented_assignment_expression left: (_) @match)
    (update_expression argument: (_) @match)
    (for_in_statement left: (_) @match)
"""
_PROPERTIES = ("member_expression", "subscript_expression")
# These comments bring files into the program.
_DIRECTIVE = re.compile(rb"///\s*<|@jsx")
_GIVES_A_VALUE = re.compile(rb"\breturn\b(?!\s*;)|\byield\b")
_REST_OF_LINE = re.compile(rb"[ \t]*\r?\n")
_DECLARATION = re.compile(r"\.d\.([^/]+\.)?[cm]?ts$")


class Surface(Struct, frozen=True):
    """Two versions of a file with the same surface give other files the same types."""

    digest: str
    # The specifiers by which it brings files into the program, wherever they stand.
    imports: frozenset[str]
    # It may declare something for files that do not import it.
    is_global: bool


def surface_of(path: str, content: bytes) -> Surface | None:
    """None if the file cannot be parsed beyond doubt."""
    scripts = parse_exactly(path, content)
    if not scripts:
        return None
    [script] = scripts
    return Surface(
        digest=surface_digest(script, left_out=[]),
        imports=_specifiers(script),
        is_global=is_global(path, script),
    )


def is_global(path: str, script: Script) -> bool:
    """Whether it may declare something for files that do not import it."""
    return _DECLARATION.search(path) is not None or _declares_globals(script)


def keeps_declarations_private(path: str, script: Script) -> bool:
    """Whether it is a module, of which others see only what it exports or declares for them."""
    return not _DECLARATION.search(path) and any(map(_makes_a_module, script.root.named_children))


def surface_digest(script: Script, left_out: list[Node]) -> str:
    """Stands for the surface, less some parts that no other file can come by."""
    pieces = surface_text(script, left_out)
    return digest_of([*pieces, *_traits(script, _sealed_in(script, left_out), pieces)])


def surface_text(script: Script, left_out: list[Node]) -> list[bytes]:
    """The stretches between the sealed bodies, without those parts."""
    bodies = [function.body for function in _sealed_in(script, left_out)]
    return _text_without(script, bodies, left_out)


def _sealed_in(script: Script, left_out: list[Node]) -> list[Function]:
    sealed = _outermost([one for one in find_functions([script]) if _is_sealed(one)])
    return [
        function
        for function in sealed
        if not any(node.start_byte <= function.body.start_byte < node.end_byte for node in left_out)
    ]


def _specifiers(script: Script) -> frozenset[str]:
    nodes = script.captures(_SPECIFIERS).get("match", [])
    in_tree = [script.text(node)[1:-1] for node in nodes]
    in_text = [found.decode() for found in _CALLED_SPECIFIER.findall(script.source)]
    return frozenset(in_tree + in_text)


def _is_sealed(function: Function) -> bool:
    node = function.node
    # The checker follows the flow of control through a function that is called on the spot.
    if parent_kind(node) in ("parenthesized_expression", "call_expression"):
        return False
    if node.child_by_field_name("return_type"):
        return True
    if parent_kind(node) == "class_body" and function.script.field(node, "name") == "constructor":
        return not _has_untyped_field(node.parent)
    # These are `void` unless they give a value. An expression that only throws is `never`.
    is_method = parent_kind(node) == "class_body" and not has_child(node, "string")
    is_declared = is_method or node.type == "function_declaration"
    body = function.body
    return is_declared and not _GIVES_A_VALUE.search(function.script.source, *body.byte_range)


def _has_untyped_field(members: Node | None) -> bool:
    """Such a field has the type of what the constructor assigns to it."""
    assert members
    for member in members.named_children:
        is_typed = member.child_by_field_name("type") or member.child_by_field_name("value")
        if member.type == "public_field_definition" and not is_typed:
            return True
    return False


def _text_without(script: Script, bodies: list[Node], left_out: list[Node]) -> list[bytes]:
    """The stretches between the bodies, without the comments that end a line."""
    source = script.source
    comments = [node for node in script.matches("(comment)") if _ends_line(source, node)]
    pieces = [bytearray()]
    position = 0
    for node in sorted([*bodies, *comments, *left_out], key=lambda node: node.start_byte):
        if node.start_byte < position:
            continue
        text = source[position : node.start_byte]
        position = node.end_byte
        if node.type == "comment" or node in left_out:
            pieces[-1] += text.rstrip()
        else:
            pieces[-1] += text
            pieces.append(bytearray())
    pieces[-1] += source[position:]
    return [bytes(piece).strip() for piece in pieces]


def _ends_line(source: bytes, comment: Node) -> bool:
    is_directive = _DIRECTIVE.search(source, *comment.byte_range)
    return not is_directive and _REST_OF_LINE.match(source, comment.end_byte) is not None


def _traits(script: Script, sealed: list[Function], pieces: list[bytes]) -> list[bytes]:
    """What the checker learns from sealed bodies without checking them.

    A variable that any function assigns to is not narrowed in another. And a function that
    mentions `this` takes less part in the inference of the call that it is passed to.
    """
    outside = words_in(b" ".join(pieces))
    traits = []
    for function in sealed:
        assigned = assigned_in(script, function.body) & outside
        node = function.node
        is_passed = node.type == "function_expression" or parent_kind(node) == "object"
        if is_passed and "this" in script.text(function.body):
            assigned.add(b"this")
        traits.append(b" ".join(sorted(assigned)))
    return traits


def assigned_in(script: Script, body: Node) -> set[bytes]:
    """The variables that are assigned to within a node."""
    names: set[bytes] = set()
    for target in script.captures(_ASSIGNED, body).get("match", []):
        if target.type not in _PROPERTIES:
            names |= words_in(script.text(target).encode())
    return names


def _outermost(functions: list[Function]) -> list[Function]:
    found: list[Function] = []
    for function in sorted(functions, key=lambda function: function.body.start_byte):
        if not found or function.body.start_byte >= found[-1].body.end_byte:
            found.append(function)
    return found


def _declares_globals(script: Script) -> bool:
    """A file with no import and no export is no module, so all that it declares is global."""
    statements = script.root.named_children
    if not any(map(_makes_a_module, statements)) or _DIRECTIVE.search(script.source):
        return True
    for declaration in script.matches("(ambient_declaration)"):
        if has_child(declaration, "global") or has_child(declaration, "module"):
            return True
    return False


def _makes_a_module(statement: Node) -> bool:
    return statement.type in ("import_statement", "export_statement")
