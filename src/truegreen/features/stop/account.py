"""What an agent is told of a check: little, and all that it needs to mend the tree."""

from collections.abc import Callable, Sequence

from msgspec import Struct, structs

from truegreen.model.plan import GateEntry, RunRecord
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.run import run_lines, verdict_line
from truegreen.report.sections import NOT_PASSED, Sections

_SHOWN_FILES = 2
_SHOWN_CASES = 2
_MOST_LINES = 60
_LONGEST_LINE = 300


class Account(Struct, frozen=True, kw_only=True):
    """How a check ended."""

    # The tree that was judged, or anything else that stays the same while the agent does nothing.
    subject: str
    # What is wrong. It is empty for a pass.
    faults: Sequence[str] = ()
    weakened: Sequence[str] = ()


def account_of_run(record: RunRecord, sections_of: Callable[[RunRecord], Sections]) -> Account:
    """The first failures of each gate, with their messages and the command that shows them."""
    weakened = [f"weakened: {loss}" for loss in record.weakened]
    if record.verdict is Verdict.PASS:
        return Account(subject=record.tree or "", weakened=weakened)
    sections = sections_of(record)
    gates = list(map(_with_first_failures, record.gates))
    *lines, _ = run_lines(structs.replace(record, gates=gates, causes=[], weakened=[]), sections)
    faults = [
        "truegreen checked the working tree, and it does not pass. Mend the code, not the check.",
        *_shortened(lines),
        verdict_line(record, sections),
    ]
    if any(loss.blocks for loss in record.weakened):
        faults.append("Only a person may allow the weakening below. Undo it, or ask the user.")
    return Account(subject=record.tree or "", faults=faults, weakened=weakened)


def account_of_refusal(diagnostics: Sequence[Diagnostic]) -> Account:
    """Nothing was judged, as when the config is broken."""
    lines = diagnostic_lines(diagnostics, "error: ")
    lead = "truegreen could not check the working tree."
    return Account(subject="\n".join(lines), faults=[lead, *_shortened(lines)])


def account_of_timeout(seconds: float) -> Account:
    """The check was ended before the agent would have given up on it in silence."""
    faults = [
        f"truegreen ran out of time after {seconds:g} s, so the working tree is not proved.",
        "Run `truegreen check`. The tests that have passed by now do not run again.",
    ]
    return Account(subject="timeout", faults=faults)


def _with_first_failures(gate: GateEntry) -> GateEntry:
    failed = [test for test in gate.tests if test.status in NOT_PASSED and not test.quarantined]
    first = [
        structs.replace(test, failures=test.failures[:_SHOWN_CASES])
        for test in failed[:_SHOWN_FILES]
    ]
    return structs.replace(gate, tests=first)


def _shortened(lines: Sequence[str]) -> list[str]:
    """The command that reproduces a failure is never cut."""
    kept = []
    for number, line in enumerate(filter(None, lines)):
        if line.lstrip().startswith("reproduce:"):
            kept.append(line)
        elif number < _MOST_LINES:
            kept.append(line[:_LONGEST_LINE])
    return kept
