"""Reads a script's counters out of V8's records of its functions."""

from bisect import bisect_left, bisect_right
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from truegreen.features.coverage.javascript.recognise import Program

_INITIALISERS = {"<instance_members_initializer>": "fields", "<static_initializer>": "statics"}
# A computed name may hold functions of its own, which start between a method's start and its body.
_FUNCTIONS_TO_TRY = 4
_Natural = Annotated[int, Meta(ge=0, le=1 << 53)]


class _Range(Struct, rename="camel", gc=False):
    start_offset: _Natural
    end_offset: _Natural
    count: _Natural


class _Function(Struct, rename="camel", gc=False):
    function_name: str
    # The whole function, then its blocks. Outer ranges come first.
    ranges: Annotated[list[_Range], Meta(min_length=1)]
    is_block_coverage: bool


_RECORDS = msgspec.json.Decoder(list[msgspec.Raw])
_FUNCTION = msgspec.json.Decoder(_Function)


class Reading(Struct, gc=False):
    """The counters of one function at one checkpoint. It has none if they are all zero."""

    scope: int
    nodes: list[int] = []
    counts: list[int] = []
    # It was called, and V8 gave no blocks. Then it is not even known that something did not run.
    is_blockless: bool = False
    # The counts are lower bounds only.
    is_partial: bool = False


class Counters:
    """Matches V8's functions with the scopes of one program. Each distinct record is read once."""

    def __init__(self, program: Program) -> None:
        self._shift = program.shift
        self._length = len(program.text.units)
        self._scopes = program.text.flow.scopes
        functions = sorted(
            (scope.start, index)
            for index, scope in enumerate(self._scopes)
            if scope.kind == "function"
        )
        self._function_starts = [start for start, _ in functions]
        self._function_scopes = [index for _, index in functions]
        self._readings: dict[bytes, Reading | None] = {}
        self._found_scopes: dict[tuple[str, int, int], int | None] = {}

    def read(self, functions: bytes) -> list[Reading]:
        """The readings of the functions that ran, from V8's list at one checkpoint.

        Raises `msgspec.DecodeError` for what V8 would not have written.
        """
        records = list(map(bytes, _RECORDS.decode(functions)))
        for record in set(records).difference(self._readings):
            self._readings[record] = self._read(_FUNCTION.decode(record))
        readings = map(self._readings.__getitem__, records)
        by_scope = {reading.scope: reading for reading in readings if reading is not None}
        ran = []
        for reading in by_scope.values():
            if reading.nodes or reading.is_blockless:
                ran.append(reading)
        return ran

    def _read(self, function: _Function) -> Reading | None:
        """None for a function that is not in the text, such as a default constructor."""
        whole = function.ranges[0]
        start = whole.start_offset - self._shift
        end = whole.end_offset - self._shift
        key = (function.function_name, start, end)
        if key not in self._found_scopes:
            self._found_scopes[key] = self._find_scope(function.function_name, start, end)
        index = self._found_scopes[key]
        if index is None:
            return None
        if not function.is_block_coverage:
            was_called = whole.count > 0
            return Reading(index, is_blockless=was_called, is_partial=was_called)

        scope = self._scopes[index]
        offsets = scope.offsets
        if offsets and (offsets[0] < start or offsets[-1] >= end):
            # Node 20 ends a static initialiser early.
            return Reading(index, [scope.entry], [whole.count], is_partial=True)
        counts = [whole.count] * len(offsets)
        shift = self._shift
        for block in function.ranges[1:]:
            first = bisect_left(offsets, block.start_offset - shift)
            last = bisect_left(offsets, block.end_offset - shift, first)
            counts[first:last] = [block.count] * (last - first)
        if not whole.count and not any(counts):
            return Reading(index)
        return Reading(index, [scope.entry, *scope.counters], [whole.count, *counts])

    def _find_scope(self, name: str, start: int, end: int) -> int | None:
        if not self._scopes:
            return None
        is_top_level = not name and start <= 0 and end >= self._length
        if is_top_level:
            return 0
        if name in _INITIALISERS:
            return self._find_initialiser(_INITIALISERS[name], start, end)
        return self._find_function(start, end)

    def _find_initialiser(self, kind: str, start: int, end: int) -> int | None:
        """That of the innermost class around this range."""
        around = []
        for index, scope in enumerate(self._scopes):
            if scope.kind == kind and scope.start <= start < end <= scope.end:
                around.append(index)
        return max(around, key=lambda index: self._scopes[index].start, default=None)

    def _find_function(self, start: int, end: int) -> int | None:
        """V8's range leaves out modifiers and a type at the end, but holds the body's start."""
        stop = bisect_right(self._function_starts, start)
        nearest = self._function_scopes[max(stop - _FUNCTIONS_TO_TRY, 0) : stop]
        for index in reversed(nearest):
            scope = self._scopes[index]
            if start < scope.body < end <= scope.end:
                return index
        return None
