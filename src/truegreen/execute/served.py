"""Runs a round, a listing or a fixer of a gate that has services."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec import structs

from truegreen.execute.endings import Ran, lack_of_evidence
from truegreen.execute.job import GateJob
from truegreen.execute.service_usages import with_service_use
from truegreen.execute.services import ServiceFailure, Services
from truegreen.execute.workspace import Workspace
from truegreen.model.gate import GateResult, Round
from truegreen.model.verdict import Refusal, Verdict
from truegreen.runners.protocol import NoListing


def round_with_services(
    run: Callable[[GateJob], Ran], job: GateJob, this_round: Round, earlier: GateResult
) -> Ran:
    """Call `run` while the services are up. If one fails, no result of the round counts."""
    services = Services(job.workspace)
    with services.stopping():
        try:
            services.start()
        except ServiceFailure as failure:
            return Ran(earlier, [lack_of_evidence(failure.diagnostic)])
        ran = run(job.with_new_deadline())
        statuses = {file.status for file in ran.result.files.values()}
        has_failure = bool(ran.findings or statuses - {Verdict.PASS})
        if deaths := services.deaths(after_failure=has_failure):
            return Ran(earlier, [lack_of_evidence(death) for death in deaths])
    if not this_round.tests:
        return ran
    tests = [decision.test for decision in this_round.tests]
    return Ran(with_service_use(job, tests, ran.result), ran.findings)


@contextmanager
def listing_with_services(job: GateJob) -> Iterator[GateJob]:
    """A job whose first child starts the services. Raises `NoListing` if one fails.

    The project's code runs in a listing. Without its services it might fail, list fewer files, or
    reach a server of the user's own.
    """
    services = Services(job.workspace)

    def served(argv: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        services.start()
        return list(argv), dict(env)

    with services.stopping():
        try:
            yield structs.replace(job, wrapper=served)
        except ServiceFailure as failure:
            raise NoListing(failure.diagnostic) from None
        except NoListing:
            _refuse_deaths(services, after_failure=True)
            raise
        _refuse_deaths(services, after_failure=False)


@contextmanager
def serving(workspace: Workspace) -> Iterator[None]:
    """Keep the gate's services up, if it has any. Raises `Refusal` if one fails."""
    services = Services(workspace)
    with services.stopping():
        try:
            services.start()
        except ServiceFailure as failure:
            raise Refusal(failure.diagnostic) from None
        yield
        if deaths := services.deaths(after_failure=False):
            raise Refusal(*deaths)


def _refuse_deaths(services: Services, *, after_failure: bool) -> None:
    if deaths := services.deaths(after_failure=after_failure):
        raise NoListing(deaths[0])
