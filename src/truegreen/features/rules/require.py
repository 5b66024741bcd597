"""Require rules."""

from collections.abc import Iterator

from msgspec.structs import replace

from truegreen.config.rules import Rule, several
from truegreen.features.rules.comments import without_comments
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.required_calls import RequiredCalls
from truegreen.features.rules.scope import UNREADABLE, Scope, entries_of
from truegreen.features.rules.search import Hit, Search, load_outlines
from truegreen.features.rules.unread import doubt_unread
from truegreen.graph.code.parsed import bare_text
from truegreen.graph.code.sources import Sources, code_language
from truegreen.model.rules import Finding
from truegreen.syntax.dialects import Dialect


def judge_require(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    wanted, entries = rule.require, entries_of(sources, evidence, rule)
    when, written = (
        Search(rule.when, sources, evidence),
        Search(replace(wanted, call=()), sources, evidence),
    )
    calls = RequiredCalls(wanted, entries, sources, evidence)
    is_about_code = bool(rule.when or replace(wanted, text=()))
    scope = Scope(sources, entries, follows=is_about_code and bool(rule.from_))
    evidence.count(len(scope.code if is_about_code else entries), "files")
    if scope.follows or wanted.call or when.needs_imports or written.needs_imports:
        scope.doubt_imports(
            evidence, (*several(rule.external), *when.packages, *written.packages, *calls.packages)
        )
    if wanted.call:
        load_outlines(sources, evidence, scope, with_imported=True)
    if is_about_code and not scope.follows:
        doubt_unread(rule.when, scope, sources, evidence)
    subjects = _subjects(rule, when, scope, sources, evidence)
    present = {
        (hit.path, hit.pattern) for hit in written.hits(Scope(sources, subjects, follows=False))
    }
    sources.read(subjects if wanted.text else ())
    for entry, (trigger, chain) in subjects.items():
        real = sources.real_path(entry) or entry
        lacks = [
            (0, f"has no {pattern}")
            for pattern in written.patterns
            if (real, pattern) not in present
        ]
        lacks += (
            *calls.faults(real),
            *_missing_texts(several(wanted.text), entry, sources, evidence),
        )
        reason = (
            f" (needed since {trigger.path}:{trigger.line} {trigger.message})" if trigger else ""
        )
        for line, message in lacks:
            evidence.find(
                Finding(path=entry, line=line or None, message=message + reason, chain=chain)
            )


def _subjects(
    rule: Rule, when: Search, scope: Scope, sources: Sources, evidence: Evidence
) -> dict[str, tuple[Hit | None, tuple[str, ...]]]:
    """The entries that the rule applies to, each with what makes it apply and the imports that lead there."""
    subjects: dict[str, tuple[Hit | None, tuple[str, ...]]] = {}
    hits = {hit.path: hit for hit in reversed(list(when.hits(scope)))}
    for entry in scope.entries:
        if not rule.when:
            subjects[entry] = (None, (entry,))
            continue
        own = Scope(sources, [entry], follows=scope.follows)
        if path := next((path for path in own.files if path in hits), None):
            subjects[entry] = (hits[path], own.chain(path))
    if rule.when and not subjects:
        hint = "If what it names was renamed, correct the rule."
        evidence.doubt(
            "rule-when-idle", f"`when` matches nothing: {', '.join(when.patterns)}", hint
        )
    elif rule.min_entries:
        evidence.expect(
            len(subjects), rule.min_entries, "entries that the rule applies to", "min_entries"
        )
    return subjects


def _missing_texts(
    texts: tuple[str, ...], path: str, sources: Sources, evidence: Evidence
) -> Iterator[tuple[int, str]]:
    """Comments do not count, and any run of white space is as good as another."""
    if not texts:
        return
    content = sources.text(path)
    # Stray bytes, as in a comment, do not change what ASCII text the file holds.
    is_plain = all(map(str.isascii, texts)) and b"\0" not in sources.content(path)
    if not is_plain and (problem := sources.misread(path)):
        evidence.doubt_file("rule-unreadable", problem, UNREADABLE, path, 0)
        return
    language = code_language(path, content)
    bare = bare_text(sources.content(path), language, sources.cache) if language else content
    bare = _squeezed(
        without_comments(path, bare) if language in (None, Dialect.COMPONENT) else bare
    )
    for text in texts:
        if _squeezed(text) not in bare:
            where = ", other than in a comment" if _squeezed(text) in _squeezed(content) else ""
            yield 0, f'lacks the text "{text}"{where}'


def _squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())
