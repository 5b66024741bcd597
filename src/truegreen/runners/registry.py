"""The table of runners, and the one place where their adapters are loaded.

Every check imports the specs, so they are plain data. An adapter is imported only when a gate
must list or run tests.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from truegreen.config.gates import EachGate, Gate, TestGate
from truegreen.git.tree import Tree
from truegreen.model.runner_spec import RunnerLanguage, RunnerSpec
from truegreen.model.suite import TestFile
from truegreen.runners.deno import DENO
from truegreen.runners.jest import JEST
from truegreen.runners.mocha import MOCHA
from truegreen.runners.node import NODE
from truegreen.runners.playwright import PLAYWRIGHT
from truegreen.runners.pytest import PYTEST
from truegreen.runners.unittest import UNITTEST
from truegreen.runners.vitest import VITEST
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

if TYPE_CHECKING:
    from truegreen.runners.protocol import Adapter, RunnerJob, StandingRunner

# The runners that a config can name. The first serves as the example in hints.
RUNNERS = {
    spec.name: spec for spec in (VITEST, JEST, MOCHA, NODE, DENO, PYTEST, UNITTEST, PLAYWRIGHT)
}


def adapter_for(runner: RunnerSpec) -> "Adapter":
    """Load the module that lists and runs this runner's tests."""
    adapter: Adapter = import_module(runner.adapter)
    return adapter


def start_standing(job: "RunnerJob", tests: Sequence[TestFile]) -> "StandingRunner":
    """Start the job's runner so that it stays up. Its spec must have `standing`."""
    module = job.gate.runner.standing
    assert module is not None
    standing: StandingRunner = import_module(module).start(job, tests)
    return standing


def probes_version(gate: Gate) -> str | None:
    """The part of a gate's key that voids its passes when a probe or an adapter changes.

    None for a gate in whose verdict they play no part.
    """
    if isinstance(gate, TestGate):
        package = gate.runner.adapter.split(".")[1:-1]
        return code_digest("runners", "/".join(package))
    if isinstance(gate, EachGate):
        return code_digest("runners")
    if gate.browses:
        return code_digest("runners/probes")
    return None


def found_command(gate: Gate, tree: Tree, cache: Cache) -> tuple[str, ...]:
    """What starts the gate's runner, where the tree's own scripts decide that. Otherwise empty."""
    if not isinstance(gate, TestGate) or gate.command or gate.runner.finds_command is None:
        return ()
    module = gate.runner.finds_command

    def find() -> list[str]:
        return list(import_module(module).command_in(tree, gate.folder))

    version = [probes_version(gate), code_digest("project/detection/commands.py")]
    key = digest("found command", version, tree.id, gate.folder)
    return tuple(cache.remember(key, list[str], find))


def config_files(language: RunnerLanguage) -> tuple[str, ...]:
    """Globs of the configs of every runner of a language. One runner may read another's."""
    globs: list[str] = []
    for runner in RUNNERS.values():
        if runner.language == language:
            globs.extend(runner.config_files)
    return tuple(globs)
