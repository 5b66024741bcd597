"""Forbid rules: some files may not use something, or only its owner may."""

from truegreen.config.rules import Rule, several
from truegreen.features.rules.cycles import judge_cycles
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.guards import Guards
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.scope import Scope, entries_of, named_files
from truegreen.features.rules.search import Search
from truegreen.features.rules.unread import doubt_unread
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding

_IDLE_OWNER_HINT = (
    "If it was renamed, correct the rule. What nobody may use belongs in a rule without an owner."
)


def judge_forbid(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    """Each hit is a finding, unless it goes through an owner or stands behind a guard."""
    owners = named_files(sources, evidence, "owner", rule.owner)
    entries = entries_of(sources, evidence, rule)
    scope = Scope(sources, entries, follows_imports=bool(rule.from_))
    search = Search(rule.forbid, sources, evidence)
    evidence.count_examined(len(scope.code), "files")

    hits = [hit for hit in search.hits(scope) if not _involves(hit, owners)]
    externals = several(rule.external) + search.packages
    if rule.unless:
        callers = _with_dependents(rule, scope, sources)
        guards = Guards(several(rule.unless), callers, sources, evidence)
        hits = [hit for hit in hits if guards.is_unguarded(hit)]
        externals += guards.packages

    doubt_unread(rule.forbid, scope, sources, evidence)
    if scope.follows_imports or search.needs_imports or rule.forbid.cycle:
        scope.doubt_imports(evidence, externals)
    for hit in _one_for_each_line(hits):
        evidence.add_finding(_finding(hit, scope, owners))
    if rule.forbid.cycle:
        judge_cycles(scope, sources, evidence)
    if owners:
        _judge_owners(search, Scope(sources, owners, follows_imports=False), evidence)


def _involves(hit: Hit, owners: list[str]) -> bool:
    """What an owner exports is the way that others are meant to take."""
    return not {hit.path, *hit.via}.isdisjoint(owners)


def _with_dependents(rule: Rule, scope: Scope, sources: Sources) -> Scope:
    """Files outside `in` may call a helper unguarded too, unless `in` leaves them out with `!`."""
    if scope.follows_imports:
        return scope
    exclusions = tuple(glob[1:] for glob in several(rule.in_) if glob.startswith("!"))
    excluded = set(sources.matching(exclusions))
    dependents = [path for path in sources.dependents_of(scope.code) if path not in excluded]
    return Scope(sources, scope.entries + dependents, follows_imports=False)


def _one_for_each_line(hits: list[Hit]) -> list[Hit]:
    """Of a pattern's hits on one line, the first."""
    firsts = {(hit.path, hit.line, hit.pattern): hit for hit in reversed(hits)}
    return list(firsts.values())


def _finding(hit: Hit, scope: Scope, owners: list[str]) -> Finding:
    message = hit.message
    if owners:
        message += f", which only {owners[0]} may"
    chain = scope.chain(hit.path)
    return Finding(path=hit.path, line=hit.line or None, message=message, chain=chain)


def _judge_owners(search: Search, owners: Scope, evidence: Evidence) -> None:
    """Owners that match nothing have lost what they owned. One unmatched pattern may be stale."""
    hits = search.hits(owners)
    if not hits:
        files = owners.code or owners.entries
        message = f"is the owner, but has none of: {', '.join(search.patterns)}"
        evidence.add_finding(Finding(path=files[0], message=message))
        return
    matched = {hit.pattern for hit in hits}
    for pattern in search.patterns:
        if pattern not in matched:
            message = f"the owner has no {pattern}"
            evidence.doubt("rule-owner-idle", message, _IDLE_OWNER_HINT, owners.entries[0])
