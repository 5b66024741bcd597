"""The assertions of JavaScript: `expect`, `assert`, and those of ava and tap."""

import re

from tree_sitter import Node

from truegreen.syntax.assertions.shapes import (
    Assertion,
    Block,
    follows_a_return,
    says_nothing,
    spelled,
)
from truegreen.syntax.javascript.nodes import arguments, call_of, member_of
from truegreen.syntax.script import Script, ancestry, line_of, parent_by

_FUNCTIONS = (
    "arrow_function",
    "function_declaration",
    "function_expression",
    "method_definition",
)
_CASE = re.compile(r"(?:\w+\.)?x?(?:test|it|specify)\b(?!\.(?:describe|before|after|step|use))")
# What follows such a call says what is expected of its argument.
_STARTS_A_CHAIN = re.compile(r"expect(?:TypeOf|\.soft|\.poll)?")
_ASSERTS = re.compile(
    r"""(?x) (?:t\.)? assert (?:\.\w+)+
    | (?:[\w.]+\.)? (?:assert|expect|verify|check) (?:[A-Z]\w*)?
    | t\. (?:is|not|ok|notOk|true|false|truthy|falsy|like|same|regex|snapshot|rejects|fail|error
           |\w*(?:[eE]qual|[tT]hrows|[mM]atch|Same)\w*)
    """
)
_VAGUE = re.compile(
    r"\.(?:toBeDefined|toBeTruthy|not\.toBeUndefined|not\.toBeNull)\(\)$"
    r"|\(expect\.anything\(\)\)$|^(?:assert|assert\.ok|t\.ok|t\.truthy)\([\w.]+\)$"
)
_PASSES_ERROR_ON = re.compile(r"\b(?:throw|done|reject|expect|assert|fail)\b")


def blocks_of(script: Script) -> list[Block]:
    """The script's cases and named functions. One without a title has all else."""
    blocks: dict[int, Block] = {}
    for call in script.matches("(call_expression)"):
        holder, title, is_case = _holder_of(script, call)
        block = blocks.setdefault(holder.id, Block(title, is_case, line_of(holder)))
        block.calls.add(_last_name(script, call))
        if assertion := _assertion_at(script, call):
            block.assertions.append(assertion)
    return list(blocks.values())


def _holder_of(script: Script, node: Node) -> tuple[Node, str, bool]:
    """The innermost case around a node, or else the outermost function that has a name."""
    found = (script.root, "", False)
    for outer in ancestry(node):
        if title := _title_of_case(script, outer):
            return outer, title, True
        if outer.type in _FUNCTIONS and (name := _name_of(script, outer)):
            found = (outer, name, False)
    return found


def _title_of_case(script: Script, node: Node) -> str | None:
    if node.type != "call_expression" or not _CASE.match(script.field(node, "function")):
        return None
    given = arguments(node)
    if len(given) < 2 or not any(argument.type in _FUNCTIONS for argument in given):
        return None
    return script.text(given[0]).strip("\"'`")


def _name_of(script: Script, function: Node) -> str:
    named = parent_by(function, "value", "variable_declarator") or function
    return script.field(named, "name")


def _last_name(script: Script, call: Node) -> str:
    callee = call.child_by_field_name("function")
    if callee and callee.type == "member_expression":
        return script.field(callee, "property")
    return script.text(callee)


def _assertion_at(script: Script, call: Node) -> Assertion | None:
    callee = spelled(script, call.child_by_field_name("function"))
    given = arguments(call)
    if _STARTS_A_CHAIN.fullmatch(callee):
        whole = _end_of_chain(call)
        compared = [*given[:1], *arguments(whole)] if whole != call else []
        text = spelled(script, whole)
        is_idle = whole == call
    elif _ASSERTS.fullmatch(callee) or _last_name(script, call) == "expect":
        # supertest hangs each `expect` on the one before, whose text is not its own.
        name = callee if _ASSERTS.fullmatch(callee) else "expect"
        text = name + spelled(script, call.child_by_field_name("arguments"))
        compared = given if _takes_values(callee) else []
        is_idle = False
    else:
        return None
    subject = spelled(script, next(iter(given), None))
    is_idle |= says_nothing(script, compared) or subject.endswith("||true")
    is_idle |= follows_a_return(call, _FUNCTIONS) or _is_swallowed(script, call)
    return Assertion(text, subject, line_of(call), is_idle, bool(_VAGUE.search(text)))


def _takes_values(callee: str) -> bool:
    """Any other is a helper or a request, which has its subject from elsewhere."""
    return callee == "assert" or callee.startswith(("assert.", "t."))


def _end_of_chain(node: Node) -> Node:
    while outer := member_of(node) or call_of(node):
        node = outer
    return node


def _is_swallowed(script: Script, node: Node) -> bool:
    for outer in ancestry(node):
        if outer.type in _FUNCTIONS:
            return False
        if attempt := parent_by(outer, "body", "try_statement"):
            handler = script.field(attempt, "handler")
            if handler and not _PASSES_ERROR_ON.search(handler):
                return True
    return False
