"""Rules for people."""

from collections import Counter

from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import counted

_SHOWN = 20


def rule_lines(rules: list[RuleEntry]) -> list[str]:
    """What each rule that did not pass found, or lacks."""
    return [
        line
        for rule in rules
        if rule.status in (Verdict.FAIL, Verdict.INCOMPLETE)
        for line in _bad_rule(rule)
    ]


def rule_tally(rules: list[RuleEntry]) -> str:
    counts = Counter(rule.status for rule in rules)
    others = {
        "failed": counts[Verdict.FAIL],
        "incomplete": counts[Verdict.INCOMPLETE],
        "not finished": counts[None],
    }
    return ", ".join(
        [
            f"rules: {counts[Verdict.PASS]} passed",
            *(f"{n} {word}" for word, n in others.items() if n),
        ]
    )


def _bad_rule(rule: RuleEntry) -> list[str]:
    lines = [f"{str(rule.status).upper()} rule {rule.name}"]
    lines += (line for finding in rule.findings[:_SHOWN] for line in _finding(finding))
    lines += _more(len(rule.findings), "more finding")
    lines += diagnostic_lines(rule.diagnostics[:_SHOWN], "  ")
    lines += _more(len(rule.diagnostics), "more problem")
    lines += (f"  why: {line}" for line in (rule.why or "").strip().splitlines())
    return [*lines, ""]


def _more(number: int, noun: str) -> list[str]:
    return (
        [f"  ... and {counted(number - _SHOWN, noun)}; --format json has all"]
        if number > _SHOWN
        else []
    )


def _finding(finding: Finding) -> list[str]:
    lines = [f"  x {finding.path}{f':{finding.line}' if finding.line else ''}: {finding.message}"]
    lines += [f"    | {finding.excerpt}"] if finding.excerpt else []
    return lines + ([f"    imports: {' -> '.join(finding.chain)}"] if finding.chain[1:] else [])
