"""What the shared ledger holds. It is plain data, and is checked as it is read."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, structs

from truegreen.ledger.outputs import OutputFile
from truegreen.ledger.passes import FilePass, Settled
from truegreen.ledger.seal import seal, unseal
from truegreen.model.shards import Timing
from truegreen.model.suite import Listing

# It is part of every object's name, so versions that differ in it do not see each other's objects.
# Users' buckets and their access rules hold it, so unlike a cache's version it is not derived.
FORMAT = "v1"
MOST_BYTES = 256 * 2**20


class Proof(Struct, kw_only=True):
    """What the ledger holds for one gate under one key."""

    gate: str
    key: str
    facets: dict[str, str]
    # What the whole gate passed on: the tree, or a digest of its inputs. In a shard's pack, it
    # speaks only for that shard's part.
    whole: str | None
    outputs: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")] | None = None
    files: list[OutputFile] = []
    listing: Listing | None = None
    settled: Settled | None = None
    passes: list[FilePass] = []
    # What `passes` are kept under, if that is not `key`.
    key_for_files: str | None = None


class Pack(Struct, kw_only=True):
    """All that is proved of one tree, as one object."""

    tree: str
    proofs: list[Proof]
    times: list[Timing] = []
    # Git packs with the earlier trees that passes were earned on, since a clone may lack them.
    objects: list[bytes] = []

    def covers(self, other: "Pack") -> bool:
        """Whether this pack has a proof for each of the other's, and a whole one where that has."""
        own = {(proof.gate, proof.key): proof for proof in self.proofs}
        for wanted in other.proofs:
            found = own.get((wanted.gate, wanted.key))
            if found is None:
                return False
            if wanted.whole is not None and wanted.whole != found.whole:
                return False
        return True


def packed(pack: Pack, role: str) -> bytes:
    """A pack as an object's content.

    The seal covers the tree and the role, so neither a renamed object nor a shard's part passes
    for another.
    """
    return seal(pack, FORMAT, role, pack.tree)


def unpacked(content: bytes, role: str, tree: str) -> Pack | None:
    """The pack in an object, or None unless it is a sound one of this role and tree."""
    pack = unseal(content, Pack, FORMAT, role, tree, most_bytes=MOST_BYTES)
    if pack is None or pack.tree != tree:
        return None
    for proof in pack.proofs:
        if not all(_is_safe_for_git(found.tree) for found in proof.passes):
            return None
    return pack


def joined_proof(parts: Sequence[Proof], *, is_all: bool) -> Proof:
    """One proof from the shards' proofs of one gate under one key.

    It is whole only if they are all there, each is whole, and they saw the same installed files.
    """
    first = parts[0]
    settled_parts = [part.settled for part in parts if part.settled]
    settled = None
    whole = None
    if _saw_the_same_files(settled_parts):
        settled = _joined_settled(settled_parts)
        if is_all and all(part.whole == first.whole for part in parts):
            whole = first.whole
    passes: list[FilePass] = []
    for part in parts:
        passes.extend(part.passes)
    return structs.replace(first, whole=whole, settled=settled, passes=passes)


def _is_safe_for_git(tree: str) -> bool:
    return tree.isascii() and tree.isalnum()


def _saw_the_same_files(parts: Sequence[Settled]) -> bool:
    lent = _all_lent(parts)
    return all(part.lent.items() <= lent.items() for part in parts)


def _joined_settled(parts: Sequence[Settled]) -> Settled | None:
    if not parts:
        return None
    tests = set()
    for part in parts:
        tests.update(part.tests)
    return Settled(sorted(tests), _all_lent(parts))


def _all_lent(parts: Sequence[Settled]) -> dict[str, int]:
    lent = {}
    for part in parts:
        lent.update(part.lent)
    return lent
