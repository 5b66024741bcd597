"""Packs what a check has proved, and writes it to the shared ledger.

A pack is made from the local ledger, which holds nothing that rests on a named base or on a saved plan.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from truegreen.check.listing import known_listing
from truegreen.check.planning import inputs_id
from truegreen.check.recording import proved_here
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.ledger import SharedLedger
from truegreen.execute.rundir import PROOF
from truegreen.features.shards.saved import times_of
from truegreen.git.repository import Repository
from truegreen.git.transfer import pack_trees
from truegreen.ledger.outputs import OutputFile
from truegreen.ledger.packs import MOST_BYTES, Pack, Proof, joined_proof, packed, unpacked
from truegreen.ledger.passes import FilePass
from truegreen.ledger.shared import Packs, open_store
from truegreen.ledger.stores import Unavailable
from truegreen.model.plan import GateEntry, RunRecord, is_elsewhere
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.state.codec import dumps
from truegreen.state.files import write_atomically
from truegreen.state.secret_files import Unsearchable, hidden_in_file
from truegreen.state.secrets import SECRETS

# Nobody is waiting to commit, and an upload is slower than a download.
_PATIENCE = 6
_MOST_OUTPUT_BYTES = MOST_BYTES // 2


def proof_of(subject: Subject, entry: GateEntry) -> Proof | None:
    """For a gate that has just had its turn, and has not failed."""
    session, ledger = subject.session, subject.session.ledger
    if not subject.reuses or session.request.only or (not entry.tests and is_elsewhere(entry)):
        return None
    proof = Proof(gate=subject.name, key=subject.key, facets=subject.facets, whole=None)
    if subject.recall is None:
        inputs = inputs_id(subject)
        if (passed := ledger.gate_passes(subject.key, [inputs]).get(inputs)) is None:
            return None
        proof.whole, proof.outputs = inputs, passed.outputs
        return proof
    own = {test.test for test in entry.tests if not is_elsewhere(test)}
    proof.passes = _latest(session, subject.key, own)
    proof.listing, proof.settled = known_listing(subject), subject.recall.settled
    proof.whole = session.tree.id if proved_here(subject, entry, own_part=True) else None
    return proof


def proof_under(
    session: Session, name: str, key: str, inputs: str, tests: Collection[TestFile]
) -> Proof:
    """What the ledger holds under a key that is no gate's."""
    whole = inputs if session.ledger.gate_passes(key, [inputs]) else None
    return Proof(gate=name, key=key, facets={}, whole=whole, passes=_latest(session, key, tests))


def _latest(session: Session, key: str, tests: Collection[TestFile]) -> list[FilePass]:
    """Each test's pass on this tree, or else the one that was last of use."""
    latest = session.ledger.latest_passes(key, session.tree.id)
    return [found for found in latest if found.test in tests]


def hand_over(session: Session, proofs: Sequence[Proof], record: RunRecord) -> None:
    """Publish a check that passed. A shard leaves its part in its run directory instead, for `merge`."""
    if record.verdict is not Verdict.PASS:
        record.diagnostics += [_NOT_GREEN] if session.request.publish else []
        return
    proofs = [_without_secrets(proof) for proof in proofs]
    earlier: dict[str, set[str]] = {}
    for found in (found for proof in proofs for found in proof.passes):
        if found.usage and found.tree != session.tree.id:
            earlier.setdefault(found.tree, set()).update(found.usage.modules)
    objects = b""
    with suppress(Refusal):  # Without them, a clone can reuse these passes only on this very tree.
        objects = pack_trees(session.repository.store, session.tree.id, earlier)
    pack = Pack(
        tree=session.tree.id,
        proofs=_with_outputs(session, proofs, record),
        times=times_of(record, session),
        objects=[objects] if objects else [],
    )
    if session.request.publish and session.policy.ledger:
        _publish(session.policy.ledger, session.repository, pack, record)
    elif record.shard:
        write_atomically(Path(record.run_dir, PROOF), packed(pack, _role(record)))


