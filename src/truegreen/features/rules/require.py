"""Require rules: each entry, or each that matches `when`, must call or contain something."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from truegreen.config.rules import Rule, several
from truegreen.features.rules.comments import without_comments
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.required_calls import Fault, RequiredCalls
from truegreen.features.rules.scope import UNREADABLE_HINT, Scope, entries_of
from truegreen.features.rules.search import Search
from truegreen.features.rules.unread import doubt_unread
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding


class _Obligation(NamedTuple):
    """An entry that the rule applies to, with the hit of `when` and the imports that lead to it."""

    entry: str
    chain: tuple[str, ...]
    trigger: Hit | None = None

    def finding(self, fault: Fault) -> Finding:
        message = fault.message
        if hit := self.trigger:
            message += f" (needed since {hit.path}:{hit.line} {hit.message})"
        return Finding(path=self.entry, line=fault.line or None, message=message, chain=self.chain)


def judge_require(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    """Each thing that an entry lacks is a finding."""
    wanted = rule.require
    entries = entries_of(sources, evidence, rule)
    when = Search(rule.when, sources, evidence)
    # Imports, names and strings need only be written in the entry. Calls must also run.
    written = Search(replace(wanted, call=()), sources, evidence)
    calls = RequiredCalls(wanted, entries, sources, evidence)

    scope = _scope_of(rule, entries, sources, evidence)
    if scope.follows_imports or wanted.call or when.needs_imports or written.needs_imports:
        externals = several(rule.external) + when.packages + written.packages + calls.packages
        scope.doubt_imports(evidence, externals)
    if wanted.call:
        scope.load_outlines(evidence, with_imported=True)
    if rule.when and not scope.follows_imports:
        doubt_unread(rule.when, scope, sources, evidence)

    obligations = _obligations(rule, when, scope, sources)
    _doubt_too_few(rule, when, len(obligations), evidence)
    obliged = [obligation.entry for obligation in obligations]
    hits = written.hits(Scope(sources, obliged, follows_imports=False))
    present = {(hit.path, hit.pattern) for hit in hits}
    if wanted.text:
        sources.read(obliged)

    for obligation in obligations:
        path = sources.real_path(obligation.entry) or obligation.entry
        absent = [pattern for pattern in written.patterns if (path, pattern) not in present]
        faults = [Fault(f"has no {pattern}", clause=pattern.split()[0]) for pattern in absent]
        faults.extend(calls.faults(path))
        faults.extend(_missing_texts(several(wanted.text), obligation.entry, sources, evidence))
        for fault in faults:
            evidence.add_finding(obligation.finding(fault), clause=fault.clause)


def _scope_of(rule: Rule, entries: list[str], sources: Sources, evidence: Evidence) -> Scope:
    """A rule that asks only for text applies to files of any kind, and follows no imports."""
    asks_only_for_text = not rule.when and not replace(rule.require, text=())
    if asks_only_for_text:
        evidence.count_examined(len(entries), "files")
        return Scope(sources, entries, follows_imports=False)
    scope = Scope(sources, entries, follows_imports=bool(rule.from_))
    evidence.count_examined(len(scope.code), "files")
    return scope


def _obligations(rule: Rule, when: Search, scope: Scope, sources: Sources) -> list[_Obligation]:
    if not rule.when:
        return [_Obligation(entry, (entry,)) for entry in scope.entries]
    first_hits = {hit.path: hit for hit in reversed(when.hits(scope))}
    obligations = []
    for entry in scope.entries:
        reached = Scope(sources, [entry], follows_imports=scope.follows_imports)
        for path in reached.files:
            if path in first_hits:
                obligations.append(_Obligation(entry, reached.chain(path), first_hits[path]))
                break
    return obligations


def _doubt_too_few(rule: Rule, when: Search, count: int, evidence: Evidence) -> None:
    if rule.when and not count:
        message = f"`when` matches nothing: {', '.join(when.patterns)}"
        hint = "If what it names was renamed, correct the rule."
        evidence.doubt("rule-when-idle", message, hint)
    elif rule.min_entries:
        what = "entries that the rule applies to"
        evidence.expect_at_least(count, rule.min_entries, what, "min_entries")


def _missing_texts(
    texts: tuple[str, ...], path: str, sources: Sources, evidence: Evidence
) -> Iterator[Fault]:
    """Comments do not count, and any run of white space is as good as another."""
    if not texts:
        return
    if problem := _encoding_problem(texts, path, sources):
        evidence.doubt_file("rule-unreadable", problem, UNREADABLE_HINT, path)
        return
    code = _squeezed(without_comments(sources, path))
    for text in texts:
        if _squeezed(text) in code:
            continue
        if _squeezed(text) in _squeezed(sources.text(path)):
            yield Fault(f'lacks the text "{text}", other than in a comment', clause="text")
        else:
            yield Fault(f'lacks the text "{text}"', clause="text")


def _encoding_problem(texts: tuple[str, ...], path: str, sources: Sources) -> str | None:
    """Stray bytes, as in a comment, do not change what ASCII text a file holds."""
    if all(text.isascii() for text in texts) and b"\0" not in sources.content(path):
        return None
    return sources.encoding_problem(path)


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())
