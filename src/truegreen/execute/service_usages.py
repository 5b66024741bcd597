"""Credits the files of a round with what its services used, and what reached them through one.

No probe sees into a service, so each file becomes opaque, and its trace must stand in for the rest.
"""

from collections.abc import Collection

from msgspec import structs

from truegreen.execute.job import GateJob
from truegreen.model.gate import GateResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import RoundTrace, Trace, joined
from truegreen.model.usage import Usage, may_use_service
from truegreen.syntax.dialects import is_module


def with_service_use(job: GateJob, ran: Collection[TestFile], result: GateResult) -> GateResult:
    """The result, in which each file that `ran` depends on the services too."""
    reason = may_use_service(job.gate.services)
    trace = result.trace
    common = _for_every_file(job, trace)
    usages = {}
    own = {}
    for test in result.files.keys() & set(ran):
        usage = result.files[test].usage
        seen: Trace | None = Trace()
        if usage is None or usage.opaque:
            seen = trace.own.get(test) if trace else None
        if credited := joined([seen, common]):
            own[test] = credited
        if usage or (credited and not job.gate.records_usage):
            usages[test] = structs.replace(usage or Usage(), opaque=reason)
    if trace:
        result = structs.replace(result, trace=structs.replace(trace, own=own))
    return result.with_usages(usages)


def _for_every_file(job: GateJob, trace: RoundTrace | None) -> Trace | None:
    """What may have gone into a service. None if that is not known.

    If the files share one, that is all that any of them opened. So it is if a service runs code of
    the tree, which may load more at any time: the trace cannot tell that from a test's doing.
    """
    tracing = job.workspace.tracing
    if trace is None or tracing is None:
        return None
    # The start for a listing counts too: a later one may open only the bytecode that it left.
    starts = job.workspace.service_starts
    starting = joined([tracing.during((one.began, one.ready)) for one in starts])
    found = joined([tracing.during((one.began, one.prepared)) for one in starts])
    if starting is None or found is None:
        return None
    if job.workspace.gate.shared_service or any(map(is_module, starting.opened)):
        found = trace.whole
    return structs.replace(found, may_measure=False)
