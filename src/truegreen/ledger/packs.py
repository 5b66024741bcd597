"""All that is proved of one tree, as one object. It is plain data, and is checked as it is read."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from truegreen.ledger.outputs import OutputFile
from truegreen.ledger.passes import FilePass, Settled
from truegreen.ledger.seal import seal, unseal
from truegreen.model.shards import Timing
from truegreen.model.suite import Listing

# It is part of every object's name, so versions that differ in it do not see each other's objects.
FORMAT = "v1"
MOST_BYTES = 256 * 2**20


class Proof(Struct, kw_only=True):
    """What the ledger holds for one gate under one key."""

    gate: str
    key: str
    facets: dict[str, str]
    # What the whole gate passed on: the tree, or a digest of its inputs. In a shard's pack, it speaks for its part.
    whole: str | None
    outputs: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}$")] | None = None
    files: list[OutputFile] = []
    listing: Listing | None = None
    settled: Settled | None = None
    passes: list[FilePass] = []


class Pack(Struct, kw_only=True):
    tree: str
    proofs: list[Proof]
    times: list[Timing] = []
    # Git packs with the earlier trees that passes were earned on, since a clone may lack them.
    objects: list[bytes] = []

    def covers(self, other: "Pack") -> bool:
        own = {(proof.gate, proof.key): proof.whole for proof in self.proofs}
        wanted = (((proof.gate, proof.key), proof.whole) for proof in other.proofs)
        return all(name in own and whole in (None, own[name]) for name, whole in wanted)


def packed(pack: Pack, role: str) -> bytes:
    """The seal covers the tree and the role, so neither a renamed object nor a shard's part passes for another."""
    return seal(pack, FORMAT, role, pack.tree)


def unpacked(content: bytes, role: str, tree: str) -> Pack | None:
    pack = unseal(content, Pack, FORMAT, role, tree, most_bytes=MOST_BYTES)
    trees = {found.tree for proof in pack.proofs for found in proof.passes} if pack else ()
    return (
        pack
        if pack and pack.tree == tree and all(name.isascii() and name.isalnum() for name in trees)
        else None
    )


def joined_proof(parts: Sequence[Proof], *, is_all: bool) -> Proof:
    """`parts` share a gate and a key. They are whole only together, and only if they saw the same installed files."""
    first = parts[0]
    settled = [part.settled for part in parts if part.settled]
    lent = {path: value for part in settled for path, value in part.lent.items()}
    agree = all(part.lent.items() <= lent.items() for part in settled)
    tests = sorted({test for part in settled for test in part.tests})
    return Proof(
        gate=first.gate,
        key=first.key,
        facets=first.facets,
        whole=first.whole
        if is_all and agree and all(part.whole == first.whole for part in parts)
        else None,
        outputs=first.outputs,
        files=first.files,
        listing=first.listing,
        settled=Settled(tests, lent) if settled and agree else None,
        passes=[found for part in parts for found in part.passes],
    )
