"""Turns what a run showed of each file into passes for the ledger."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from msgspec import structs

from truegreen.check.recall import Recall
from truegreen.check.session import Session
from truegreen.ledger.passes import FilePass
from truegreen.model.plan import TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.project.installed.toolset import Toolset


def passes_of(
    session: Session, recall: Recall, tests: Iterable[TestEntry], usages: Mapping[TestFile, Usage]
) -> list[FilePass]:
    """None is made for a test that left the tree by a symlink, or whose lent files changed while it ran."""
    passes = []
    was_lent = _lent_filter(recall.subject.toolset)
    for test in tests:
        found = FilePass(test.test, session.tree.id, test.passed, test.skipped, test.seconds)
        if (usage := usages.get(test.test)) is None:
            passes.append(found)
        elif session.outward_links.keys().isdisjoint(usage.read):
            lent = recall.lent.digests(filter(was_lent, usage.lent))
            modules = {test.file: None} | usage.modules
            passes.append(
                structs.replace(
                    found, usage=structs.replace(usage, modules=modules, lent=()), lent=lent
                )
            )
    recall.lent.save()
    touched = recall.lent.touched_since(recall.began_ns)
    return [found for found in passes if touched.isdisjoint(found.lent)]


def _lent_filter(toolset: Toolset) -> Callable[[str], bool]:
    """Leaves out the caches that the gate's own tools wrote. The user's lie at the same paths, and often change."""
    withheld = tuple(f"{path}/" for path in toolset.withheld())

    @cache
    def was_lent(path: str) -> bool:
        if "/__pycache__/" in path or f"{path}/".startswith(withheld):
            return False
        folder, name = os.path.split(path)
        if name.startswith("."):
            return os.path.exists(toolset.source / path)
        return os.path.isdir(toolset.source / folder)

    return was_lent
