"""Holds what was found of a change to what `[change]` asks for."""

from collections.abc import Iterable

from truegreen.config.controls import ChangeProof
from truegreen.execute.endings import Finding, failure, lack_of_evidence
from truegreen.model.controls import ChangeEntry, ControlOutcome
from truegreen.model.verdict import Diagnostic, Verdict


def findings_of(
    change: ChangeEntry, unparsed: Iterable[str], settings: ChangeProof
) -> list[Finding]:
    """All that the run has to say of the change. `unparsed` holds the sources with no faults."""
    findings = [_unparsed(path, settings) for path in unparsed]
    if settings.min_caught is not None:
        findings.extend(_too_few_caught(change, settings.min_caught))
    if settings.tests_fail_on_base:
        findings.extend(_passing_on_base(change))
    return findings


def _unparsed(path: str, settings: ChangeProof) -> Finding:
    message = "it cannot be parsed, so no fault was made in it"
    diagnostic = Diagnostic("change-unparsed", message, "Leave it out of `change.sources`.", path)
    if settings.min_caught is None:
        return Finding(Verdict.PASS, diagnostic)
    return lack_of_evidence(diagnostic)


def _too_few_caught(change: ChangeEntry, percent: float) -> list[Finding]:
    """Faults in doubt are neither caught nor survived, so they can only leave the answer open."""
    outcomes = [fault.outcome for fault in change.faults]
    tried = len(outcomes)
    if percent and change.possible and not tried:
        hint = "Raise `faults` above 0."
        return [lack_of_evidence(Diagnostic("change-unheld", "no fault was tried", hint))]

    caught = outcomes.count(ControlOutcome.CAUGHT)
    if 100 * caught >= percent * tried:
        return []
    message = (
        f"tests caught {caught} of {tried} faults, and change.min_caught asks for {percent:g}%"
    )
    hint = "Add a test that fails on each fault that is shown above."
    diagnostic = Diagnostic("change-unheld", message, hint)
    caught_at_best = tried - outcomes.count(ControlOutcome.SURVIVED)
    if 100 * caught_at_best >= percent * tried:
        return [lack_of_evidence(diagnostic)]
    return [failure(diagnostic)]


def _passing_on_base(change: ChangeEntry) -> list[Finding]:
    passing = [trial for trial in change.on_base if trial.status is Verdict.PASS]
    if not passing:
        return []
    message = f"{len(passing)} of the new and changed tests would pass without the change too"
    hint = "Make them assert what changed."
    return [failure(Diagnostic("change-untested", message, hint, passing[0].file))]
