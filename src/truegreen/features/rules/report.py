"""How rules are reported."""

from collections import Counter

from truegreen.model.plan import Plan, RunRecord
from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.sections import NOT_PASSED, Item, Problem, Section, place_in_words
from truegreen.report.text import counted, indented, nonzero_counts

_SHOWN = 20


class RulesSection(Section):
    """Tells what each rule that did not pass has found, or lacks."""

    def plan_lines(self, plan: Plan) -> list[str]:
        return [f"rules: run {len(plan.rules)} (in every check)"]

    def run_lines(self, record: RunRecord) -> list[str]:
        lines = []
        for rule in record.rules:
            if rule.status in NOT_PASSED:
                lines.extend(_rule_lines(rule))
        return lines

    def tallies(self, record: RunRecord) -> list[str]:
        counts = Counter(rule.status for rule in record.rules)
        others = {
            "failed": counts[Verdict.FAIL],
            "incomplete": counts[Verdict.INCOMPLETE],
            "not finished": counts[None],
        }
        return [", ".join([f"rules: {counts[Verdict.PASS]} passed", *nonzero_counts(others)])]

    def items(self, record: RunRecord) -> list[Item]:
        return [_item(rule) for rule in record.rules]


def _rule_lines(rule: RuleEntry) -> list[str]:
    details = []
    for finding in rule.findings[:_SHOWN]:
        details.extend(_finding_lines(finding))
    details.extend(_more(len(rule.findings), "more finding"))
    details.extend(diagnostic_lines(rule.diagnostics[:_SHOWN], ""))
    details.extend(_more(len(rule.diagnostics), "more problem"))
    for line in (rule.why or "").strip().splitlines():
        details.append(f"why: {line}")
    return [f"{str(rule.status).upper()} rule {rule.name}", *indented(details), ""]


def _finding_lines(finding: Finding) -> list[str]:
    lines = [f"x {place_in_words(finding.path, finding.line)}: {finding.message}"]
    if finding.excerpt:
        lines.append(f"  | {finding.excerpt}")
    if len(finding.chain) > 1:
        lines.append(f"  imports: {' -> '.join(finding.chain)}")
    return lines


def _more(total: int, noun: str) -> list[str]:
    if total <= _SHOWN:
        return []
    return [f"... and {counted(total - _SHOWN, noun)}; --format json has all"]


def _item(rule: RuleEntry) -> Item:
    why = " ".join((rule.why or "").split())
    problems = [_problem(finding, why) for finding in rule.findings]
    for diagnostic in rule.diagnostics:
        problems.append(Problem.of(diagnostic, "incomplete"))
    return Item(
        kind="rule", name=rule.name, status=rule.status, about=why, problems=tuple(problems)
    )


def _problem(finding: Finding, why: str) -> Problem:
    message = finding.message
    if why:
        message += f". {why}"
    return Problem(
        "fail", message, finding.path, finding.line, chain=finding.chain, excerpt=finding.excerpt
    )
