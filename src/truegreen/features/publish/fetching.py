"""Brings what others have published into the local ledger, where it is judged like any pass."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from threading import Lock
from typing import TYPE_CHECKING

from truegreen.config.gates import EachGate, TestGate
from truegreen.config.ledger import SharedLedger
from truegreen.context.bases import WHOLE_CHECK
from truegreen.ledger.passes import GatePass
from truegreen.model.shards import Timing
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic, Refusal

if TYPE_CHECKING:
    from truegreen.check.session import Session
    from truegreen.check.subject import Subject
    from truegreen.ledger.packs import Pack, Proof
    from truegreen.ledger.shared import Packs

_MOST_ANCESTORS = 48
# How many published trees are looked through for a gate that the nearest one does not have.
_MOST_TREES = 3


class Fetcher:
    """The store is asked only about commits that have not passed here, so most commit hooks never touch it.

    Whatever goes wrong with it is a warning, and the check goes on as it would without one.
    """

    def __init__(self, session: "Session", config: SharedLedger) -> None:
        self._session, self._config = session, config
        self._lock = Lock()
        self._packs: Packs | None = None
        self._read: list[Pack] = []
        self._unpacked: set[bytes] = set()
        # The times in the nearest pack that was read.
        self.times: list[Timing] = []

    def supply(self, subject: "Subject", inputs: str) -> None:
        """`inputs` is what a pass of the whole gate would be stored under."""
        session = self._session
        if (
            not subject.reuses
            or session.request.all
            or session.ledger.gate_passes(subject.key, [inputs])
        ):
            return
        trees, has_base = self._unproved(subject)

        def search(packs: "Packs") -> None:
            found = (
                self._take(subject, packs.of(tree))
                for tree in islice(packs.published(trees), _MOST_TREES)
            )
            if not any(found) and not (has_base or packs.damaged or session.request.publish):
                message = f"the shared ledger has no pass of {subject.name} for this tree or the commits before it"
                hint = "`check --publish` on the main branch fills it. A shallow clone has few commits to ask about."
                self._warn("ledger-miss", message, hint)

        if trees:
            self._ask(subject, search)
            if (
                session.policy.sandbox.setup
                and isinstance(subject.gate, TestGate)
                and session.ledger.passed_trees(subject.key)
            ):
                subject.provide()  # The passes hold only if the installed files that they used are the same here.

    def supply_under(self, keys: Collection[str]) -> None:
        """What the packs that the gates have read hold under keys that are no gate's."""
        with self._lock:
            for pack in self._read:
                for proof in (proof for proof in pack.proofs if proof.key in keys):
                    self._store(pack, proof, set())

    def fetch_times(self) -> None:
        session = self._session
        trees = list(
            dict.fromkeys([session.tree.id, *session.bases.recent_trees()[:_MOST_ANCESTORS]])
        )

        def search(packs: "Packs") -> None:
            self.times = next(
                (pack.times for tree in packs.published(trees) for pack in packs.of(tree)), []
            )

        if not self.times:
            self._ask(None, search)

    def _unproved(self, subject: "Subject") -> tuple[list[str], bool]:
        """The trees to ask about, and whether the ledger knows one beyond them."""
        session, ledger = self._session, self._session.ledger
        recent = session.bases.recent_trees()
        # A command's pass on a part of the tree is not filed under the tree.
        is_filed = isinstance(subject.gate, EachGate | TestGate) or subject.gate.inputs is None
        keys = (subject.key if is_filed else WHOLE_CHECK, _taken(subject))
        known = {
            tree for key in keys for tree in ledger.gate_passes(key, [session.tree.id, *recent])
        }
        nearer = next((at for at, tree in enumerate(recent) if tree in known), None)
        if nearer == 0 or session.tree.id in known:
            return [], True
        named = (
            []
            if nearer is not None or not (base := session.bases.nearest(None))
            else [base.tree.id]
        )
        return list(
            dict.fromkeys([session.tree.id, *recent[:nearer][:_MOST_ANCESTORS], *named])
        ), nearer is not None

    def _take(self, subject: "Subject", packs: Iterator["Pack"]) -> bool:
        """Whether one tree's packs know the gate at all."""
        others, is_taken = [], False
        for pack in packs:
            self.times = self.times or pack.times
            self._read += [] if any(pack is other for other in self._read) else [pack]
            own = [proof for proof in pack.proofs if proof.gate == subject.name]
            others += own
            for proof in (proof for proof in own if proof.key == subject.key):
                self._adopt(subject, pack, proof)
                is_taken = True
                if proof.whole:
                    return True
        if others and not is_taken:
            changed = min((_differences(subject, proof) for proof in others), key=len)
            message = f"the shared ledger's passes of {subject.name} are for a key that differs in {', '.join(changed)}"
            self._warn(
                "ledger-key-differs",
                message,
                "Use the same runtimes, installation, TZ and LANG as CI does.",
            )
        return bool(others)

    def _adopt(self, subject: "Subject", pack: "Pack", proof: "Proof") -> None:
        """What failed here last outranks anything that passed elsewhere."""
        from truegreen.check.listing import adopt_listing

        session, ledger = self._session, self._session.ledger
        failed = {test for test, last in ledger.history(subject.name).items() if last.failed}
        settled = (test for test, _, _ in (proof.settled.tests if proof.settled else ()))
        failed &= {*settled, *(one.test for one in proof.passes)}
        last_run = ledger.last_run(subject.name)
        if last_run and last_run.failed:
            failed.add(TestFile(""))
        if proof.outputs and not session.outputs.adopt(
            proof.outputs, proof.files, subject.gate.outputs
        ):
            message = f"the outputs of {subject.name} in the shared ledger are damaged, or reach beyond its `outputs`"
            self._warn("ledger-damaged", message, "They are built here instead.")
            return
        if proof.listing:
            adopt_listing(subject, session.repository.store.tree(pack.tree), proof.listing)
        self._store(pack, proof, failed)
        if proof.whole:
            ledger.add_gate_pass(_taken(subject), [pack.tree], GatePass())

    def _store(self, pack: "Pack", proof: "Proof", failed: set[TestFile]) -> None:
        ledger, key = self._session.ledger, proof.key
        self._unpack(pack.objects if proof.passes else ())
        own = ledger.passed_trees(key)
        ledger.add_file_passes(
            key,
            (
                one
                for one in proof.passes
                if one.test not in failed and one.tree not in own.get(one.test, ())
            ),
        )
        if proof.whole and not failed:
            if proof.settled:
                ledger.settle(key, pack.tree, proof.settled)
            ledger.add_gate_pass(key, [proof.whole], GatePass(proof.outputs))

    def _unpack(self, objects: Sequence[bytes]) -> None:
        from truegreen.git.transfer import unpack_trees

        for content in set(objects) - self._unpacked:
            self._unpacked.add(content)
            try:
                unpack_trees(self._session.repository.store, content)
            except Refusal:
                self._warn(
                    "ledger-damaged", "git cannot read the earlier trees in the shared ledger", None
                )

    def _ask(self, subject: "Subject | None", work: Callable[["Packs"], None]) -> None:
        from truegreen.ledger.shared import Packs, open_store
        from truegreen.ledger.stores import Unavailable

        config, seconds = self._config, self._config.timeout
        with self._lock:
            clock, before = time.monotonic(), self._packs.requests if self._packs else 0
            try:
                self._packs = self._packs or Packs(
                    open_store(config, self._session.repository, seconds), seconds
                )
                work(self._packs)
            except Unavailable as error:
                hint = "The check goes on without it. TRUEGREEN_LEDGER=off stops the asking."
                self._warn(
                    "ledger-unavailable",
                    f"the shared ledger {config.url} cannot be read: {error}",
                    hint,
                )
            for name in self._packs.damaged if self._packs else ():
                message = f"{name} in the shared ledger is damaged or too large, and is passed over"
                self._warn("ledger-damaged", message, "Publish the tree again.")
            if self._packs and subject and subject.run:
                requests = self._packs.requests - before
                subject.run.note_time(
                    "shared-ledger", time.monotonic() - clock, subject.name, requests=requests
                )

    def _warn(self, name: str, message: str, hint: str | None) -> None:
        if (warning := Diagnostic(name, message, hint)) not in self._session.warnings:
            self._session.warnings.append(warning)


def _taken(subject: "Subject") -> str:
    """The key under which the trees are filed whose packs this gate has taken. None is taken twice."""
    return f"taken {subject.key}"


def _differences(subject: "Subject", proof: "Proof") -> list[str]:
    return [name for name, value in subject.facets.items() if proof.facets.get(name) != value]
