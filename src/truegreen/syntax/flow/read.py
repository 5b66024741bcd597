"""From a file's text to its flow."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from threading import Lock

from truegreen.syntax.components import blank
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import Flow
from truegreen.syntax.flow.functions import Walker
from truegreen.syntax.flow.uncounted import sure_throws
from truegreen.syntax.parsing import parse
from truegreen.syntax.script import Script

_WIDE = re.compile(rb"[\xc2-\xf4][\x80-\xbf]+")
# The grammar reads `a && b!.c` as `(a && b)!.c`, and does the like with `as`, `satisfies` and `await f<T>()`.
_MISREAD = """
(non_null_expression [(binary_expression) (unary_expression) (await_expression)]) @suffixed
(as_expression . (binary_expression operator: ["&&" "||" "??"])) @suffixed
(satisfies_expression . (binary_expression operator: ["&&" "||" "??"])) @suffixed
(call_expression function: (await_expression) type_arguments: (_) @arguments)
"""
# The walk takes a few frames for each level of nesting, and a long chain of `+` or `else if` nests deeply.
_FRAMES = 200_000
_WALKING = Lock()


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """For the walk alone. On Python 3.11, the same limit keeps a decoder of nested JSON from overflowing the stack."""
    with _WALKING:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(_FRAMES)
        try:
            yield
        finally:
            sys.setrecursionlimit(usual)


def read_flow(text: str, language: Dialect) -> Flow:
    source = text.encode(errors="replace")
    scripts = list(map(_regrouped, parse(source, language)))
    if not scripts:
        return Flow()
    walker = Walker(scripts[0])
    errors = [node.start_byte for script in scripts for node in script.errors_outside_types()]
    try:
        with _deep_recursion():
            walker.top(scripts, len(source), is_component=language is Dialect.COMPONENT)
    except RecursionError:
        walker.flow, errors = Flow(), [0]
    except (AssertionError, IndexError):
        # Recovery from an error can leave a node without the parts that its grammar requires.
        if not errors:
            raise
        walker.flow = Flow()
    flow = walker.flow
    flow.errors = errors
    flow.statements.sort(key=lambda statement: (statement.start, -statement.end))
    flow.branches.sort(key=lambda branch: (branch.start, -branch.end))
    throws = [offset for script in scripts for offset in sure_throws(script)]
    for scope in flow.scopes:
        is_counted = not any(scope.start <= offset < scope.end for offset in throws)
        pairs = sorted(zip(scope.offsets, scope.counters, strict=True)) if is_counted else []
        scope.offsets, scope.counters = [offset for offset, _ in pairs], [node for _, node in pairs]
    if not text.isascii():
        _move(flow, _to_units(source))
    return flow


def _regrouped(script: Script) -> Script:
    """Parse again without the types that the grammar binds too loosely."""
    while script.dialect is not Dialect.JAVASCRIPT and (found := script.captures(_MISREAD)):
        text = bytearray(script.repaired)
        loose = [(node.children[0].end_byte, node.end_byte) for node in found.get("suffixed", ())]
        for start, end in (*loose, *(node.byte_range for node in found.get("arguments", ()))):
            text[start:end] = blank(script.repaired[start:end])
        if text == script.repaired:
            break
        script = Script(script.source, script.dialect, bytes(text))
    return script


def _to_units(source: bytes) -> Callable[[int], int]:
    ends = [found.end() for found in _WIDE.finditer(source)]
    extra = list(
        accumulate((min(len(found[0]) - 1, 2) for found in _WIDE.finditer(source)), initial=0)
    )
    return lambda offset: offset - extra[bisect_right(ends, offset)]


def _move(flow: Flow, units: Callable[[int], int]) -> None:
    sites = [
        *flow.scopes,
        *flow.statements,
        *(arm for branch in flow.branches for arm in branch.arms),
    ]
    for site in (*sites, *(inside for fork in flow.forks for inside in (fork.test, *fork.arms))):
        site.start, site.end = units(site.start), units(site.end)
    for scope in flow.scopes:
        scope.body, scope.offsets = units(scope.body), list(map(units, scope.offsets))
    for statement in flow.statements:
        statement.head, statement.guard = units(statement.head), units(statement.guard)
    for branch in flow.branches:
        branch.start, branch.end = units(branch.start), units(branch.end)
    for fork in flow.forks:
        fork.start = units(fork.start)
    flow.errors = list(map(units, flow.errors))
