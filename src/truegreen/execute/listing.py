"""Starts a gate's runner to ask which files are its tests."""

from truegreen.config.gates import TestGate
from truegreen.execute.job import job_in
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.suite import Suite
from truegreen.model.trace import Trace
from truegreen.runners.protocol import NoListing, as_runner_job
from truegreen.runners.registry import adapter_for
from truegreen.runners.versions import unsupported


def ask_runner(lease: WorkspaceLease) -> tuple[Suite, Trace | None]:
    """The runner's own list, and what it opened for that. It runs no test. Raises `NoListing`."""
    gate = lease.gate
    assert isinstance(gate.config, TestGate)
    if problem := unsupported(gate.config, gate.toolset):
        raise NoListing(problem)
    workspace = lease.open()
    job = as_runner_job(job_in(workspace))
    list_suite = adapter_for(gate.config.runner).listing
    tracing = workspace.tracing
    if tracing is None:
        return list_suite(job), None
    began = tracing.now()
    suite = list_suite(job)
    if tracing.now() == began:
        return suite, None  # The adapter has read the files by itself, and that is in no trace.
    return suite, tracing.so_far()
