"""Divides the trace of a round among its files, by when each ran a program that nobody watched."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import structs

from truegreen.config.gates import EachGate
from truegreen.execute.job import GateJob
from truegreen.execute.tracing import Tracing
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import RoundTrace, Trace, Unwatched
from truegreen.runners.recording.witnessed import not_witnessed
from truegreen.sandbox.tracer import Span
from truegreen.state.files import walk


def divide_trace(
    job: GateJob,
    results: Mapping[TestFile, FileResult],
    began: int,
    ended: Mapping[TestFile, int],
) -> RoundTrace | None:
    """None if there is no trace. The round `began`, and each file `ended`, at these positions."""
    tracing = job.workspace.tracing
    if tracing is None or job.records == "none" or job.collector:
        return None
    whole = tracing.so_far()
    if whole is None:
        return None

    own: dict[TestFile, Trace] = {}
    spans = []
    is_each_apart = _leaves_nothing_between_files(job, tracing)
    for test, result in results.items():
        unwatched = _unwatched_part(job, result)
        if unwatched is None or unwatched.escapes:
            continue
        trace: Trace | None = whole
        if unwatched.after:
            spans.append((tracing.first_of(unwatched.after), ended[test]))
            trace = _trace_of_span(tracing, spans[-1], is_apart=is_each_apart)
        if trace:
            own[test] = structs.replace(trace, may_measure=unwatched.may_measure)

    # Before the round, the runner may have been asked for its files. No probe watches that.
    others = tracing.opened_outside([(0, began), *spans])
    if others is None:
        return None
    if not job.gate.records_usage and not any(result.usage for result in results.values()):
        # Each file has all that it could have opened.
        return RoundTrace(whole=whole, own=own)
    return RoundTrace(whole=whole, own=own, unexplained=not_witnessed(job, others, results))


def _trace_of_span(tracing: Tracing, span: Span, *, is_apart: bool) -> Trace | None:
    """A program may know a file from what an earlier one made of it, such as bytecode.

    So unless its test ran apart from the others, all that was opened before it counts too.
    """
    own = tracing.during(span)
    if own is None or is_apart:
        return own
    _, end = span
    since_start = tracing.during((0, end))
    if since_start is None:
        return None
    return structs.replace(own, opened=since_start.opened)


def _leaves_nothing_between_files(job: GateJob, tracing: Tracing) -> bool:
    """Whether no child of an `each` gate has left a file in any place that the next one sees."""
    workspace = job.workspace
    if not isinstance(job.gate, EachGate) or tracing.has_new_entries():
        return False
    if workspace.lent and workspace.gate.engine.image:
        return False
    # A lent folder is empty here if each child gets an overlay of its own.
    places = [workspace.home, workspace.temp, *(workspace.files / path for path in workspace.lent)]
    return not any(map(_holds_a_file, places))


def _holds_a_file(folder: Path) -> bool:
    try:
        return any(walk(folder))
    except OSError:
        return True


def _unwatched_part(job: GateJob, result: FileResult) -> Unwatched | None:
    """None if a probe saw all of the file's run."""
    if result.usage is None and not job.gate.records_usage:
        return result.unwatched
    if result.usage and result.usage.opaque:
        return result.unwatched
    return None
