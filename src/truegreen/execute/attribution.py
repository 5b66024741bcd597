"""Divides the trace of a round among its files, by when each ran a program that nobody watched."""

from collections.abc import Mapping

from msgspec import structs

from truegreen.execute.job import GateJob
from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import RoundTrace, Trace, Unwatched
from truegreen.runners.recording.witnessed import not_witnessed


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
    for test, result in results.items():
        unwatched = _unwatched_part(job, result)
        if unwatched is None or unwatched.escapes:
            continue
        trace: Trace | None = whole
        if unwatched.after:
            spans.append((tracing.first_of(unwatched.after), ended[test]))
            trace = tracing.during(spans[-1])
        if trace:
            own[test] = structs.replace(trace, may_measure=unwatched.may_measure)

    # Before the round, the runner may have been asked for its files. No probe watches that.
    others = tracing.opened_outside([(0, began), *spans])
    if others is None:
        return None
    if not job.gate.records_usage:
        # Each file has all that it could have opened.
        return RoundTrace(whole=whole, own=own)
    return RoundTrace(whole=whole, own=own, unexplained=not_witnessed(job, others, results))


def _unwatched_part(job: GateJob, result: FileResult) -> Unwatched | None:
    """None if a probe saw all of the file's run."""
    if job.gate.records_usage and not (result.usage and result.usage.opaque):
        return None
    return result.unwatched
