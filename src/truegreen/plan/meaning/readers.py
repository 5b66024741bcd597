"""Which tools read manifests for a gate, where its command shows them all."""

from collections.abc import Sequence
from enum import Enum, auto

from truegreen.config.gates import Gate, TestGate
from truegreen.project.package_json import PackageJson
from truegreen.runners.programs import program_in, steps_of
from truegreen.runners.starting import starts_runner_directly


class Reader(Enum):
    """The tools of a gate, by what they take from a manifest."""

    # A test runner with its runtime and its compilers.
    NODE_RUNNER = auto()
    DENO_RUNNER = auto()
    PYTHON_RUNNER = auto()
    TSC = auto()
    MYPY = auto()


_RUNNER_ON = {
    "Node": Reader.NODE_RUNNER,
    "Deno": Reader.DENO_RUNNER,
    "Python": Reader.PYTHON_RUNNER,
}
# Linters and formatters are absent, since they may check a manifest's own text.
_CHECKERS = {"tsc": Reader.TSC, "mypy": Reader.MYPY}


def reader_of(gate: Gate, manifest: PackageJson) -> Reader | None:
    """None if any other program may take part. `manifest` is the one in the gate's folder."""
    if gate.browses or gate.is_internal or gate.outputs:
        return None
    if isinstance(gate, TestGate):
        if starts_runner_directly(gate):
            return _RUNNER_ON[gate.runner.runtime]
        return None
    readers = {_checker_in(step.words) for step in steps_of(gate, manifest)}
    if len(readers) == 1:
        return readers.pop()
    return None


def _checker_in(words: Sequence[str]) -> Reader | None:
    """A program that is named by a path may be a script of the project's."""
    return _CHECKERS.get(program_in(words))
