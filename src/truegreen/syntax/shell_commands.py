"""Finds the commands that a line of shell is sure to start, unless an earlier one fails."""

from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse_exactly_as
from truegreen.syntax.script import Script, has_child

_GROUPS = ("program", "list", "pipeline", "redirected_statement", "subshell", "compound_statement")
_WITHOUT_EFFECT = ("comment", "file_redirect", "heredoc_redirect")


def leading_commands(line: str) -> list[tuple[str, str]]:
    """The program and the text of each command, up to the first that only a shell could follow.

    One with an alternative, as in `tool || true`, may well be missing, and is left out.
    """
    scripts = parse_exactly_as(Dialect.SHELL, line.encode(errors="replace"))
    if not scripts:
        return []
    script = scripts[0]
    commands = []
    for node in _statements(script.root):
        program = _plain_program(script, node)
        if program is None:
            break
        commands.append((program, script.text(node)))
    return commands


def _statements(node: Node) -> Iterator[Node]:
    if node.type in _WITHOUT_EFFECT or has_child(node, "||"):
        return
    if node.type not in _GROUPS:
        yield node
        return
    for child in node.named_children:
        yield from _statements(child)


def _plain_program(script: Script, node: Node) -> str | None:
    name = node.child_by_field_name("name")
    if node.type != "command" or name is None or name.children[0].type != "word":
        return None
    if any(script.text(child).startswith("PATH=") for child in node.children):
        return None
    program = script.text(name)
    if set(program).isdisjoint("*?[~\\"):
        return program
    return None
