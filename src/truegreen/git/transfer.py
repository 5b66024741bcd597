"""Carries trees that we compare with from one machine's store to another's."""

from collections.abc import Collection, Iterable, Mapping

from truegreen.git.store import Store


def pack_trees(store: Store, tree: str, others: Mapping[str, Collection[str]]) -> bytes:
    """What a clone that has `tree` needs to compare it with each of `others`, and to read those paths of it.

    What git no longer has is left out.
    """
    git, differences = store.git(store.folder, {}, {}), store.tree(tree).changes_from(others)
    if not differences:
        return b""
    listing = ("rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--stdin")
    folders = git.run(*listing, stdin=_lines([*differences, f"^{tree}"]))
    changes = (
        change
        for other, found in differences.items()
        for path, change in found.items()
        if path in others[other]
    )
    blobs = git.run(
        "cat-file",
        "--batch-check=%(objectname)",
        stdin=_lines({one.before for one in changes if one.before}),
    )
    present = b"".join(line for line in blobs.splitlines(keepends=True) if b" " not in line)
    return git.run("pack-objects", "--stdout", "-q", stdin=folders + present)


def unpack_trees(store: Store, pack: bytes) -> None:
    """Git names each object by its content, so none can stand in for another."""
    store.git(store.folder, {}, {}).run("unpack-objects", "-q", stdin=pack)


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
