"""Forbid and owner rules."""

from msgspec.structs import replace

from truegreen.config.rules import Rule, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.scope import Scope, entries_of, named_files
from truegreen.features.rules.search import Search
from truegreen.features.rules.unread import doubt_unread
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding


def judge_forbid(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    owners = named_files(sources, evidence, "owner", rule.owner)
    scope = Scope(sources, entries_of(sources, evidence, rule), follows=bool(rule.from_))
    search = Search(rule.forbid, sources, evidence)
    evidence.count(len(scope.code), "files")
    # What an owner exports is the way that others are meant to take.
    hits = [hit for hit in search.hits(scope) if {hit.path, *hit.via}.isdisjoint(owners)]
    known = (*several(rule.external), *search.packages)
    chain = scope.chain
    if rule.unless:
        from truegreen.features.rules.guards import Guards

        guards = Guards(several(rule.unless), _with_users(rule, scope, sources), sources, evidence)
        hits, known = list(filter(guards.is_exposed, hits)), (*known, *guards.packages)
    doubt_unread(rule.forbid, scope, sources, evidence)
    if scope.follows or search.needs_imports:
        scope.doubt_imports(evidence, known)
    for hit in {(hit.path, hit.line, hit.pattern): hit for hit in reversed(hits)}.values():
        finding = Finding(
            path=hit.path, line=hit.line or None, message=hit.message, chain=chain(hit.path)
        )
        evidence.find(
            replace(finding, message=f"{hit.message}, which only {owners[0]} may")
            if owners
            else finding
        )
    if owners:
        _judge_owners(search, Scope(sources, owners, follows=False), evidence)


def _with_users(rule: Rule, scope: Scope, sources: Sources) -> Scope:
    """Files outside `in` may call a helper unguarded too. Those that it leaves out with `!` are not asked."""
    if scope.follows:
        return scope
    excluded = tuple(glob[1:] for glob in several(rule.in_) if glob.startswith("!"))
    left_out = set(sources.matching(excluded))
    users = [path for path in sources.users_of(scope.code) if path not in left_out]
    return Scope(sources, [*scope.entries, *users], follows=False)


def _judge_owners(search: Search, owners: Scope, evidence: Evidence) -> None:
    """An owner that matches nothing has lost what it owned. A pattern that no owner matches may be stale."""
    hits = list(search.hits(owners))
    idle = [
        path for path in owners.code or owners.entries if not any(hit.path == path for hit in hits)
    ]
    if len(idle) == len(owners.code or owners.entries):
        message = f"is the owner, but has none of: {', '.join(search.patterns)}"
        evidence.find(Finding(path=idle[0], message=message))
        return
    for pattern in search.patterns:
        if not any(hit.pattern == pattern for hit in hits):
            hint = "If it was renamed, correct the rule. What nobody may use belongs in a rule without an owner."
            evidence.doubt(
                "rule-owner-idle", f"the owner has no {pattern}", hint, owners.entries[0]
            )
