"""Carries trees that we compare with from one machine's store to another's."""

from collections.abc import Collection

from truegreen.snapshot.store import Store


def pack_trees(store: Store, tree: str, others: Collection[str], paths: Collection[str]) -> bytes:
    """What a clone that has `tree` needs to compare it with `others`, and to read their versions of `paths`."""
    git, differences = store.git(store.folder, {}, {}), store.tree(tree).changes_from(others)
    if not differences:
        return b""
    wanted = "".join(f"{name}\n" for name in (*differences, f"^{tree}")).encode()
    folders = git.run("rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--stdin", stdin=wanted)
    changes = (change for found in differences.values() for path, change in found.items() if path in paths)
    blobs = {change.before for change in changes if change.before and not change.is_link}
    return git.run("pack-objects", "--stdout", "-q", stdin=folders + "".join(f"{blob}\n" for blob in blobs).encode())


def unpack_trees(store: Store, pack: bytes) -> None:
    """Git names each object by its content, so none can stand in for another."""
    store.git(store.folder, {}, {}).run("unpack-objects", "-q", stdin=pack)
