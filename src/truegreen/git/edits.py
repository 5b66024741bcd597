"""Makes trees that differ from another in some files. They go into our own store."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path

from truegreen.git.store import Store, quoted
from truegreen.git.tree import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, Tree

# In `update-index --index-info`, this mode removes a path.
_REMOVED_MODE = "0"
_WRITE_BLOB = ("hash-object", "-w", "--no-filters")


def with_contents(store: Store, tree: Tree, contents: Mapping[str, bytes]) -> Tree:
    """`tree`, in which these paths have these contents. Each keeps its mode."""
    return with_files(store, tree, {}, contents)


def with_files(
    store: Store, tree: Tree, files: Mapping[str, Path], contents: Mapping[str, bytes]
) -> Tree:
    """As `with_contents`, and with each of `files` as it is on disk: its bytes and its mode."""
    return store.write_tree(partial(_write_with_files, store, tree, dict(files), dict(contents)))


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


def _write_with_files(
    store: Store, tree: Tree, files: Mapping[str, Path], contents: Mapping[str, bytes]
) -> str:
    entries = []
    for path, content in contents.items():
        entries.append(_entry(tree.mode_of(path), _write_blob(store, content), path))
    regular = {}
    for path, file in files.items():
        if file.is_symlink():
            target = os.fsencode(os.readlink(file))
            entries.append(_entry(LINK_MODE, _write_blob(store, target), path))
        else:
            regular[path] = file
    blobs = _write_blobs_of(store, regular.values())
    for (path, file), blob in zip(regular.items(), blobs, strict=True):
        entries.append(_entry(_mode_of(file), blob, path))
    return _write_with_entries(store, tree, entries)


def _write_blob(store: Store, content: bytes) -> str:
    return store.git().run(*_WRITE_BLOB, "--stdin", stdin=content).decode().strip()


def _write_blobs_of(store: Store, files: Collection[Path]) -> list[str]:
    if not files:
        return []
    names = (quoted(str(file)).replace("\n", "\\n") for file in files)
    lines = os.fsencode("".join(f"{name}\n" for name in names))
    return store.git().run(*_WRITE_BLOB, "--stdin-paths", stdin=lines).decode().split()


def _mode_of(file: Path) -> str:
    if file.stat().st_mode & stat.S_IXUSR:
        return EXECUTABLE_MODE
    return FILE_MODE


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
