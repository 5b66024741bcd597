"""Finds the imports that lie on a cycle."""

from collections.abc import Iterator, Mapping

from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.sources import Sources
from truegreen.model.chains import Chains, reverse
from truegreen.model.rules import Finding

_Steps = Mapping[str, Mapping[str, int]]


def judge_cycles(scope: Scope, sources: Sources, evidence: Evidence) -> None:
    """Each such import in the scope is a finding. The way back may lead through any file."""
    reached = Scope(sources, scope.entries, follows_imports=True)
    imports = {path: _loaded_by(path, sources) for path in reached.files}
    group_of = _groups(imports)
    on_cycles = {
        path: [target for target in targets if group_of[target] == group_of[path]]
        for path, targets in imports.items()
    }
    importers = reverse(on_cycles)
    for path in scope.code:
        ways_back = None
        for target in on_cycles[path]:
            message = f"imports {target}, which leads back to it"
            finding = Finding(path=path, line=imports[path][target] or None, message=message)
            if not evidence.is_accepted(finding):
                ways_back = ways_back or Chains([path], importers)
                evidence.add_new_finding(finding, chain=(path, *reversed(ways_back.to(target))))


def _loaded_by(path: str, sources: Sources) -> dict[str, int]:
    """The other files that it imports, each with its first line. To take only types loads none."""
    lines: dict[str, int] = {}
    for edge in sources.edges_from(path):
        for target in edge.files:
            if target != path and not edge.takes_only_types:
                lines.setdefault(target, edge.line)
    return lines


def _groups(steps: _Steps) -> dict[str, str]:
    """For each file, one that stands for all those which it both reaches and is reached by.

    This is Kosaraju's method.
    """
    importers = reverse(steps)
    group_of: dict[str, str] = {}
    for leader in reversed(list(_as_finished(steps))):
        waiting = [leader]
        while waiting:
            path = waiting.pop()
            if path not in group_of:
                group_of[path] = leader
                waiting.extend(importers.get(path, ()))
    return group_of


def _as_finished(steps: _Steps) -> Iterator[str]:
    """The files in the order in which a depth-first search is done with them."""
    seen: set[str] = set()
    stack = [("", iter(steps))]
    while stack:
        path, targets = stack[-1]
        following = next((target for target in targets if target not in seen), None)
        if following is not None:
            seen.add(following)
            stack.append((following, iter(steps[following])))
            continue
        stack.pop()
        if stack:
            yield path
