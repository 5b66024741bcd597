"""Turns what a run showed of each file into passes for the ledger."""

from collections.abc import Iterable, Mapping

from msgspec import structs

from truegreen.check.recall import Recall
from truegreen.check.session import Session
from truegreen.ledger.passes import FilePass
from truegreen.model.plan import TestEntry
from truegreen.model.suite import TestFile
from truegreen.model.usage import Usage
from truegreen.sandbox.dependencies import TOOL_CACHES

# What tools keep in lent folders is thrown away with the sandbox, and changes whenever the user runs them.
_CACHES = tuple(f"/{name}/" for name in (*TOOL_CACHES, "__pycache__"))


def passes_of(
    session: Session, recall: Recall, tests: Iterable[TestEntry], usages: Mapping[TestFile, Usage]
) -> list[FilePass]:
    """None is made for a test that left the tree by a symlink, or whose lent files changed while it ran."""
    passes = []
    for test in tests:
        found = FilePass(test.test, session.tree.id, test.passed, test.skipped, test.seconds)
        if (usage := usages.get(test.test)) is None:
            passes.append(found)
        elif session.outward_links.keys().isdisjoint(usage.read):
            lent = recall.lent.digests(path for path in usage.lent if not any(name in path for name in _CACHES))
            modules = {test.file: None} | usage.modules
            passes.append(structs.replace(found, usage=structs.replace(usage, modules=modules, lent=()), lent=lent))
    recall.lent.save()
    touched = recall.lent.touched_since(recall.began_ns)
    return [found for found in passes if touched.isdisjoint(found.lent)]
