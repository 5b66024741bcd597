"""Gathers what a check has proved into a pack.

A pack is made from the local ledger, which holds nothing that rests on a named base or on a saved
plan. Whether a gate is proved as a whole is for `plan.trust` to say.
"""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msgspec import structs

from truegreen.check.records import with_diagnostics
from truegreen.check.turns import Turn
from truegreen.check.whole import times_of
from truegreen.config.globs import matching
from truegreen.config.ledger import SharedLedger
from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import PROOF
from truegreen.features.publish.publishing import NOT_GREEN, publish, role_of_part
from truegreen.git.transfer import pack_trees
from truegreen.ledger.outputs import OutputFile
from truegreen.ledger.packs import MOST_BYTES, Pack, Proof, packed
from truegreen.ledger.passes import FilePass, Settled
from truegreen.model.gate import Basis
from truegreen.model.plan import RunRecord
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.plan.listing import known_listing
from truegreen.plan.trust import Storable, may_store
from truegreen.state.codec import dumps
from truegreen.state.files import write_atomically
from truegreen.state.secret_files import Unsearchable, hidden_in_file
from truegreen.state.secrets import SECRETS

_MOST_OUTPUT_BYTES = MOST_BYTES // 2


class Gatherer:
    """The proofs of one check. Any thread may add to them."""

    def __init__(self, context: TreeContext, config: SharedLedger) -> None:
        self._context = context
        self._config = config
        self._proofs: list[Proof] = []

    def add_gate(self, turn: Turn) -> None:
        """Add what the ledger holds for a gate that has just had its turn."""
        if turn.blocks or not turn.gate.reuses:
            return
        # A shard's proof speaks only for its own part, and `merge` sees to the others.
        storable = may_store(turn.final_plan.bases - {Basis.OTHER_SHARD})
        if storable is Storable.NOTHING:
            return
        if turn.files:
            self._proofs.append(self._proof_of_files(turn, storable))
        elif proof := self._proof_of_command(turn):
            self._proofs.append(proof)

    def add_under(self, name: str, key: str, inputs: str, tests: Collection[TestFile]) -> None:
        """Add what the ledger holds under a key that is no gate's."""
        whole = None
        if self._context.ledger.gate_passes(key, [inputs]):
            whole = inputs
        passes = self._latest_passes(key, tests)
        self._proofs.append(Proof(gate=name, key=key, facets={}, whole=whole, passes=passes))

    def hand_over(self, record: RunRecord, times_elsewhere: Iterable[Timing]) -> RunRecord:
        """Publish a check that passed. A shard leaves its part in its run directory for `merge`."""
        context = self._context
        if record.verdict is not Verdict.PASS:
            if context.request.publish:
                return with_diagnostics(record, [NOT_GREEN])
            return record
        proofs = [_without_secrets(proof) for proof in self._proofs]
        with_outputs, warnings = self._with_outputs(proofs)
        pack = Pack(
            tree=context.tree.id,
            proofs=with_outputs,
            times=times_of(context, [gate.name for gate in record.gates], times_elsewhere),
            objects=self._earlier_trees(proofs),
        )
        record = with_diagnostics(record, warnings)
        if context.request.publish:
            return publish(self._config, context.repository, pack, record)
        write_atomically(Path(record.run_dir, PROOF), packed(pack, role_of_part(record)))
        return record

    def _proof_of_command(self, turn: Turn) -> Proof | None:
        command = turn.final_plan.command
        if command is None or command.is_guest:
            return None
        gate = turn.gate
        inputs = turn.inputs.digest
        passed = self._context.ledger.gate_passes(gate.key.value, [inputs]).get(inputs)
        if passed is None:
            return None
        return Proof(
            gate=gate.name,
            key=gate.key.value,
            facets=dict(gate.key.parts),
            whole=inputs,
            outputs=passed.outputs,
        )

    def _proof_of_files(self, turn: Turn, storable: Storable) -> Proof:
        gate = turn.gate
        decisions = turn.final_plan.tests
        own = {decision.test for decision in decisions if decision.basis is not Basis.OTHER_SHARD}
        whole = None
        if storable is Storable.WHOLE_PASS:
            whole = self._context.tree.id
        return Proof(
            gate=gate.name,
            key=gate.key.value,
            facets=dict(gate.key.parts),
            whole=whole,
            listing=known_listing(turn.inputs),
            settled=_summary_of(turn),
            passes=self._latest_passes(gate.key.for_files, own),
            key_for_files=gate.key.for_files,
        )

    def _latest_passes(self, key: str, tests: Collection[TestFile]) -> list[FilePass]:
        """Each file's pass on this tree, or else the one that was last of use."""
        latest = self._context.ledger.latest_passes(key, self._context.tree.id)
        return [found for found in latest if found.test in tests]

    def _earlier_trees(self, proofs: Sequence[Proof]) -> list[bytes]:
        """A git pack with the modules that passes on other trees used, which a clone may lack."""
        tree = self._context.tree.id
        modules: dict[str, set[str]] = {}
        for proof in proofs:
            for found in proof.passes:
                if found.usage and found.tree != tree:
                    modules.setdefault(found.tree, set()).update(found.usage.modules)
        if SECRETS:
            modules = self._without_built_secrets(modules)
        try:
            objects = pack_trees(self._context.repository.store, tree, modules)
        except Refusal:
            return []  # A clone can then reuse these passes only on this very tree.
        if not objects:
            return []
        return [objects]

    def _without_built_secrets(self, modules: dict[str, set[str]]) -> dict[str, set[str]]:
        """A build may have put a secret into a file, or into its name.

        So built modules stay behind, and other machines take one whole if theirs differs.
        """
        globs = [gate.outputs for gate in self._context.policy.gates.values() if gate.outputs]
        if not globs:
            return modules
        kept = {}
        for tree, changes in self._context.tree.changes_from(modules).items():
            if all(SECRETS.hidden_in(path) == path for path in changes):
                built = (matching(outputs, modules[tree]) for outputs in globs)
                kept[tree] = modules[tree].difference(*built)
        return kept

    def _with_outputs(self, proofs: Sequence[Proof]) -> tuple[list[Proof], list[Diagnostic]]:
        """A pass is of no use without its outputs, so it stays behind if they must."""
        kept = []
        warnings = []
        room = _MOST_OUTPUT_BYTES
        for proof in proofs:
            if not proof.outputs:
                kept.append(proof)
                continue
            files = self._context.machine.outputs.files(proof.outputs, room)
            if files is None:
                warnings.append(_outputs_do_not_fit(proof.gate))
            elif SECRETS and any(map(_may_hold_secret, files)):
                warnings.append(_outputs_hold_secret(proof.gate))
            else:
                kept.append(structs.replace(proof, files=files))
                room -= sum(len(file.content) for file in files)
        return kept, warnings


