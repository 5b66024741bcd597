"""For `doctor`: the programs that a gate's commands start, and which of them cannot be found."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from itertools import takewhile

from truegreen.config.gates import TestGate
from truegreen.context.gate import ResolvedGate
from truegreen.execute.job import job_in
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.verdict import Diagnostic
from truegreen.model.words import in_folder
from truegreen.project.detection.scripts import NeedsShell, steps
from truegreen.project.package_json import PackageJson
from truegreen.setup.findings import Finding, problem
from truegreen.syntax.shell_commands import leading_commands

# After one of these, a name may lead somewhere else.
_CHANGE_LOOKUP = ("cd", "pushd", "export", ".", "source", "eval", "alias")
# A shell's own commands count too.
_LOOK_UP = ("/bin/sh", "-c", 'command -v "$0"')
# No script can have this name, or be its `pre` or `post` script.
_GATE_SCRIPT = "\0"


def missing_programs(lease: WorkspaceLease, topic: str) -> Iterator[Finding]:
    """A finding for each. It is an error only if nothing could supply the program in a check."""
    gate = lease.gate
    config = gate.config
    place = in_folder(config.folder)
    hint = f"Install the project's dependencies {place}, or put the program on PATH."
    needed = _programs(gate, config.stated_command)
    if not config.stated_command and isinstance(config, TestGate):
        needed = list(config.runner.programs)
    for program in dict.fromkeys([*needed, *_programs(gate, config.fix or ())]):
        if not _can_find(program, lease):
            not_found = Diagnostic("never-started", f"{program} cannot be found", hint)
            is_error = program in needed and not _may_be_supplied(gate, program, needed[0])
            yield problem(topic, not_found, is_error=is_error)


def _programs(gate: ResolvedGate, command: str | tuple[str, ...]) -> list[str]:
    """Those that it names, and those of the package's scripts that it calls."""
    if isinstance(command, str):
        commands = leading_commands(command)
    elif command:
        commands = [(command[0], shlex.join(command))]
    else:
        return []
    programs = []
    for program, text in takewhile(lambda one: one[0] not in _CHANGE_LOOKUP, commands):
        programs.append(program)
        programs.extend(_behind(gate, text))
    return [program for program in programs if "{" not in program]  # As in `{file}`.


def _behind(gate: ResolvedGate, command: str) -> Iterator[str]:
    """What a launcher such as `npx`, or a call of a script, starts in its turn."""
    if (gate.toolset.source / ".pnp.cjs").exists():
        return  # Yarn's Plug'n'Play puts no program on a PATH of ours.
    scripts = PackageJson.in_tree(gate.context.tree, gate.config.folder).specs("scripts")
    try:
        found = steps({**scripts, _GATE_SCRIPT: command}, _GATE_SCRIPT)
    except NeedsShell:
        return
    for step in found:
        program = step.words[0]
        if program in _CHANGE_LOOKUP or "PATH" in step.env:
            return
        is_launchers_own = program.startswith("-") or "@" in program
        if not is_launchers_own:
            yield program


def _can_find(program: str, lease: WorkspaceLease) -> bool:
    gate = lease.gate
    if gate.engine.image:
        return job_in(lease.open()).run([*_LOOK_UP, program]).clean
    if "/" in program:
        return os.access(gate.toolset.source / gate.config.folder / program, os.X_OK)
    env = {"PATH": os.pathsep.join(map(str, gate.toolset.path)), **gate.toolset.variables}
    return subprocess.run([*_LOOK_UP, program], env=env, capture_output=True).returncode == 0


def _may_be_supplied(gate: ResolvedGate, program: str, first: str) -> bool:
    """A build that it needs could make the program. An earlier command could make or fetch it."""
    gates = gate.context.policy.gates
    if any(gates[name].outputs for name in gate.config.needs):
        return True
    return program != first and ("/" in program or gate.network != "none")
