"""One declared control, as it stands on one tree."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct, structs

from truegreen.config.controls import Catcher, Control
from truegreen.features.controls.declared.targets import GateTarget, Target
from truegreen.features.controls.on_demand import adds_references
from truegreen.model.controls import ControlOutcome
from truegreen.model.plan import Action, ControlEntry, Reason, Why
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Diagnostic


class ResolvedControl(Struct, frozen=True, kw_only=True, dict=True, eq=False):
    """A control whose edits apply, and whose catchers have been found."""

    name: str
    config: Control
    targets: Sequence[Target]
    # The contents of its files, without the edits and with them.
    originals: Mapping[str, bytes]
    edited: Mapping[str, bytes]

    @property
    def must_be_caught(self) -> bool:
        """Whether its catchers must fail with the edit, as opposed to pass."""
        return self.config.expect == "caught"

    @property
    def gate_targets(self) -> list[GateTarget]:
        """The targets that are not rules."""
        return [target for target in self.targets if isinstance(target, GateTarget)]

    @property
    def tests_by_gate(self) -> dict[str, list[TestFile]]:
        """What each of its gates is to run. A command has no files."""
        return tests_by_gate(self.gate_targets)

    @cached_property
    def adds_references(self) -> bool:
        """Whether the edit may use code to which the unedited tree's graph knows no way."""
        return adds_references(self.originals, self.edited)

    def targets_of(self, catcher: Catcher) -> list[Target]:
        """What one entry of `caught_by` stands for."""
        return [target for target in self.targets if target.catcher == catcher]


def tests_by_gate(targets: Iterable[GateTarget]) -> dict[str, list[TestFile]]:
    """The files of these targets, in order and each once."""
    found: dict[str, dict[TestFile, None]] = {}
    for target in targets:
        found.setdefault(target.gate, {}).update(dict.fromkeys(target.tests))
    return {gate: list(tests) for gate, tests in found.items()}


def with_outcome(entry: ControlEntry, outcome: ControlOutcome) -> ControlEntry:
    """The entry of a control that has come to this end."""
    return structs.replace(entry, outcome=outcome, status=outcome.verdict)


def as_stale(entry: ControlEntry, diagnostic: Diagnostic) -> ControlEntry:
    """The entry of a control that no longer fits the tree."""
    return _blocked(entry, ControlOutcome.STALE, diagnostic)


def without_baseline(entry: ControlEntry, doubt: str) -> ControlEntry:
    """The entry of a control whose tests are not known to pass without the edit."""
    hint = (
        "A control proves something only where its tests pass without the edit. "
        "Run `truegreen check`."
    )
    return _blocked(entry, ControlOutcome.INCONCLUSIVE, Diagnostic("control-baseline", doubt, hint))


def _blocked(entry: ControlEntry, outcome: ControlOutcome, diagnostic: Diagnostic) -> ControlEntry:
    reasons = (Reason(Why.BLOCKED, detail=diagnostic.id),)
    entry = structs.replace(entry, action=Action.RUN, reasons=reasons, diagnostics=[diagnostic])
    return with_outcome(entry, outcome)
