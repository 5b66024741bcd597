"""Starts a gate's runner to ask which files are its tests."""

from truegreen.config.gates import TestGate
from truegreen.context.gate import ResolvedGate
from truegreen.execute.job import GateJob, job_in
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.suite import Suite
from truegreen.model.trace import Trace
from truegreen.model.verdict import Diagnostic
from truegreen.runners.protocol import NoListing, as_runner_job
from truegreen.runners.registry import adapter_for, found_command
from truegreen.runners.versions import foreign_runner, unsupported


def why_runner_unfit(gate: ResolvedGate) -> Diagnostic | None:
    """Why the runner that the gate would start cannot stand for the project's."""
    config = gate.config
    context = gate.context
    if not isinstance(config, TestGate):
        return None
    command = config.command or found_command(config, context.tree, context.cache)
    return foreign_runner(command, config, gate.toolset) or unsupported(config, gate.toolset)


def ask_runner(lease: WorkspaceLease) -> tuple[Suite, Trace | None]:
    """The runner's own list, and what it opened for that. It runs no test. Raises `NoListing`."""
    gate = lease.gate
    assert isinstance(gate.config, TestGate)
    if problem := why_runner_unfit(gate):
        raise NoListing(problem)
    workspace = lease.open()
    if not gate.config.services:
        return _list_in(job_in(workspace))
    from truegreen.execute.served import listing_with_services

    with listing_with_services(job_in(workspace)) as job:
        return _list_in(job)


def _list_in(gate_job: GateJob) -> tuple[Suite, Trace | None]:
    job = as_runner_job(gate_job)
    list_suite = adapter_for(job.gate.runner).listing
    tracing = gate_job.workspace.tracing
    if tracing is None:
        return list_suite(job), None
    began = tracing.now()
    suite = list_suite(job)
    if tracing.now() == began:
        return suite, None  # The adapter has read the files by itself, and that is in no trace.
    return suite, tracing.so_far()
