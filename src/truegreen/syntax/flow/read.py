"""From a file's text to its flow."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

from truegreen.syntax.components import blank
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import Flow, Scope, Site
from truegreen.syntax.flow.functions import Walker
from truegreen.syntax.flow.uncounted import sure_throws
from truegreen.syntax.parsing import parse
from truegreen.syntax.script import Script

_MULTIBYTE_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]+")
# The grammar reads `a && b!.c` as `(a && b)!.c`, and does the like with `as`, `satisfies` and
# `await f<T>()`.
_MISREAD_TYPES = """
(non_null_expression [(binary_expression) (unary_expression) (await_expression)]) @suffixed
(as_expression . (binary_expression operator: ["&&" "||" "??"])) @suffixed
(satisfies_expression . (binary_expression operator: ["&&" "||" "??"])) @suffixed
(call_expression function: (await_expression) type_arguments: (_) @arguments)
"""
# The walk takes a few frames for each level of nesting, and a long chain of `+` or `else if` nests
# deeply.
_FRAMES = 200_000
_WALKING = Lock()


def read_flow(text: str, dialect: Dialect) -> Flow:
    """Parse and walk a file. If it cannot be read in full, the flow's `errors` say where."""
    source = text.encode(errors="replace")
    _, flow = flow_in_bytes(source, dialect)
    if not text.isascii():
        _convert_offsets(flow, Utf16Offsets(source))
    return flow


def flow_in_bytes(source: bytes, dialect: Dialect) -> tuple[list[Script], Flow]:
    """A file's syntax trees, and its flow with their offsets."""
    scripts = [_without_misread_types(script) for script in parse(source, dialect)]
    if not scripts:
        return [], Flow()
    flow = _walk(scripts, len(source), dialect)
    flow.statements.sort(key=lambda statement: (statement.start, -statement.end))
    flow.branches.sort(key=lambda branch: (branch.start, -branch.end))
    throws: list[int] = []
    for script in scripts:
        throws.extend(sure_throws(script))
    for scope in flow.scopes:
        _order_counters(scope, throws)
    return scripts, flow


def _without_misread_types(script: Script) -> Script:
    """Parse again without the types that the grammar binds too loosely."""
    if script.dialect is Dialect.JAVASCRIPT:
        return script
    while found := script.captures(_MISREAD_TYPES):
        ranges = [(node.children[0].end_byte, node.end_byte) for node in found.get("suffixed", ())]
        ranges += [node.byte_range for node in found.get("arguments", ())]
        text = bytearray(script.repaired)
        for start, end in ranges:
            text[start:end] = blank(script.repaired[start:end])
        if text == script.repaired:
            break
        script = Script(script.source, script.dialect, bytes(text))
    return script


def _walk(scripts: Sequence[Script], length: int, dialect: Dialect) -> Flow:
    errors = []
    for script in scripts:
        errors += [node.start_byte for node in script.errors_outside_types()]
    walker = Walker(scripts[0])
    try:
        with _deep_recursion():
            walker.top(scripts, length, is_component=dialect is Dialect.COMPONENT)
    except RecursionError:
        return Flow(errors=[0])
    except (AssertionError, IndexError):
        # Recovery from an error can leave a node without the parts that its grammar requires.
        if not errors:
            raise
        return Flow(errors=errors)
    walker.flow.errors = errors
    return walker.flow


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """Raise the limit for the walk alone.

    On Python 3.11, the same limit keeps a decoder of nested JSON from overflowing the stack.
    """
    with _WALKING:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(_FRAMES)
        try:
            yield
        finally:
            sys.setrecursionlimit(usual)


def _order_counters(scope: Scope, throws: Sequence[int]) -> None:
    """Sort a scope's counters by offset, or drop them if V8 may have compiled only a part of it."""
    counters = sorted(zip(scope.offsets, scope.counters, strict=True))
    if any(map(scope.contains, throws)):
        counters = []
    scope.offsets = [offset for offset, _ in counters]
    scope.counters = [node for _, node in counters]


class Utf16Offsets:
    """Turns the parser's offsets, which count bytes of UTF-8, into V8's."""

    def __init__(self, source: bytes) -> None:
        self._ends = []
        # By how many bytes UTF-8 is ahead, before the first such character and after each.
        self._excess = [0]
        for character in _MULTIBYTE_CHARACTER.finditer(source):
            self._ends.append(character.end())
            # Four bytes make two units, and two or three make one.
            self._excess.append(self._excess[-1] + min(len(character[0]) - 1, 2))

    def of(self, offset: int) -> int:
        """V8's offset of the character that starts at this byte."""
        return offset - self._excess[bisect_right(self._ends, offset)]


def _convert_offsets(flow: Flow, units: Utf16Offsets) -> None:
    sites: list[Site] = [*flow.scopes, *flow.statements]
    for scope in flow.scopes:
        scope.body = units.of(scope.body)
        scope.offsets = list(map(units.of, scope.offsets))
    for statement in flow.statements:
        statement.head = units.of(statement.head)
        statement.guard = units.of(statement.guard)
    for branch in flow.branches:
        branch.start = units.of(branch.start)
        branch.end = units.of(branch.end)
        sites += branch.arms
    for fork in flow.forks:
        fork.start = units.of(fork.start)
        sites += [fork.test, *fork.arms]
    for site in sites:
        site.start = units.of(site.start)
        site.end = units.of(site.end)
    flow.errors = list(map(units.of, flow.errors))
