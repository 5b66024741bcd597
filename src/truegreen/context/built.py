"""Makes the *built tree*: the files that a gate finds once the outputs that it needs are restored.

The pass of a test file is filed under that tree. So a built file is compared like any other.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from truegreen.config.globs import matching
from truegreen.git.edits import with_contents, with_files
from truegreen.git.store import Store
from truegreen.git.tree import Tree
from truegreen.model.changes import Change
from truegreen.model.paths import ancestors
from truegreen.project.installed.toolset import Toolset
from truegreen.state.codec import digest

# No slot holds these two files. The first stands for what is committed among the outputs, which
# a build hides from all but git. So equal built trees come only from equal trees.
COMMITTED = ".truegreen-committed-outputs"
# The second stands for outputs that a tree cannot hold.
_NOT_HELD = ".truegreen-other-outputs"


def built_tree(
    store: Store,
    tree: Tree,
    files: Mapping[str, Path],
    globs: Iterable[tuple[str, ...]],
    toolset: Toolset,
) -> Tree:
    """The tree with these files, each of which lies among the outputs that are kept.

    `globs` holds the `outputs` of each gate that made them.
    """
    committed = [entry for outputs in globs for entry in _committed_among(outputs, tree)]
    note = {COMMITTED: digest(committed).encode()}
    if not _is_any_lent(files, toolset):
        built = with_files(store, tree, files, note)
        # Git refuses some names, and a file below a submodule would take the submodule's place.
        if built.blobs.keys() == {*tree.blobs, *files, *note}:
            return built
    # Outputs are kept in a folder that is named by all that it holds.
    places = digest([str(place) for place in files.values()])
    return with_contents(store, tree, note | {_NOT_HELD: places.encode()})


def changes_from(tree: Tree, others: Collection[str]) -> dict[str, dict[str, Change]]:
    """How each of some built trees differs from this one.

    Those are left out that git cannot read, or that do not show how their outputs differ.
    """
    differences = tree.changes_from(others)
    return {other: changes for other, changes in differences.items() if _NOT_HELD not in changes}


@lru_cache(maxsize=1024)
def _committed_among(outputs: tuple[str, ...], tree: Tree) -> list[tuple[str, str, str]]:
    """Every gate that needs a build asks this of its outputs."""
    return [(path, tree.mode_of(path), tree.blobs[path]) for path in matching(outputs, tree.blobs)]


def _is_any_lent(paths: Collection[str], toolset: Toolset) -> bool:
    """A record takes whatever lies among the installed files for one of them."""
    lent = set(toolset.dependencies.paths)
    return any(not lent.isdisjoint(ancestors(path)) for path in paths)
