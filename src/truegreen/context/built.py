"""Makes the *built tree*: the files that a gate finds once the outputs that it needs are restored.

The pass of a test file is filed under that tree. So a built file is compared like any other.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from truegreen.git.edits import with_contents, with_files
from truegreen.git.store import Store
from truegreen.git.tree import Tree
from truegreen.model.changes import Change
from truegreen.model.paths import ancestors
from truegreen.project.installed.toolset import Toolset
from truegreen.state.codec import digest

# These files are in no slot. The first names the tree that the outputs were laid over: a test that
# asks git can tell a committed file from a built one, so two such trees must never be the same.
_SOURCE = ".truegreen-built-from"
# This one stands for outputs that a tree cannot hold, and names them.
_NOT_HELD = ".truegreen-built-apart"


def built_tree(store: Store, tree: Tree, files: Mapping[str, Path], toolset: Toolset) -> Tree:
    """The tree with these files, each of which lies among the outputs that are kept."""
    source = {_SOURCE: tree.id.encode()}
    if not _is_any_lent(files, toolset):
        built = with_files(store, tree, files, source)
        # Git refuses some names, and a file below a submodule would take the submodule's place.
        if built.blobs.keys() == {*tree.blobs, *files, *source}:
            return built
    # Outputs are kept in a folder that is named by all that it holds.
    places = digest([str(place) for place in files.values()])
    return with_contents(store, tree, source | {_NOT_HELD: places.encode()})


def changes_from(tree: Tree, others: Collection[str]) -> dict[str, dict[str, Change]]:
    """How each of some trees differs from this one, where any of them may be a built tree.

    Those are left out that git cannot read, or that do not show how their outputs differ.
    """
    differences = {}
    for other, changes in tree.changes_from(others).items():
        changes.pop(_SOURCE, None)
        if _NOT_HELD not in changes:
            differences[other] = changes
    return differences


def _is_any_lent(paths: Collection[str], toolset: Toolset) -> bool:
    """A record takes whatever lies among the installed files for one of them."""
    loans = toolset.dependencies
    lent = {*loans.folders, *loans.files, *loans.environments}
    return any(not lent.isdisjoint(ancestors(path)) for path in paths)
