"""The rules of the config that its types cannot express.

The checks for services, rules, guards and closed hours are loaded only for a config that has such a
table, since every commit waits for this module.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from truegreen.config.browser import hostname_faults
from truegreen.config.containers import container_faults
from truegreen.config.controls import control_faults
from truegreen.config.coverage import coverage_faults
from truegreen.config.faults import Fault, Key, name_faults, path_faults, unknown_gate_faults
from truegreen.config.file_faults import file_faults
from truegreen.config.gates import GateTable
from truegreen.config.ledger import ledger_faults
from truegreen.config.schema import Sandbox, Select, WrittenPolicy
from truegreen.model.runner_spec import RunnerSpec

_GIT_VARIABLE = r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|\w*OBJECT_DIRECTOR\w+)"
_ONLY_WITH_RUNNER = "this is only for a gate with a `runner`"


def inconsistencies(policy: WrittenPolicy, runners: Mapping[str, RunnerSpec]) -> Iterator[Fault]:
    """Every fault of a config whose values all have the right types."""
    for name, gate in policy.gates.items():
        yield from _gate_faults(name, gate, runners)
        yield from unknown_gate_faults(("gates", name, "needs"), gate.needs, policy.gates)
    yield from _cycle_faults(policy.gates)
    yield from _sandbox_faults(policy.sandbox)
    yield from _service_faults(policy)
    yield from _rule_faults(policy)
    catchers: dict[str, Collection[str]] = {
        "gate": policy.gates,
        "rule": policy.rules,
        "guard": policy.guards,
    }
    for name, control in policy.controls.items():
        yield from control_faults(name, control, catchers)
    yield from path_faults(("change", "sources"), policy.change.sources or ())
    if policy.coverage:
        yield from coverage_faults(policy.coverage, policy.gates)
    if policy.ledger:
        yield from ledger_faults(policy.ledger, policy.sandbox.env)
    yield from _push_faults(policy)
    yield from _guard_faults(policy)
    yield from _select_faults(policy.select)


def _gate_faults(name: str, gate: GateTable, runners: Mapping[str, RunnerSpec]) -> Iterator[Fault]:
    key = ("gates", name)
    yield from name_faults(*key)
    if (gate.run is None) == (gate.runner is None):
        example = next(iter(runners))
        hint = (
            f'Give it a command, as in run = "eslint .", or a runner, as in runner = "{example}".'
        )
        yield Fault(key, "a gate needs exactly one of `run` and `runner`", hint)
    if gate.runner is None:
        yield from _faults_without_runner(key, gate)
    yield from _isolate_faults(key, gate, runners)
    yield from file_faults(key, gate)
    if gate.outputs and (gate.each or gate.runner):
        cause = "a gate that may run only some of its files cannot have outputs"
        yield Fault((*key, "outputs"), cause, "Build in a command gate, and name that in `needs`.")
    if gate.triggers is not None and gate.stage != "full":
        yield Fault((*key, "triggers"), "only a full gate has triggers", 'Add stage = "full".')
    yield from _process_faults(key, gate)


def _faults_without_runner(key: Key, gate: GateTable) -> Iterator[Fault]:
    for field in ("tests", "command", "args"):
        if getattr(gate, field):
            yield Fault((*key, field), _ONLY_WITH_RUNNER, "Put it into `run`.")
    if gate.thresholds != "always":
        yield Fault((*key, "thresholds"), _ONLY_WITH_RUNNER, "A command always runs whole.")


def _isolate_faults(
    key: Key, gate: GateTable, runners: Mapping[str, RunnerSpec]
) -> Iterator[Fault]:
    isolating = [runner.name for runner in runners.values() if runner.can_isolate]
    if gate.isolate and gate.runner not in isolating:
        cause = f"this is only for a {' or '.join(isolating)} gate"
        yield Fault((*key, "isolate"), cause, "Remove it.")


def _process_faults(key: Key, gate: GateTable) -> Iterator[Fault]:
    """Check what goes into a gate's process: its words, its variables and its paths."""
    for words in (gate.run, gate.fix, gate.command, gate.args, gate.set_env.values()):
        if "\0" in "".join(words or ()):
            yield Fault(key, "a command or a variable holds a NUL character", "Remove it.")
            break
    yield from _variable_faults((*key, "set_env"), gate.set_env)
    if gate.folder:
        yield from _literal_path_faults((*key, "dir"), [gate.dir])
    yield from _literal_path_faults((*key, "caches"), gate.caches)
    for field in ("each", "tests", "inputs", "outputs", "triggers"):
        yield from path_faults((*key, field), getattr(gate, field) or ())


