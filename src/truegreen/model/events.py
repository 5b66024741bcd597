"""What happens during a run, in the order that it happens."""

from collections.abc import Callable

from msgspec import Struct

from truegreen.model.plan import GateEntry, TestEntry


class GateStarted(Struct, frozen=True):
    gate: GateEntry


class FileFinished(Struct, frozen=True):
    gate: GateEntry
    test: TestEntry


class GateFinished(Struct, frozen=True):
    gate: GateEntry


Event = GateStarted | FileFinished | GateFinished
Listener = Callable[[Event], None]
