"""Makes trees that differ from another in some files. They go into our own store."""

import os
from collections.abc import Collection, Iterable, Mapping

from truegreen.git.store import Store
from truegreen.git.tree import Tree


def with_contents(store: Store, tree: Tree, contents: Mapping[str, bytes]) -> Tree:
    git = store.git(store.folder, {}, {})
    blobs = {
        path: git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        .decode()
        .strip()
        for path, content in contents.items()
    }
    return _with_entries(
        store, tree, ((_mode(tree, path), blob, path) for path, blob in blobs.items())
    )


def with_paths_of(store: Store, tree: Tree, other: Tree, paths: Collection[str]) -> Tree:
    """`tree`, in which each of `paths` is as `other` has it, or gone if it has none."""
    gone = [("0", "0" * len(tree.id), path) for path in paths if path not in other.blobs]
    kept = [(_mode(other, path), other.blobs[path], path) for path in paths if path in other.blobs]
    return _with_entries(store, tree, [*gone, *kept])


def _mode(tree: Tree, path: str) -> str:
    if path in tree.submodules:
        return "160000"
    return "120000" if path in tree.links else "100755" if path in tree.executables else "100644"


def _with_entries(store: Store, tree: Tree, entries: Iterable[tuple[str, str, str]]) -> Tree:
    index = store.folder / f"index-{os.urandom(6).hex()}"
    git = store.git(store.folder, {"GIT_INDEX_FILE": str(index)}, {})
    lines = b"".join(os.fsencode(f"{mode} {blob}\t{path}\0") for mode, blob, path in entries)
    try:
        git.run("read-tree", tree.id)
        git.run("update-index", "-z", "--index-info", stdin=lines)
        return store.tree(git.text("write-tree", "--missing-ok"))
    finally:
        index.unlink(missing_ok=True)
