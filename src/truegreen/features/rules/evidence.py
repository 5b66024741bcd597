"""Gathers what one rule finds and what it cannot tell, and turns that into its verdict."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from truegreen.config.globs import matcher
from truegreen.config.rules import Exemption, Rule, several
from truegreen.features.rules.baseline import Baseline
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
        # By subject and clause. One that excuses from all has no clause.
        self._is_exemption_used: dict[tuple[str, str | None], bool] = {}
        self._baselines: dict[str, Baseline] = {}

    def begin(self, rule: Rule) -> None:
        """Start on a rule, or on the next of its repeats."""
        self._rule = rule
        self._is_exemption_used = dict.fromkeys(_exemptions(rule), False) | self._is_exemption_used
        if rule.baseline and rule.baseline not in self._baselines:
            self._baselines[rule.baseline] = self._read_baseline(rule.baseline)

    def use_exemption(self, *subjects: str | None, clause: str | None = None) -> bool:
        """Whether `except` names one of these files or items. If so, it now counts as used.

        With `clause`, one counts too that excuses only from that key of `require`.
        """
        found = self._exemptions_for(subjects, (None, clause))
        self._is_exemption_used.update(dict.fromkeys(found, True))
        return bool(found)

    def excuses(self, path: str, clause: str) -> bool:
        """Whether an exemption names this file with this clause. To ask does not use it."""
        return bool(self._exemptions_for([path], [clause]))

    def add_finding(
        self, finding: Finding, items: Iterable[str] = (), clause: str | None = None
    ) -> None:
        """Fail the rule, unless the finding is accepted."""
        if not self.is_accepted(finding, items, clause):
            self._findings[finding] = None

    def is_accepted(
        self, finding: Finding, items: Iterable[str] = (), clause: str | None = None
    ) -> bool:
        """Whether its file or one of these items is exempt, or the baseline has it."""
        if self.use_exemption(finding.path, *items, clause=clause):
            return True
        baseline = self._baselines.get(self._rule.baseline or "")
        return baseline is not None and baseline.accepts(finding)

    def add_new_finding(self, finding: Finding, *, chain: tuple[str, ...]) -> None:
        """Fail the rule with one that is not accepted. Only such a one needs its chain."""
        self._findings[replace(finding, chain=chain)] = None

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
        findings = self._with_excerpts([*self._findings, *self._mended()])
        findings.extend(self._unused_exemptions())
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

    def _read_baseline(self, path: str) -> Baseline:
        if self._sources.real_path(path) is None:
            hint = f"Make it with `truegreen rules NAME --baseline > {path}`."
            self.doubt("rule-file-gone", f"`baseline`: there is no file {path!r}", hint)
        return Baseline(path, self._sources.text(path))

    def _mended(self) -> list[Finding]:
        """As with an exemption, that cannot be said while evidence is missing."""
        if self._doubts:
            return []
        return [finding for baseline in self._baselines.values() for finding in baseline.mended()]

    def _exemptions_for(
        self, subjects: Iterable[str | None], clauses: Collection[str | None]
    ) -> list[tuple[str, str | None]]:
        named = list(filter(None, subjects))
        return [
            (exempt, clause)
            for exempt, clause in _exemptions(self._rule)
            if clause in clauses and any(self._covers(exempt, subject) for subject in named)
        ]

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
        findings = []
        for (subject, clause), is_used in self._is_exemption_used.items():
            name = repr(subject)
            if clause:
                name += f" from `{clause}`"
            if not is_used:
                message = f"the exemption for {name} is unused: remove it"
                findings.append(Finding(path=self.config, message=message))
        return findings

    def _with_excerpts(self, findings: list[Finding]) -> list[Finding]:
        findings = sorted(findings, key=lambda finding: (finding.path, finding.line or 0))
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


def _exemptions(rule: Rule) -> Iterator[tuple[str, str | None]]:
    for subject, exemption in rule.except_.items():
        if isinstance(exemption, Exemption):
            yield from ((subject, clause) for clause in several(exemption.clause))
        else:
            yield subject, None
