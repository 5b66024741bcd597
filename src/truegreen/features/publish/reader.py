"""Brings what others have published into the local ledger, where it is judged like any pass."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from msgspec import Struct

from truegreen.config.ledger import SharedLedger
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.git.transfer import unpack_trees
from truegreen.ledger.packs import Pack, Proof
from truegreen.ledger.passes import GatePass
from truegreen.ledger.shared import Packs, open_store
from truegreen.ledger.stores import Unavailable
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.plan.inputs import GateInputs
from truegreen.plan.listing import adopt_listing

# How many published trees are looked through for a gate that the nearest one does not have.
_MOST_TREES = 3


class _Found(Struct, frozen=True):
    """What one tree's packs have for a gate."""

    # They have a proof of a gate of that name, under whatever key.
    knows_gate: bool
    # A proof of the whole gate, under its key, has been taken.
    took_whole: bool = False


class Reader:
    """Reads one store, for one thread at a time. What goes wrong is added to `warnings`."""

    def __init__(self, context: TreeContext, config: SharedLedger) -> None:
        self._context = context
        self._config = config
        self._packs: Packs | None = None
        self._packs_read: list[Pack] = []
        self._unpacked: set[bytes] = set()
        # The times in the nearest pack that was read.
        self.times: Sequence[Timing] = ()
        self.warnings: list[Diagnostic] = []

    @property
    def is_open(self) -> bool:
        """Whether the store could be opened."""
        return self._packs is not None

    @property
    def requests(self) -> int:
        """How many requests the store has been sent."""
        if self._packs is None:
            return 0
        return self._packs.requests

    def adopt_passes(
        self, inputs: GateInputs, trees: Sequence[str], *, expects_a_pass: bool
    ) -> str | None:
        """Take the gate's passes from the first of the trees whose packs know the gate.

        Returns that tree, if the pass of the whole gate was among them.
        """
        with self._warning_of_faults():
            packs = self._open()
            for tree in islice(packs.published(trees), _MOST_TREES):
                found = self._adopt_from(inputs, packs.of(tree))
                if found.took_whole:
                    return tree
                if found.knows_gate:
                    return None
            if expects_a_pass and not packs.damaged:
                self._warn(_miss(inputs.gate))
        return None

    def adopt_under(self, keys: Collection[str]) -> None:
        """Take what the packs that have been read hold under keys that are no gate's."""
        for pack in self._packs_read:
            for proof in pack.proofs:
                if proof.key in keys:
                    self._store_file_passes(pack, proof, failed=())
                    self._store_whole_pass(pack, proof)

    def read_times(self, trees: Sequence[str]) -> None:
        """Take the times of the first of the trees that has a pack."""
        with self._warning_of_faults():
            packs = self._open()
            for tree in packs.published(trees):
                if pack := next(packs.of(tree), None):
                    self.times = pack.times
                    return

    def _open(self) -> Packs:
        if self._packs is None:
            seconds = self._config.timeout
            store = open_store(self._config, self._context.repository, seconds)
            self._packs = Packs(store, seconds)
        return self._packs

    @contextmanager
    def _warning_of_faults(self) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            message = f"the shared ledger {self._config.url} cannot be read: {error}"
            hint = "The check goes on without it. TRUEGREEN_LEDGER=off stops the asking."
            self._warn(Diagnostic("ledger-unavailable", message, hint))
        if self._packs is None:
            return
        for name in self._packs.damaged:
            message = f"{name} in the shared ledger is damaged or too large, and is passed over"
            self._warn(Diagnostic("ledger-damaged", message, "Publish the tree again."))

    def _adopt_from(self, inputs: GateInputs, packs: Iterator[Pack]) -> _Found:
        """Packs are downloaded one by one, until one proves the whole gate."""
        gate = inputs.gate
        seen = []
        for pack in packs:
            self._note_read(pack)
            for proof in pack.proofs:
                if proof.gate != gate.name:
                    continue
                seen.append(proof)
                if proof.key == gate.key.value:
                    is_adopted = self._adopt(inputs, pack, proof)
                    if proof.whole:
                        return _Found(knows_gate=True, took_whole=is_adopted)
                elif proof.key_for_files == gate.key.for_files:
                    self._store_file_passes(pack, proof, self._failed_last(gate, proof))
        if seen and all(proof.key != gate.key.value for proof in seen):
            self._warn(_key_differs(gate, seen))
        return _Found(knows_gate=bool(seen))

    def _note_read(self, pack: Pack) -> None:
        if not self.times:
            self.times = pack.times
        if not any(pack is earlier for earlier in self._packs_read):
            self._packs_read.append(pack)

    def _adopt(self, inputs: GateInputs, pack: Pack, proof: Proof) -> bool:
        """Store a gate's proof, unless its outputs cannot be taken. Returns whether it did."""
        gate = inputs.gate
        if not self._adopt_outputs(gate, proof):
            return False
        if proof.listing:
            tree = self._context.repository.store.tree(pack.tree)
            adopt_listing(inputs, tree, proof.listing)
        # What failed here last outranks anything that passed elsewhere.
        failed = self._failed_last(gate, proof)
        self._store_file_passes(pack, proof, failed)
        last_run = self._context.ledger.last_run(gate.name)
        command_failed = last_run is not None and last_run.failed
        if not failed and not command_failed:
            self._store_whole_pass(pack, proof)
        return True

    def _adopt_outputs(self, gate: ResolvedGate, proof: Proof) -> bool:
        if not proof.outputs:
            return True
        if self._context.machine.outputs.adopt(proof.outputs, proof.files, gate.config.outputs):
            return True
        message = (
            f"the outputs of {gate.name} in the shared ledger are damaged, "
            "or reach beyond its `outputs`"
        )
        self._warn(Diagnostic("ledger-damaged", message, "They are built here instead."))
        return False

    def _failed_last(self, gate: ResolvedGate, proof: Proof) -> set[TestFile]:
        """Those of the proof's files whose last run in this worktree did not pass."""
        tests = {found.test for found in proof.passes}
        if proof.settled:
            tests.update(test for test, _, _ in proof.settled.tests)
        history = self._context.ledger.history(gate.name)
        return {test for test in tests.intersection(history) if history[test].failed}

    def _store_file_passes(self, pack: Pack, proof: Proof, failed: Collection[TestFile]) -> None:
        if not proof.passes:
            return
        self._unpack(pack.objects)
        ledger = self._context.ledger
        key = proof.key_for_files or proof.key
        own_trees = ledger.passed_trees(key)
        new = []
        for found in proof.passes:
            is_known = found.tree in own_trees.get(found.test, ())
            if not is_known and found.test not in failed:
                new.append(found)
        ledger.add_file_passes(key, new)

    def _store_whole_pass(self, pack: Pack, proof: Proof) -> None:
        if not proof.whole:
            return
        ledger = self._context.ledger
        if proof.settled:
            ledger.settle(proof.key, pack.tree, proof.settled)
        ledger.add_gate_pass(proof.key, [proof.whole], GatePass(proof.outputs))

    def _unpack(self, objects: Sequence[bytes]) -> None:
        """Give git the earlier trees on which passes were earned."""
        for content in set(objects) - self._unpacked:
            self._unpacked.add(content)
            try:
                unpack_trees(self._context.repository.store, content)
            except Refusal:
                message = "git cannot read the earlier trees in the shared ledger"
                self._warn(Diagnostic("ledger-damaged", message))

    def _warn(self, warning: Diagnostic) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _miss(gate: ResolvedGate) -> Diagnostic:
    message = f"the shared ledger has no pass of {gate.name} for this tree or the commits before it"
    hint = (
        "`check --publish` on the main branch fills it. "
        "A shallow clone has few commits to ask about."
    )
    return Diagnostic("ledger-miss", message, hint)


def _key_differs(gate: ResolvedGate, proofs: Sequence[Proof]) -> Diagnostic:
    """It names the parts in which the closest of the published keys differs."""
    fewest = min((_differing_parts(gate, proof) for proof in proofs), key=len)
    message = (
        f"the shared ledger's passes of {gate.name} "
        f"are for a key that differs in {', '.join(fewest)}"
    )
    hint = "Use the same runtimes, installation, TZ and LANG as CI does."
    return Diagnostic("ledger-key-differs", message, hint)


def _differing_parts(gate: ResolvedGate, proof: Proof) -> list[str]:
    return [name for name, value in gate.key.parts.items() if proof.facets.get(name) != value]
