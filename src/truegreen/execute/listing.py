"""Starts a gate's runner to ask which files are its tests."""

from truegreen.config.gates import TestGate
from truegreen.execute.job import job_in
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.suite import Suite
from truegreen.runners.protocol import NoListing, as_runner_job
from truegreen.runners.registry import adapter_for
from truegreen.runners.versions import unsupported


def ask_runner(lease: WorkspaceLease) -> Suite:
    """The runner's own list. It runs no test. Raises `NoListing`."""
    gate = lease.gate
    assert isinstance(gate.config, TestGate)
    if problem := unsupported(gate.config, gate.toolset):
        raise NoListing(problem)
    job = job_in(lease.open())
    return adapter_for(gate.config.runner).listing(as_runner_job(job))
