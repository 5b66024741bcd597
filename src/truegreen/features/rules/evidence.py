"""Gathers what one rule finds and what it lacks, and applies its exemptions."""

from collections.abc import Iterable

from msgspec.structs import replace

from truegreen.config.globs import matcher
from truegreen.config.rules import Rule
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding, RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict

_WIDEST_EXCERPT = 200


class Evidence:
    """`config` is the path of the config, which is blamed for what lies in no other file."""

    def __init__(self, sources: Sources, config: str) -> None:
        self._sources = sources
        self.config = config
        self._examined = 0
        self._findings: dict[Finding, None] = {}
        self._doubts: dict[Diagnostic, None] = {}
        self._is_used: dict[str, bool] = {}
        self._rule = Rule()

    def begin(self, rule: Rule) -> None:
        """Start on a rule, or on the next of its repeats."""
        self._rule = rule
        self._is_used = dict.fromkeys(rule.except_, False) | self._is_used

    def is_exempt(self, *subjects: str | None) -> bool:
        """Whether `except` names one of these files or items. If so, that exemption is now used."""
        names = [
            name
            for name in self._rule.except_
            if any(it and self._names(name, it) for it in subjects)
        ]
        self._is_used.update(dict.fromkeys(names, True))
        return bool(names)

    def find(self, finding: Finding, items: Iterable[str] = ()) -> None:
        if not self.is_exempt(finding.path, *items):
            self._findings[finding] = None

    def doubt(
        self, id: str, message: str, hint: str | None, path: str | None = None, line: int = 0
    ) -> None:
        """Make the rule incomplete."""
        self.add_doubt(Diagnostic(id, message, hint, path, line or None))

    def add_doubt(self, doubt: Diagnostic) -> None:
        self._doubts[replace(doubt, path=doubt.path or self.config)] = None

    def doubt_file(self, id: str, message: str, hint: str, path: str, line: int) -> None:
        """The same, unless the file is exempt."""
        if not self.is_exempt(path):
            self.doubt(id, message, hint, path, line)

    def count(self, number: int, nouns: str) -> None:
        self._examined += number
        self.expect(number, self._rule.min, f"{nouns} examined", "min")

    def expect(self, number: int, least: int, what: str, key: str) -> None:
        if number < least:
            hint = (
                f"If that is right, lower `{key}`."
                if number
                else "A rule that looks at nothing proves nothing."
            )
            self.doubt("rule-too-few", f"{what}: {number}, and `{key}` is {least}", hint)

    def entry(self, name: str, why: str | None) -> RuleEntry:
        """An exemption cannot be called unused while evidence is missing."""
        findings = sorted(self._findings, key=lambda found: (found.path, found.line or 0))
        self._sources.read(found.path for found in findings if found.line)
        findings = [replace(found, excerpt=self._excerpt(found)) for found in findings]
        for unused in (
            key for key, is_used in self._is_used.items() if not (is_used or self._doubts)
        ):
            findings.append(
                Finding(
                    path=self.config, message=f"the exemption for {unused!r} is unused: remove it"
                )
            )
        status = Verdict.FAIL if findings else Verdict.INCOMPLETE if self._doubts else Verdict.PASS
        doubts = list(self._doubts)
        return RuleEntry(
            name=name,
            status=status,
            examined=self._examined,
            why=why,
            findings=findings,
            diagnostics=doubts,
        )

    def _names(self, name: str, subject: str) -> bool:
        is_glob = not name.startswith("!") and subject in self._sources.tree.blobs
        return name == subject or (is_glob and matcher((name,))(subject))

    def _excerpt(self, finding: Finding) -> str | None:
        if not finding.line:
            return None
        text = "".join(
            self._sources.text(finding.path).split("\n", finding.line)[finding.line - 1 :][:1]
        ).strip()
        return text if len(text) <= _WIDEST_EXCERPT else f"{text[:_WIDEST_EXCERPT]}..."
