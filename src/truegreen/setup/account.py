"""What `init` tells: the gates that it wrote, the checks that it left, and what to run next."""

from collections.abc import Iterable
from pathlib import Path
from textwrap import shorten, wrap

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.load import CONFIG
from truegreen.config.workspace.tables import Workspace
from truegreen.project.detection.findings import Skipped
from truegreen.runners.detection.gates import Detected
from truegreen.runners.detection.proposals import command_of

_WIDTH = 90
_MOST_LISTED = 8


class Account(Struct, frozen=True):
    """The lines to print before those about the hooks, and after them."""

    found: list[str]
    next_steps: list[str]


def account_of(detected: Detected, root: Path) -> Account:
    """For the config that was written in the checkout at `root`."""
    return Account([*_gates(detected), *_omissions(detected)], _next_steps(detected, root))


def by_reason(skipped: Iterable[Skipped]) -> dict[str, list[Skipped]]:
    """Groups the checks that were left out."""
    groups: dict[str, list[Skipped]] = {}
    for one in skipped:
        groups.setdefault(one.reason, []).append(one)
    return groups


def _gates(detected: Detected) -> list[str]:
    if not detected.gates and not detected.workspace:
        return [f"Wrote {CONFIG}, but found no test runner or linter: add a gate to it."]
    lines = [f"Wrote {CONFIG}, with these gates:"]
    width = max(map(len, detected.gates), default=0)
    for name, gate in detected.gates.items():
        description = _description(gate)
        if source := detected.sources.get(name):
            description += f", from {_short(source)}"
        lines.append(f"  {name:{width}}  {description}")
    if detected.workspace:
        lines += _package_gates(detected.workspace)
    for name, whole in detected.runs_whole.items():
        lines.append(f"The gate {name} runs all its tests each time: {whole.cause}.")
    return lines


def _package_gates(workspace: Workspace) -> list[str]:
    lines = ["  (in each package of the workspace that they fit)"]
    width = max(map(len, workspace.gates))
    for name, table in workspace.gates.items():
        description = _description(table)
        if table.replaces:
            description += f", in place of {table.replaces}"
        lines.append(f"  {name:{width}}  {description}")
    return lines


def _description(gate: GateTable) -> str:
    if gate.runner:
        description = f"the {gate.runner} tests that a change can affect"
    elif gate.each:
        description = f"{command_of(gate).split()[0]}, by file"
    else:
        description = _short(command_of(gate))
    if gate.stage == "full":
        description += ", in the full stage"
    if gate.stage == "manual" and gate.each:
        description += ", only to mend files"
    elif gate.stage == "manual":
        description += ", where a gate needs it"
    return description


def _omissions(detected: Detected) -> list[str]:
    lines = []
    for name, left_out in detected.left_out.items():
        lines.append(f"The gate {name} is commented out: {left_out.cause}.")
    for reason, group in by_reason(detected.skipped).items():
        lines.append(f"Left out, since {reason}:")
        lines += _listed(list(dict.fromkeys(one.what for one in group)))
    return lines


def _listed(checks: list[str]) -> list[str]:
    """Plain names share a line. The config has all of them, in full."""
    if not any(" " in check for check in checks):
        return wrap(
            ", ".join(checks),
            _WIDTH,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
    lines = [f"  {_short(check)}" for check in checks[:_MOST_LISTED]]
    if len(checks) > _MOST_LISTED:
        lines.append(f"  and {len(checks) - _MOST_LISTED} more, which {CONFIG} names")
    return lines


def _next_steps(detected: Detected, root: Path) -> list[str]:
    steps = []
    for path in detected.lend:
        if not (root / path).exists():
            steps.append(f"Install the project, which writes {path}.")
    if any("not installed" in one.cause for one in detected.left_out.values()):
        steps.append("Install what is missing into the project, and uncomment its gates.")
    if detected.left_out or detected.skipped:
        steps.append(f"Read {CONFIG}, whose comments hold what is left out.")
    if detected.offers_fixing:
        steps.append(f"Uncomment `[hooks]` in {CONFIG}, so that commits still mend their files.")
    steps.append(f"Run `git add {CONFIG}`: a commit is judged by the config that it holds.")
    steps.append("Run `truegreen check`. The first check runs everything, and later ones reuse it.")
    gates = list(detected.gates.values())
    if detected.workspace:
        gates += detected.workspace.gates.values()
    for name, gate in detected.gates.items():
        if gate.fix and gate.stage == "commit" and "staged" in detected.sources.get(name, ""):
            steps.append(f"If {name} finds old faults, run `truegreen fix --all {name}`.")
    if any(gate.stage == "full" for gate in gates):
        steps.append(
            "Run `truegreen check --stage full` for the gates that commits do not wait for."
        )
    return ["Next:", *[f"  {number}. {step}" for number, step in enumerate(steps, start=1)]]


def _short(text: str) -> str:
    return shorten(text, _WIDTH, placeholder=" ...")
