"""Plays a recipe to its end, and says what came of it."""

import shlex
import time
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from textwrap import indent

from tests.differential.history import History
from tests.support.project import COMMAND

_COLUMNS = ["edits", "broke", "checks", "false passes", "false blocks", "errors"]


@dataclass
class Outcome:
    counts: Counter = field(default_factory=Counter)
    # The same counts, for each kind of edit.
    by_kind: dict = field(default_factory=lambda: defaultdict(Counter))
    # An account of each disagreement or error, which says how to replay it.
    findings: list = field(default_factory=list)


def play(recipe, folder, truegreen=COMMAND, goes_on=lambda step: True):
    outcome, steps = Outcome(), []
    began = stepped = time.monotonic()
    history = History(recipe, folder, truegreen)

    def account(title, details):
        edits = min(sum(step.is_edit for step in steps) + (title == "ERROR"), recipe.edits)
        lines = [f"{title}: {recipe.runner} on {recipe.runtime}, seed {recipe.seed}"]
        lines.append(f"features: {', '.join(history.design.features)}")
        lines.append(f"command: {shlex.join(history.design.command)}")
        lines += [describe(step) for step in steps]
        lines.append(indent(details.strip(), "  | ").lstrip(" "))
        options = f"--runner {recipe.runner} --runtime {recipe.runtime} --replay {recipe.seed} --edits {edits}"
        return "\n  ".join([*lines, f"replay: python -m tests.differential {options}"])

    try:
        for step in history.steps():
            steps.append(step)
            outcome.counts.update(_counts(step))
            if step.is_edit:
                outcome.by_kind[step.kind].update(_counts(step), seconds=time.monotonic() - stepped)
            stepped = time.monotonic()
            if step.is_false_pass:
                outcome.findings.append(account("FALSE PASS", _plan(step.check) + step.bare.text[-800:]))
            if step.is_false_block:
                outcome.findings.append(account("FALSE BLOCK", _plan(step.check) + _complaints(step.check)))
            if not goes_on(step):
                break
    except Exception:
        outcome.counts["errors"] += 1
        outcome.findings.append(account("ERROR", traceback.format_exc()))
    outcome.counts["seconds"] += time.monotonic() - began
    return outcome


def describe(step):
    return f"[bare {'fails' if step.is_broken else 'passes'}, check exits {step.check.code}] {step.words}"


def table(title, counts_by_row):
    """`left out` is the share of test files that were reused or skipped, so a gate that runs everything shows."""
    rows = {**counts_by_row, "all": sum(counts_by_row.values(), Counter())}
    lines = [[title, *_COLUMNS, "left out", "s/edit"]]
    for name, counts in rows.items():
        left_out = counts["left out"] / max(counts["files"], 1)
        seconds = counts["seconds"] / max(counts["edits"], 1)
        lines.append([name, *(str(counts[column]) for column in _COLUMNS), f"{left_out:.0%}", f"{seconds:.1f}"])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def _counts(step):
    counts = {"checks": 1, "false passes": int(step.is_false_pass), "false blocks": int(step.is_false_block)}
    if step.is_edit:
        actions = [unit["action"] for unit in _units(step.check)]
        left_out = actions.count("reuse") + actions.count("skip")
        counts |= {"edits": 1, "broke": int(step.is_broken), "files": len(actions), "left out": left_out}
    return counts


def _units(check):
    """The test files. A gate that has none counts as one."""
    return [unit for gate in check.json.get("gates", ()) for unit in gate["tests"] or [gate]]


def _plan(check):
    lines = []
    for unit in _units(check):
        reasons = [f"{reason['kind']} {reason['path'] or ''}" for reason in unit["reasons"][:1]]
        lines.append(
            f"{unit.get('file') or unit['name']}: {unit['action']}, {unit['status']} ({''.join(reasons).strip()})\n"
        )
    return "".join(lines)


def _complaints(check):
    owners = [check.json, *check.json.get("gates", ())]
    lines = [f"{found['id']}: {found['message']}" for owner in owners for found in owner["diagnostics"]]
    for unit in _units(check):
        lines += [failure["message"][:400] for failure in unit.get("failures", ())]
        if unit.get("problem"):
            lines.append(str(unit["problem"]))
    return "\n".join(lines)
