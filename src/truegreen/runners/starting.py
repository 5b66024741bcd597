"""Whether a gate's `command` starts its runner with no other program in between."""

import re
from collections.abc import Sequence

from truegreen.config.gates import TestGate
from truegreen.model.paths import basename
from truegreen.model.runner_spec import RunnerSpec

_PYTHON = re.compile(r"python[\d.]*")


def starts_runner_directly(gate: TestGate) -> bool:
    """A package manager or a script would pass on what it read, as in `npm_package_version`."""
    if not gate.command:
        return True
    program, *arguments = without_python(gate.command)
    if program == "node":
        return _node_starts_runner(arguments, gate.runner)
    is_runner = program == gate.runner.name or _is_installed_runner(program, gate.runner.name)
    return is_runner and "task" not in arguments


def _node_starts_runner(arguments: Sequence[str], runner: RunnerSpec) -> bool:
    if any(argument.partition("=")[0] == "--run" for argument in arguments):
        return False
    scripts = [argument for argument in arguments if not argument.startswith("-")]
    if runner.package is None:  # It comes with Node.
        return not scripts
    return bool(scripts) and _is_installed_runner(scripts[0], runner.name)


def _is_installed_runner(path: str, runner: str) -> bool:
    return "node_modules/" in path and basename(path).partition(".")[0] == runner


def without_python(words: Sequence[str]) -> Sequence[str]:
    """The words from the module on, if they begin like `python -m MODULE`."""
    if len(words) > 2 and _PYTHON.fullmatch(words[0]) and words[1] == "-m":
        return words[2:]
    return words
