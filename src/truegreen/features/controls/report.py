"""Controls, and the proof of a change, for people."""

from collections import Counter
from pathlib import Path

from truegreen.model.controls import ChangeEntry, ControlOutcome, FaultEntry
from truegreen.model.plan import Action, ControlEntry, is_elsewhere
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.reasons import in_words
from truegreen.report.text import counted, quoted

_DIFF_LINES = 30
MEANINGS = {
    ControlOutcome.SURVIVED: "survived: the edit went unnoticed",
    ControlOutcome.REJECTED: "rejected: the edit is meant to be equivalent, so a test is too tight",
    ControlOutcome.INCONCLUSIVE: "inconclusive",
    ControlOutcome.STALE: "stale",
}
_MARKS = {
    Verdict.PASS: "let it through",
    Verdict.FAIL: "objected",
    Verdict.INCOMPLETE: "is no evidence",
}


def control_lines(controls: list[ControlEntry], run_dir: Path) -> list[str]:
    """What became of each control that did not pass."""
    lines = []
    for control in controls:
        if control.status in (Verdict.FAIL, Verdict.INCOMPLETE):
            meaning = f": {MEANINGS[control.outcome]}" if control.outcome in MEANINGS else ""
            lines.append(f"{str(control.status).upper()} control {control.name}{meaning}")
            lines += _diff(control.diff or "")
            lines += (f"  {line}" for line in reaction_lines(control))
            lines += diagnostic_lines(control.diagnostics, "  ")
            lines += [*([f"  log: {run_dir / control.log}"] if control.log else []), ""]
    return lines


def reaction_lines(control: ControlEntry) -> list[str]:
    return [f"{one.name} {_MARKS[one.status]}: {one.detail}" for one in control.reactions]


def control_tally(controls: list[ControlEntry]) -> str:
    words = Counter(
        str(control.outcome or "not finished")
        if control.action is not Action.SKIP
        else ("in another shard" if is_elsewhere(control) else "skipped")
        for control in controls
    )
    reused = sum(control.action is Action.REUSE for control in controls)
    tally = ", ".join(f"{number} {word}" for word, number in words.items())
    return f"controls: {tally}" + (f" ({reused} reused)" if reused else "")


def planned_control_lines(controls: list[ControlEntry]) -> list[str]:
    counts = Counter(control.action for control in controls)
    lines = [
        "controls: "
        + ", ".join(f"{action} {counts[action]}" for action in Action if counts[action])
    ]
    for control in controls:
        if control.action in (Action.RUN, Action.PENDING):
            lines.append(f"  {control.action} {control.name}: {in_words(control.reasons[0])}")
            lines += diagnostic_lines(control.diagnostics, "    ")
    return lines


def change_lines(change: ChangeEntry) -> list[str]:
    lines = []
    for number, fault in enumerate(change.faults, 1):
        if fault.outcome is not ControlOutcome.CAUGHT:
            lines += [
                f"{fault.outcome or 'not finished'}: {_heading(number, fault)}",
                *_diff(fault.diff),
                "",
            ]
    caught = [
        (n, fault)
        for n, fault in enumerate(change.faults, 1)
        if fault.outcome is ControlOutcome.CAUGHT
    ]
    lines += (f"caught: {_heading(number, fault)}" for number, fault in caught)
    lines += (
        ["  `truegreen controls --change --toml` prints these as controls to keep.", ""]
        if caught
        else []
    )
    words = {Verdict.PASS: "passes either way", Verdict.INCOMPLETE: "inconclusive on the base"}
    for trial in change.on_base:
        if trial.status in words:
            name = f"{trial.file}::{trial.title}" if trial.title else trial.file
            lines.append(
                f"{words[trial.status]}: {name}" + (f": {trial.detail}" if trial.detail else "")
            )
    return lines


def change_tally(change: ChangeEntry) -> str:
    outcomes = Counter(str(fault.outcome or "not finished") for fault in change.faults)
    tally = ", ".join(f"{number} {word}" for word, number in outcomes.items()) or "none"
    parts = [
        f"faults: {tally} ({len(change.faults)} of {change.possible} possible, seed {change.seed})"
    ]
    statuses = Counter(trial.status for trial in change.on_base)
    words = {Verdict.FAIL: "failing", Verdict.PASS: "passing", Verdict.INCOMPLETE: "inconclusive"}
    if statuses:
        parts.append(
            "on the base: "
            + ", ".join(f"{statuses[one]} {words[one]}" for one in words if statuses[one])
        )
    return " | ".join([*parts, *([] if change.gating else ["report only"])])


def toml_lines(change: ChangeEntry) -> list[str]:
    return [
        line
        for fault in change.faults
        if fault.control
        for line in f"\n{fault.control}".split("\n")
    ]


def _heading(number: int, fault: FaultEntry) -> str:
    what = (
        f"by {fault.caught_by}"
        if fault.caught_by
        else fault.detail or f"tried on {counted(fault.tests, 'test file')}"
    )
    return f"{fault.path}:{fault.line} ({fault.kind}, fault {number}): {what}"


def _diff(text: str) -> list[str]:
    return [f"  {line}" for line in quoted(text, _DIFF_LINES)] if text else []
