"""The rules of the config that its types cannot express."""

import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from truegreen.config.browser import hostname_faults
from truegreen.config.containers import container_faults
from truegreen.config.controls import control_faults
from truegreen.config.coverage import coverage_faults
from truegreen.config.faults import Fault, name_faults, nearest, path_faults
from truegreen.config.gates import GateTable
from truegreen.config.ledger import ledger_faults
from truegreen.config.push import closed_faults
from truegreen.config.schema import WrittenPolicy
from truegreen.model.runner_spec import RunnerSpec

_GATE_PATHS = ("each", "tests", "inputs", "outputs", "triggers")


def inconsistencies(policy: WrittenPolicy, runners: Mapping[str, RunnerSpec]) -> Iterator[Fault]:
    for name, gate in policy.gates.items():
        yield from _gate_faults(name, gate, runners)
        for needed in gate.needs:
            if needed not in policy.gates:
                yield Fault(
                    ("gates", name, "needs"),
                    f"there is no gate {needed!r}",
                    nearest(needed, policy.gates),
                )
    try:
        TopologicalSorter({name: gate.needs for name, gate in policy.gates.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield Fault(
            ("gates", cycle[0], "needs"),
            f"gates need each other: {' -> '.join(cycle)}",
            "Drop one need.",
        )
    yield from _variable_faults(("sandbox", "env"), policy.sandbox.env)
    yield from _literal_path_faults(("sandbox", "lend"), policy.sandbox.lend)
    yield from container_faults(policy.sandbox)
    if policy.sandbox.hostname is not None:
        yield from hostname_faults(policy.sandbox.hostname)
    if policy.rules:
        from truegreen.config.rule_faults import rule_faults

        yield from (
            fault for name, rule in policy.rules.items() for fault in rule_faults(name, rule)
        )
    for name, control in policy.controls.items():
        yield from control_faults(name, control, policy.gates, policy.rules)
    yield from path_faults(("change", "sources"), policy.change.sources or ())
    if policy.coverage:
        yield from coverage_faults(policy.coverage, policy.gates)
    if policy.ledger:
        yield from ledger_faults(policy.ledger, policy.sandbox.env)
    if policy.push.closed:
        yield from closed_faults(policy.push.closed)
    if policy.guards:
        yield from _guard_faults(policy)
    select = policy.select
    for field in ("docs", "shared", "always", "quarantine", "map", "loads"):
        yield from path_faults(("select", field), getattr(select, field) or ())
    for field, table in (("map", select.map), ("loads", select.loads)):
        yield from path_faults(
            ("select", field), (path for paths in table.values() for path in paths)
        )


def _gate_faults(name: str, gate: GateTable, runners: Mapping[str, RunnerSpec]) -> Iterator[Fault]:
    key = ("gates", name)
    yield from name_faults(*key)
    if (gate.run is None) == (gate.runner is None):
        hint = f'Give it a command, as in run = "eslint .", or a runner, as in runner = "{next(iter(runners))}".'
        yield Fault(key, "a gate needs exactly one of `run` and `runner`", hint)
    for field in ("tests", "command", "args"):
        if getattr(gate, field) and gate.runner is None:
            yield Fault(
                (*key, field), "this is only for a gate with a `runner`", "Put it into `run`."
            )
    if gate.thresholds != "always" and gate.runner is None:
        yield Fault(
            (*key, "thresholds"),
            "this is only for a gate with a `runner`",
            "A command always runs whole.",
        )
    sharing = [runner.name for runner in runners.values() if runner.shares_process]
    if gate.isolate and gate.runner not in sharing:
        yield Fault(
            (*key, "isolate"),
            f"this is only for a {' or '.join(sharing)} gate",
            "Other runners keep files apart themselves.",
        )
    if gate.each and gate.runner:
        yield Fault(
            (*key, "each"),
            "this is only for a gate with `run`",
            "Use `tests` to choose a runner's files.",
        )
    elif gate.run is not None:
        yield from _placeholder_faults((*key, "run"), gate.run, each=bool(gate.each))
    if gate.outputs and (gate.each or gate.runner):
        hint = "Build in a command gate, and name that in `needs`."
        yield Fault(
            (*key, "outputs"),
            "a gate that may run only some of its files cannot have outputs",
            hint,
        )
    if gate.triggers is not None and gate.stage != "full":
        yield Fault((*key, "triggers"), "only a full gate has triggers", 'Add stage = "full".')
    yield from _process_faults(key, gate)


def _process_faults(key: tuple[str, ...], gate: GateTable) -> Iterator[Fault]:
    words = (gate.run,) if isinstance(gate.run, str) else gate.run or ()
    if any(
        "\0" in word for word in (*words, *(gate.command or ()), *gate.args, *gate.set_env.values())
    ):
        yield Fault(key, "a command or a variable holds a NUL character", "Remove it.")
    yield from _variable_faults((*key, "set_env"), gate.set_env)
    yield from _literal_path_faults((*key, "dir"), [gate.dir] if gate.folder else [])
    yield from _literal_path_faults((*key, "caches"), gate.caches)
    for field in _GATE_PATHS:
        yield from path_faults((*key, field), getattr(gate, field) or ())


def _guard_faults(policy: WrittenPolicy) -> Iterator[Fault]:
    from truegreen.config.guard_faults import guard_faults

    for name, guard in policy.guards.items():
        key = ("guards", name)
        yield from guard_faults(name, guard)
        yield from _process_faults(
            key, GateTable(command=guard.command, set_env=guard.set_env, dir=guard.dir)
        )
        for needed in (needed for needed in guard.needs if needed not in policy.gates):
            yield Fault(
                (*key, "needs"), f"there is no gate {needed!r}", nearest(needed, policy.gates)
            )


def _placeholder_faults(
    key: tuple[str, ...], run: str | tuple[str, ...], *, each: bool
) -> Iterator[Fault]:
    example = 'Write it as a list, such as ["bash", "-n", "{file}"].'
    if isinstance(run, str):
        if each or re.search(r"(?<!\$)\{file\}", run):
            yield Fault(
                key,
                "{file} is for the list form, in a gate with `each`: a shell would read the name",
                example,
            )
    elif each != any("{file}" in word for word in run):
        yield Fault(
            key,
            "`each` and {file} go together",
            example if each else "Add `each`, with the files' globs.",
        )


def _variable_faults(key: tuple[str, ...], names: Iterable[str]) -> Iterator[Fault]:
    for name in names:
        if not re.fullmatch(r"[^=\0\s]+", name):
            yield Fault(
                key, f"{name!r} is not a variable's name", "Give values in a gate's `set_env`."
            )
        elif re.fullmatch(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|\w*OBJECT_DIRECTOR\w+)", name):
            yield Fault(
                key,
                f"{name} would let a gate write to your repository",
                "Remove it: a gate has its own.",
            )


def _literal_path_faults(key: tuple[str, ...], paths: Iterable[str]) -> Iterator[Fault]:
    for path in paths:
        if "*" in path or path.startswith("!"):
            yield Fault(
                key, f"{path!r} is a glob, and this takes plain paths", "Name each file or folder."
            )
        yield from path_faults(key, [path.removeprefix("./")])
