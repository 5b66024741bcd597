"""Reads the settings that a config written in JavaScript spells out, without running it."""

from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.parsing import parse_leniently
from truegreen.syntax.script import Script, operands

_CONSTANTS = {"true": True, "false": False}


def literal_settings(path: str, content: bytes) -> list[object]:
    """Each outermost object and array of the file, with None for whatever is computed."""
    found: list[object] = []
    for script in parse_leniently(path, content):
        found.extend(_literals_in(script, script.root))
    return found


def _literals_in(script: Script, top: Node) -> Iterator[object]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.type in ("object", "array"):
            yield _value_of(script, node)
        elif node.type == "call_expression" and script.field(node, "function") == "globalIgnores":
            yield {"ignores": list(_literals_in(script, operands(node)[-1]))}
        else:
            waiting.extend(reversed(node.named_children))


def _value_of(script: Script, node: Node) -> object:
    text = script.text(node)
    match node.type:
        case "object":
            pairs = [operands(pair) for pair in operands(node) if pair.type == "pair"]
            return {
                script.text(pair[0]).strip("\"'"): _value_of(script, pair[-1]) for pair in pairs
            }
        case "array":
            return [_value_of(script, item) for item in operands(node)]
        case "string":
            return text[1:-1]
        case "number" if text.replace(".", "", 1).isdecimal():
            return float(text)
        case "true" | "false":
            return _CONSTANTS[node.type]
    return list(_literals_in(script, node)) or None
