"""Writes a pack to the shared ledger: that of one check, or one joined from its shards' parts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from truegreen.check.records import with_diagnostics
from truegreen.config.ledger import SharedLedger
from truegreen.execute.rundir import PROOF
from truegreen.git.repository import Repository
from truegreen.ledger.packs import MOST_BYTES, Pack, Proof, joined_proof, unpacked
from truegreen.ledger.shared import Packs, open_store
from truegreen.ledger.stores import Unavailable
from truegreen.model.plan import GateEntry, RunRecord, is_elsewhere
from truegreen.model.shards import Timing
from truegreen.model.verdict import Diagnostic, Verdict

NOT_GREEN = Diagnostic("not-published", "nothing was published, as the check did not pass")
# Nobody is waiting to commit, and an upload is slower than a download.
_TIMEOUT_FACTOR = 6


def publish(
    config: SharedLedger, repository: Repository, pack: Pack, record: RunRecord
) -> RunRecord:
    """Write the pack. Returns the record, which says where it is, or why that failed."""
    seconds = config.timeout * _TIMEOUT_FACTOR
    try:
        name = Packs(open_store(config, repository, seconds), seconds).publish(pack)
    except Unavailable as error:
        hint = "The verdict stands. See that this job may read and create objects there."
        return _not_published(record, f"{config.url} cannot be written: {error}", hint)
    return structs.replace(record, published=name)


def publish_merged(
    config: SharedLedger, repository: Repository, shards: Sequence[RunRecord], record: RunRecord
) -> RunRecord:
    """Join and publish the parts that the shards have left, if their merged `record` is a pass."""
    if record.verdict is not Verdict.PASS or record.tree is None:
        return with_diagnostics(record, [NOT_GREEN])
    parts = []
    objects: list[bytes] = []
    for shard in shards:
        file = Path(shard.run_dir, PROOF)
        part = _read_part(file, role_of_part(shard), record.tree)
        if part is None:
            hint = (
                "Merge the whole run directories of `check --shard`, "
                "made with [ledger] in the config."
            )
            return _not_published(record, f"{file} is missing or damaged", hint)
        parts.append(part)
        objects.extend(part.objects)
    pack = Pack(
        tree=record.tree,
        proofs=_joined_proofs(shards, parts),
        times=_joined_times(parts, record),
        objects=list(dict.fromkeys(objects)),
    )
    return publish(config, repository, pack, record)


def role_of_part(shard: RunRecord) -> str:
    """What a shard's pack is sealed as, so that it passes for no other's, nor for a whole."""
    return repr(shard.shard)


def _read_part(file: Path, role: str, tree: str) -> Pack | None:
    if not file.is_file() or file.stat().st_size > MOST_BYTES:
        return None
    return unpacked(file.read_bytes(), role, tree)


def _joined_proofs(shards: Sequence[RunRecord], parts: Sequence[Pack]) -> list[Proof]:
    """A gate is whole if every shard that owns some of it proved its part, under the same key.

    Guards and controls are not among the gates, and have one owner.
    """
    owner_count: Counter[str] = Counter()
    by_gate_and_key: dict[tuple[str, str], list[Proof]] = {}
    for shard, part in zip(shards, parts, strict=True):
        owner_count.update(gate.name for gate in shard.gates if _owns_some(gate))
        not_owned = {gate.name for gate in shard.gates if not _owns_some(gate)}
        for proof in part.proofs:
            if proof.gate not in not_owned:
                by_gate_and_key.setdefault((proof.gate, proof.key), []).append(proof)
    return [
        joined_proof(proofs, is_all=len(proofs) >= owner_count[gate])
        for (gate, _), proofs in by_gate_and_key.items()
    ]


def _owns_some(gate: GateEntry) -> bool:
    if gate.tests:
        return not all(map(is_elsewhere, gate.tests))
    return not is_elsewhere(gate)


def _joined_times(parts: Sequence[Pack], record: RunRecord) -> list[Timing]:
    """What ran in this check outranks what the shards knew, and the first shard the others."""
    timings: list[Timing] = []
    for part in reversed(parts):
        timings.extend(part.times)
    for gate in record.gates:
        timings.extend(gate.times())
    latest = {(timing.gate, timing.test): timing for timing in timings}
    return sorted(latest.values())


def _not_published(record: RunRecord, cause: str, hint: str) -> RunRecord:
    warning = Diagnostic("not-published", f"nothing was published, as {cause}", hint)
    return with_diagnostics(record, [warning])
