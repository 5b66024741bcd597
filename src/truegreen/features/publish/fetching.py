"""Decides when to ask the shared ledger, and about which trees.

It is asked only about commits that have not passed here, so most commit hooks never touch it.
"""

import os
import time
from collections.abc import Collection, Sequence
from threading import Lock
from typing import TYPE_CHECKING

from msgspec import Struct

from truegreen.config.gates import CommandGate, TestGate
from truegreen.config.ledger import SharedLedger
from truegreen.context.bases import WHOLE_CHECK
from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.publish.on_demand import new_reader
from truegreen.ledger.passes import GatePass
from truegreen.model.shards import Timing
from truegreen.model.verdict import Diagnostic
from truegreen.plan.inputs import GateInputs

if TYPE_CHECKING:
    from truegreen.features.publish.reader import Reader

_MOST_ANCESTORS = 48


class _Search(Struct, frozen=True):
    # Nearest first.
    trees: list[str]
    # The local ledger knows a tree beyond these, so finding nothing is no news.
    has_base: bool


class Fetcher:
    """Fills the local ledger from the shared one. Any thread may use it.

    Whatever goes wrong with the store is a warning, and the check goes on as it would without one.
    """

    def __init__(self, context: TreeContext, config: SharedLedger) -> None:
        self._context = context
        self._config = config
        self._lock = Lock()
        self._reader: Reader | None = None

    @property
    def times(self) -> Sequence[Timing]:
        """The times in the nearest pack that has been read."""
        if self._reader is None:
            return ()
        return self._reader.times

    @property
    def warnings(self) -> list[Diagnostic]:
        """What has gone wrong so far."""
        if self._reader is None:
            return []
        return list(self._reader.warnings)

    def fetch_passes(self, inputs: GateInputs, executor: Executor) -> None:
        """Take the gate's passes from the nearest published tree, if they could be of use."""
        gate = inputs.gate
        if not gate.reuses or self._context.request.all or self._has_passed(inputs):
            return
        search = self._search_for(gate)
        if not search.trees:
            return
        expects_a_pass = not search.has_base and not self._context.request.publish
        with self._lock:
            started = time.monotonic()
            reader = self._open()
            requests_before = reader.requests
            whole_on = reader.adopt_passes(inputs, search.trees, expects_a_pass=expects_a_pass)
            if whole_on:
                self._context.ledger.add_gate_pass(_taken_key(gate), [whole_on], GatePass())
            if executor.run and reader.is_open:
                seconds = time.monotonic() - started
                requests = reader.requests - requests_before
                executor.run.note_time("shared-ledger", seconds, gate.name, requests=requests)
        self._install_to_compare(gate, executor)

    def fetch_times(self) -> None:
        """Read the times of the nearest published tree, unless some have been read."""
        if self.times:
            return
        context = self._context
        trees = [context.tree.id, *context.bases.recent_trees()[:_MOST_ANCESTORS]]
        with self._lock:
            self._open().read_times(list(dict.fromkeys(trees)))

    def adopt_under(self, keys: Collection[str]) -> None:
        """Take what the packs that have been read hold under keys that are no gate's."""
        with self._lock:
            if self._reader:
                self._reader.adopt_under(keys)

    def _open(self) -> "Reader":
        if self._reader is None:
            self._reader = new_reader(self._context, self._config)
        return self._reader

    def _has_passed(self, inputs: GateInputs) -> bool:
        filed_under = self._context.tree.id
        if isinstance(inputs.gate.config, CommandGate):
            filed_under = inputs.digest
        return bool(self._context.ledger.gate_passes(inputs.gate.key.value, [filed_under]))

    def _search_for(self, gate: ResolvedGate) -> _Search:
        """This tree and its ancestors, up to the first of which the local ledger knows."""
        context = self._context
        tree = context.tree.id
        recent = context.bases.recent_trees()
        known = self._known_trees(gate, [tree, *recent])
        if tree in known or known.intersection(recent[:1]):
            return _Search([], has_base=True)

        unknown = []
        for ancestor in recent:
            if ancestor in known:
                break
            unknown.append(ancestor)
        trees = [tree, *unknown[:_MOST_ANCESTORS]]
        has_base = len(unknown) < len(recent)
        if has_base:
            return _Search(list(dict.fromkeys(trees)), has_base=True)
        if named := context.bases.nearest(None):
            trees.append(named.tree.id)
        return _Search(list(dict.fromkeys(trees)), has_base=False)

    def _known_trees(self, gate: ResolvedGate, trees: list[str]) -> set[str]:
        """Those on which the gate has passed here, or whose packs it has taken."""
        key = gate.key.value
        if isinstance(gate.config, CommandGate) and gate.config.inputs is not None:
            key = WHOLE_CHECK  # A command's pass on a part of the tree is not filed under the tree.
        ledger = self._context.ledger
        return {*ledger.gate_passes(key, trees), *ledger.gate_passes(_taken_key(gate), trees)}

    def _install_to_compare(self, gate: ResolvedGate, executor: Executor) -> None:
        """Passes hold only if the installed files that they used are the same here."""
        if not self._context.policy.sandbox.setup or not isinstance(gate.config, TestGate):
            return
        if self._context.ledger.passed_trees(gate.key.for_files):
            logs = None
            if executor.run:
                logs = executor.run.path
            gate.installed_toolset(logs, executor.cancel)


def fetcher_for(context: TreeContext) -> Fetcher | None:
    """None if the config has no shared ledger, or the user has turned it off."""
    config = context.policy.ledger
    if config is None or os.environ.get("TRUEGREEN_LEDGER") == "off":
        return None
    return Fetcher(context, config)


def ledger_problems(context: TreeContext) -> list[Diagnostic] | None:
    """Try to read the shared ledger, and say what is wrong. None if it is not to be read."""
    fetcher = fetcher_for(context)
    if fetcher is None:
        return None
    fetcher.fetch_times()
    return fetcher.warnings


def _taken_key(gate: ResolvedGate) -> str:
    """The key that files the trees whose packs this gate has taken, so none is taken twice."""
    return f"taken {gate.key.value}"