def _summary_of(turn: Turn) -> Settled | None:
    """The files that this machine knows to pass on the tree, after the gate's turn."""
    assert turn.files
    if turn.update and turn.update.gains.partial_summary:
        return turn.update.gains.partial_summary
    return turn.files.stored.summary


def _without_secrets(proof: Proof) -> Proof:
    """A record that is left out only costs other machines a run."""
    if not SECRETS:
        return proof
    if _names_a_secret(proof.listing):
        proof = structs.replace(proof, listing=None)
    if _names_a_secret(proof.settled):
        proof = structs.replace(proof, settled=None)
    passes = [found for found in proof.passes if not _names_a_secret(found)]
    return structs.replace(proof, passes=passes)


def _names_a_secret(record: object) -> bool:
    return bool(SECRETS.spans(dumps(record).encode()))


def _may_hold_secret(file: OutputFile) -> bool:
    if SECRETS.hidden_in(file.path) != file.path:
        return True
    try:
        return hidden_in_file(SECRETS, file.content, pieces=False) != file.content
    except Unsearchable:
        return True


def _outputs_do_not_fit(gate: str) -> Diagnostic:
    limit = _MOST_OUTPUT_BYTES >> 20
    message = f"the outputs of {gate} are gone, or take the pack's beyond {limit} MiB"
    return Diagnostic("outputs-not-published", message, "Other machines will build them.")


def _outputs_hold_secret(gate: str) -> Diagnostic:
    message = f"the outputs of {gate} may hold the value of a variable of sandbox.env"
    hint = (
        "Other machines will build them. "
        "If the value is no secret, give it in the gate's `set_env`."
    )
    return Diagnostic("outputs-not-published", message, hint)
