"""Gives each file that passed in a round the part of the trace that counts for it."""

from collections.abc import Callable, Collection

from msgspec import structs

from truegreen.model.gate import GateResult
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import GIT, RoundTrace, Trace, joined
from truegreen.model.usage import UNRECORDED, Usage
from truegreen.model.verdict import Verdict


def with_traces(
    result: GateResult,
    ran: Collection[TestFile],
    is_setting: Callable[[str], bool],
    *,
    records_usage: bool,
) -> GateResult:
    """The result, in which the usages of the files that `ran` have their traces.

    `is_setting` tells the manifests and configs, which the runner opens on behalf of every file.
    """
    if result.trace is None:
        return result
    common = _for_every_file(result.trace, is_setting)
    usages = {}
    for test in ran:
        file = result.files.get(test)
        if file is None or file.status is not Verdict.PASS:
            continue
        if usage := _with_trace(file, result.trace.own.get(test), common, records_usage):
            usages[test] = usage
    return result.with_usages(usages)


def _for_every_file(trace: RoundTrace, is_setting: Callable[[str], bool]) -> Trace:
    """A setting counts even if some test was seen to read it. That may not be its only reader."""
    consulted = tuple(filter(is_setting, trace.whole.opened))
    return Trace(opened=tuple(sorted(trace.unexplained.difference(consulted))), consulted=consulted)


def _with_trace(
    file: FileResult, own: Trace | None, common: Trace, records_usage: bool
) -> Usage | None:
    """None if no trace covers all that the file's probe has missed."""
    usage = file.usage
    if usage is None and not records_usage:
        # Its own trace has all that it could have opened.
        usage = Usage(opaque=UNRECORDED)
        common = Trace()
    if usage is None:
        return None
    if usage.opaque:
        trace = joined([own, common])
    elif GIT in common.opened:
        trace = None
    else:
        trace = common
    if trace is None:
        return None
    return structs.replace(usage, trace=trace)