def _cycle_faults(gates: Mapping[str, GateTable]) -> Iterator[Fault]:
    needs = {name: gate.needs for name, gate in gates.items()}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = list(reversed(error.args[1]))
        cause = f"gates need each other: {' -> '.join(cycle)}"
        yield Fault(("gates", cycle[0], "needs"), cause, "Drop one need.")


def _sandbox_faults(sandbox: Sandbox) -> Iterator[Fault]:
    yield from _variable_faults(("sandbox", "env"), sandbox.env)
    yield from _lend_faults(("sandbox", "lend"), sandbox.lend)
    yield from container_faults(sandbox)
    if sandbox.hostname is not None:
        yield from hostname_faults(sandbox.hostname)


def _service_faults(policy: WrittenPolicy) -> Iterator[Fault]:
    users = {name: gate for name, gate in policy.gates.items() if gate.services}
    if not policy.services and not users:
        return
    from truegreen.config.service_faults import service_faults, use_faults

    for name, service in policy.services.items():
        yield from service_faults(name, service)
        yield from _variable_faults(("services", name, "set_env"), service.set_env)
    for name, gate in users.items():
        yield from use_faults(("gates", name), gate, policy.services)


def _rule_faults(policy: WrittenPolicy) -> Iterator[Fault]:
    if not policy.rules:
        return
    from truegreen.config.rule_faults import rule_faults

    for name, rule in policy.rules.items():
        yield from rule_faults(name, rule)


def _push_faults(policy: WrittenPolicy) -> Iterator[Fault]:
    if policy.push.closed is None:
        return
    from truegreen.config.push_faults import closed_faults

    yield from closed_faults(policy.push.closed)


def _guard_faults(policy: WrittenPolicy) -> Iterator[Fault]:
    if not policy.guards:
        return
    from truegreen.config.guard_faults import guard_faults

    for name, guard in policy.guards.items():
        key = ("guards", name)
        yield from guard_faults(name, guard)
        process = GateTable(command=guard.command, set_env=guard.set_env, dir=guard.dir)
        yield from _process_faults(key, process)
        yield from unknown_gate_faults((*key, "needs"), guard.needs, policy.gates)


def _select_faults(select: Select) -> Iterator[Fault]:
    for field in ("docs", "shared", "always", "quarantine", "map", "loads"):
        yield from path_faults(("select", field), getattr(select, field) or ())
    for targets in select.map.values():
        yield from path_faults(("select", "map"), targets)
    for targets in select.loads.values():
        yield from path_faults(("select", "loads"), targets)


def _variable_faults(key: Key, names: Iterable[str]) -> Iterator[Fault]:
    for name in names:
        if not re.fullmatch(r"[^=\0\s]+", name):
            cause = f"{name!r} is not a variable's name"
            yield Fault(key, cause, "Give values in a gate's `set_env`.")
        elif re.fullmatch(_GIT_VARIABLE, name):
            cause = f"{name} would let a gate write to your repository"
            yield Fault(key, cause, "Remove it: a gate has its own.")


def _lend_faults(key: Key, paths: Iterable[str]) -> Iterator[Fault]:
    for path in paths:
        if path.startswith("!"):
            yield Fault(key, f"{path!r} is an exclusion, and this takes none", "Narrow the glob.")
        yield from path_faults(key, [path.removeprefix("./")])


def _literal_path_faults(key: Key, paths: Iterable[str]) -> Iterator[Fault]:
    for path in paths:
        if "*" in path or path.startswith("!"):
            cause = f"{path!r} is a glob, and this takes plain paths"
            yield Fault(key, cause, "Name each file or folder.")
        yield from path_faults(key, [path.removeprefix("./")])
