"""Turns the results of files that passed into passes for the ledger."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache

from msgspec import structs

from truegreen.context.tree import TreeContext
from truegreen.ledger.passes import FilePass
from truegreen.model.layers import with_modules
from truegreen.model.outcome import FileResult
from truegreen.plan.stored import StoredPasses
from truegreen.project.installed.toolset import Toolset
from truegreen.project.manifests import PACKAGE_JSON

_NODE_PACKAGE = re.compile(r"(.*/)?node_modules/(@[^/]+/)?[^/.@][^/]*/")


def passes_of(
    context: TreeContext, stored: StoredPasses, toolset: Toolset, results: Iterable[FileResult]
) -> list[FilePass]:
    """A pass for each result, on the gate's built tree. `toolset` is what the files ran with.

    A file earns none if it left the tree by a symlink, or if an installed file that it used changed
    while it ran.
    """
    was_lent = _lent_filter(toolset, context.sandboxes.withheld_from(toolset))
    # Files that used the same get the very same object, which is then held and stored once.
    needed: dict[object, dict[str, str] | None] = {}

    @cache
    def digests_of(lent: tuple[str, ...]) -> dict[str, int]:
        return stored.lent.digests(filter(was_lent, _with_manifests(lent)))

    passes = []
    for result in results:
        seconds = round(result.seconds, 3)
        bare = FilePass(
            result.test,
            stored.built_tree,
            result.passed,
            result.skipped,
            seconds,
            installation=stored.installation.identity,
        )
        usage = result.usage
        if usage is None:
            passes.append(bare)
        elif context.outward_links.keys().isdisjoint(usage.read):
            digests = digests_of(usage.lent)
            # A test depends on all of its own file, unless it was seen to run only a part.
            modules = usage.modules
            if result.test.file not in modules:
                modules = with_modules(modules, {result.test.file: None})
            key = (result.test.project, usage.packages, usage.opaque)
            if key not in needed:
                needed[key] = stored.installation.needed_by(result.test, usage)
            packages = needed[key]
            kept = structs.replace(usage, modules=modules, lent=(), packages=None)
            passes.append(structs.replace(bare, usage=kept, lent=digests, packages=packages))
    stored.lent.save()
    touched = stored.lent.touched_since(stored.began_ns)
    return [found for found in passes if touched.isdisjoint(found.lent)]


def _with_manifests(paths: Collection[str]) -> list[str]:
    """Node reads a package's manifest unseen, and a patch changes it with no new install."""
    packages = {found[0] for found in map(_NODE_PACKAGE.match, paths) if found}
    return [*paths, *(package + PACKAGE_JSON for package in sorted(packages))]


def _lent_filter(toolset: Toolset, strays: Collection[str]) -> Callable[[str], bool]:
    """Tells the installed files from the caches that the gate's own tools wrote beside them.

    The user's caches lie at the same paths, and often change.
    """
    withheld = tuple(f"{path}/" for path in strays)

    @cache
    def was_lent(path: str) -> bool:
        if "/__pycache__/" in path or f"{path}/".startswith(withheld):
            return False
        folder, name = os.path.split(path)
        if name.startswith("."):
            return os.path.exists(toolset.source / path)
        return os.path.isdir(toolset.source / folder)

    return was_lent
