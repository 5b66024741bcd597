"""Makes trees that differ from another in some files. They go into our own store."""

import os
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from truegreen.git.store import Store
from truegreen.git.tree import Tree

# In `update-index --index-info`, this mode removes a path.
_REMOVED_MODE = "0"


def with_contents(store: Store, tree: Tree, contents: Mapping[str, bytes]) -> Tree:
    """`tree`, in which these paths have these contents. Each keeps its mode."""
    return store.write_tree(partial(_write_with_contents, store, tree, dict(contents)))


def with_paths_of(store: Store, tree: Tree, other: Tree, paths: Collection[str]) -> Tree:
    """`tree`, in which each of `paths` is as `other` has it, or gone if it has none."""
    removed = []
    taken = []
    for path in paths:
        if path in other.blobs:
            taken.append(_entry(other.mode_of(path), other.blobs[path], path))
        else:
            removed.append(_entry(_REMOVED_MODE, "0" * len(tree.id), path))
    return store.write_tree(partial(_write_with_entries, store, tree, removed + taken))


def _write_with_contents(store: Store, tree: Tree, contents: Mapping[str, bytes]) -> str:
    git = store.git()
    entries = []
    for path, content in contents.items():
        blob = git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        entries.append(_entry(tree.mode_of(path), blob.decode().strip(), path))
    return _write_with_entries(store, tree, entries)


def _write_with_entries(store: Store, tree: Tree, entries: Iterable[bytes]) -> str:
    index = store.new_index_path()
    git = store.git(env={"GIT_INDEX_FILE": str(index)})
    try:
        git.run("read-tree", tree.id)
        git.run("update-index", "-z", "--index-info", stdin=b"".join(entries))
        return git.text("write-tree", "--missing-ok")
    finally:
        index.unlink(missing_ok=True)


def _entry(mode: str, blob: str, path: str) -> bytes:
    return os.fsencode(f"{mode} {blob}\t{path}\0")
