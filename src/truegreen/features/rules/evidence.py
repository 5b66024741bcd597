"""Gathers what one rule finds and what it cannot tell, and turns that into its verdict."""

from collections.abc import Iterable

from msgspec.structs import replace

from truegreen.config.globs import matcher
from truegreen.config.rules import Rule
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict

_WIDEST_EXCERPT = 200


class Evidence:
    """A finding fails the rule, and a doubt leaves it incomplete. With neither, it passes.

    `config` is the path of the config, which is blamed for what lies in no other file.
    """

    def __init__(self, sources: Sources, config: str) -> None:
        self._sources = sources
        self.config = config
        self._rule = Rule()
        self._examined = 0
        # Dictionaries keep the order, and drop what is reported twice.
        self._findings: dict[Finding, None] = {}
        self._doubts: dict[Diagnostic, None] = {}
        self._is_exemption_used: dict[str, bool] = {}

    def begin(self, rule: Rule) -> None:
        """Start on a rule, or on the next of its repeats."""
        self._rule = rule
        self._is_exemption_used = dict.fromkeys(rule.except_, False) | self._is_exemption_used

    def use_exemption(self, *subjects: str | None) -> bool:
        """Whether `except` names one of these files or items. If so, it now counts as used."""
        is_exempt = False
        for exemption in self._rule.except_:
            if any(self._covers(exemption, subject) for subject in filter(None, subjects)):
                self._is_exemption_used[exemption] = True
                is_exempt = True
        return is_exempt

    def add_finding(self, finding: Finding, items: Iterable[str] = ()) -> None:
        """Fail the rule, unless the finding's file or one of these items is exempt."""
        if not self.use_exemption(finding.path, *items):
            self._findings[finding] = None

    def add_doubt(self, doubt: Diagnostic) -> None:
        """Make the rule incomplete. No exemption applies."""
        self._doubts[replace(doubt, path=doubt.path or self.config)] = None

    def doubt(self, id: str, message: str, hint: str | None, path: str | None = None) -> None:
        """As `add_doubt`, from the parts of a diagnostic."""
        self.add_doubt(Diagnostic(id, message, hint, path))

    def doubt_file(self, id: str, message: str, hint: str, path: str, line: int = 0) -> None:
        """Make the rule incomplete because of a file, unless that file is exempt."""
        if not self.use_exemption(path):
            self.add_doubt(Diagnostic(id, message, hint, path, line or None))

    def count_examined(self, number: int, nouns: str) -> None:
        """Note how many things the rule looked at. Fewer than its `min` leave it incomplete."""
        self._examined += number
        self.expect_at_least(number, self._rule.min, f"{nouns} examined", "min")

    def expect_at_least(self, number: int, least: int, what: str, key: str) -> None:
        """Make the rule incomplete if a number is below what its `key` asks for."""
        if number >= least:
            return
        hint = "A rule that looks at nothing proves nothing."
        if number:
            hint = f"If that is right, lower `{key}`."
        self.doubt("rule-too-few", f"{what}: {number}, and `{key}` is {least}", hint)

    def entry(self, name: str, why: str | None) -> RuleEntry:
        """The rule's result."""
        findings = self._findings_with_excerpts() + self._unused_exemptions()
        if findings:
            status = Verdict.FAIL
        elif self._doubts:
            status = Verdict.INCOMPLETE
        else:
            status = Verdict.PASS
        return RuleEntry(
            name=name,
            status=status,
            examined=self._examined,
            why=why,
            findings=findings,
            diagnostics=list(self._doubts),
        )

    def _covers(self, exemption: str, subject: str) -> bool:
        """An exemption is a glob only for files."""
        if exemption == subject:
            return True
        if exemption.startswith("!") or subject not in self._sources.tree.blobs:
            return False
        return matcher((exemption,))(subject)

    def _unused_exemptions(self) -> list[Finding]:
        """None can be called unused while evidence is missing."""
        if self._doubts:
            return []
        return [
            Finding(path=self.config, message=f"the exemption for {name!r} is unused: remove it")
            for name, is_used in self._is_exemption_used.items()
            if not is_used
        ]

    def _findings_with_excerpts(self) -> list[Finding]:
        findings = sorted(self._findings, key=lambda finding: (finding.path, finding.line or 0))
        self._sources.read(finding.path for finding in findings if finding.line)
        return [replace(finding, excerpt=self._excerpt(finding)) for finding in findings]

    def _excerpt(self, finding: Finding) -> str | None:
        if not finding.line:
            return None
        lines = self._sources.text(finding.path).split("\n", finding.line)
        if len(lines) < finding.line:
            return ""
        excerpt = lines[finding.line - 1].strip()
        if len(excerpt) > _WIDEST_EXCERPT:
            return f"{excerpt[:_WIDEST_EXCERPT]}..."
        return excerpt