def publish_merged(
    config: SharedLedger, repository: Repository, shards: Sequence[RunRecord], record: RunRecord
) -> None:
    """A gate is whole if every shard that owns some of it proved its part, under the same key.

    Guards and controls are not among the gates, and have one owner.
    """
    if record.verdict is not Verdict.PASS or record.tree is None:
        record.diagnostics.append(_NOT_GREEN)
        return
    packs, parts = [], dict[tuple[str, str], list[Proof]]()
    for shard in shards:
        file = Path(shard.run_dir, PROOF)
        content = file.read_bytes() if file.is_file() and file.stat().st_size <= MOST_BYTES else b""
        if (pack := unpacked(content, _role(shard), record.tree)) is None:
            hint = "Merge the whole run directories of `check --shard`, made with [ledger] in the config."
            record.diagnostics.append(_not_published(f"{file} is missing or damaged", hint))
            return
        packs.append(pack)
        others = {gate.name for gate in shard.gates if not _owns_some(gate)}
        for proof in (proof for proof in pack.proofs if proof.gate not in others):
            parts.setdefault((proof.gate, proof.key), []).append(proof)
    owners = [gate.name for shard in shards for gate in shard.gates if _owns_some(gate)]
    proofs = [
        joined_proof(own, is_all=len(own) >= owners.count(gate)) for (gate, _), own in parts.items()
    ]
    times = {(one.gate, one.test): one for pack in packs[::-1] for one in pack.times}
    times |= {(one.gate, one.test): one for gate in record.gates for one in gate.times()}
    objects = list(dict.fromkeys(content for pack in packs for content in pack.objects))
    pack = Pack(tree=record.tree, proofs=proofs, times=sorted(times.values()), objects=objects)
    _publish(config, repository, pack, record)


def _owns_some(gate: GateEntry) -> bool:
    return not all(map(is_elsewhere, gate.tests)) if gate.tests else not is_elsewhere(gate)


def _role(record: RunRecord) -> str:
    return f"{record.shard!r}"


def _with_outputs(session: Session, proofs: Sequence[Proof], record: RunRecord) -> list[Proof]:
    """A pass is of no use without its outputs, so it stays behind with them."""
    kept, room = [], _MOST_OUTPUT_BYTES
    for proof in proofs:
        files = session.outputs.files(proof.outputs, room) if proof.outputs else []
        if files is None:
            cause = f"the outputs of {proof.gate} are gone, or take the pack's beyond {_MOST_OUTPUT_BYTES >> 20} MiB"
            record.diagnostics.append(
                Diagnostic("outputs-not-published", cause, "Other machines will build them.")
            )
        elif SECRETS and any(map(_holds_secret, files)):
            cause = f"the outputs of {proof.gate} may hold the value of a variable of sandbox.env"
            hint = "Other machines will build them. If the value is no secret, give it in the gate's `set_env`."
            record.diagnostics.append(Diagnostic("outputs-not-published", cause, hint))
        else:
            proof.files, room = files, room - sum(len(file.content) for file in files)
            kept.append(proof)
    return kept


def _without_secrets(proof: Proof) -> Proof:
    """A record that is left out only costs other machines a run."""

    def is_clean(part: object) -> bool:
        return not SECRETS or not SECRETS.spans(dumps(part).encode())

    return structs.replace(
        proof,
        passes=list(filter(is_clean, proof.passes)),
        listing=proof.listing if is_clean(proof.listing) else None,
        settled=proof.settled if is_clean(proof.settled) else None,
    )


def _holds_secret(file: OutputFile) -> bool:
    try:
        is_in_content = hidden_in_file(SECRETS, file.content, pieces=False) != file.content
    except Unsearchable:
        return True
    return is_in_content or SECRETS.hidden_in(file.path) != file.path


def _publish(config: SharedLedger, repository: Repository, pack: Pack, record: RunRecord) -> None:
    seconds = config.timeout * _PATIENCE
    try:
        record.published = Packs(open_store(config, repository, seconds), seconds).publish(pack)
    except Unavailable as error:
        hint = "The verdict stands. See that this job may read and create objects there."
        record.diagnostics.append(_not_published(f"{config.url} cannot be written: {error}", hint))


def _not_published(cause: str, hint: str | None) -> Diagnostic:
    return Diagnostic("not-published", f"nothing was published, as {cause}", hint)


_NOT_GREEN = _not_published("the check did not pass", None)
