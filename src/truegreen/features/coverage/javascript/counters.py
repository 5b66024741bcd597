"""Reads a script's counters out of V8's records of its functions."""

from bisect import bisect_left, bisect_right
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from truegreen.features.coverage.javascript.recognise import Program

_INITIALISERS = {"<instance_members_initializer>": "fields", "<static_initializer>": "statics"}
_Natural = Annotated[int, Meta(ge=0, le=1 << 53)]


class _Range(Struct, rename="camel", gc=False):
    start_offset: _Natural
    end_offset: _Natural
    count: _Natural


class _Function(Struct, rename="camel", gc=False):
    function_name: str
    ranges: Annotated[list[_Range], Meta(min_length=1)]
    is_block_coverage: bool


_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_decode = msgspec.json.Decoder(_Function).decode


class Reading(Struct, gc=False):
    """The counters of one function. It has none if they are all zero."""

    # -1 for a function that is not in the text, such as a default constructor.
    scope: int
    nodes: list[int]
    counts: list[int]
    # It was called, and V8 gave no blocks. Then nothing is known of it, not even that something did not run.
    is_blockless: bool = False
    # The counts are lower bounds only.
    is_partial: bool = False


_NOTHING = Reading(-1, [], [])


class Counters:
    def __init__(self, program: Program) -> None:
        self._shift, self._length, self._scopes = (
            program.shift,
            len(program.text.units),
            program.text.flow.scopes,
        )
        functions = sorted(
            (scope.start, index)
            for index, scope in enumerate(self._scopes)
            if scope.kind == "function"
        )
        self._starts, self._functions = (
            [start for start, _ in functions],
            [index for _, index in functions],
        )
        self._known: dict[bytes, Reading] = {}
        self._owners: dict[tuple[str, int, int], int | None] = {}

    def read(self, functions: bytes) -> list[Reading]:
        """A function that is left out did not run. Raises `msgspec.DecodeError` for what V8 would not have written."""
        known, records = self._known, list(map(bytes, _split(functions)))
        for record in set(records).difference(known):
            known[record] = self._read(_decode(record))
        found = {reading.scope: reading for reading in map(known.__getitem__, records)}
        return [reading for reading in found.values() if reading.nodes or reading.is_blockless]

    def _read(self, function: _Function) -> Reading:
        whole, shift = function.ranges[0], self._shift
        start, end = whole.start_offset - shift, whole.end_offset - shift
        if (key := (function.function_name, start, end)) not in self._owners:
            self._owners[key] = self._owner(*key)
        if (index := self._owners[key]) is None:
            return _NOTHING
        scope = self._scopes[index]
        offsets = scope.offsets
        if not function.is_block_coverage:
            return Reading(index, [], [], is_blockless=whole.count > 0, is_partial=whole.count > 0)
        if (
            offsets and not start <= offsets[0] <= offsets[-1] < end
        ):  # Node 20 ends a static initialiser early.
            return Reading(index, [scope.entry], [whole.count], is_partial=True)
        counts = [whole.count] * len(offsets)
        for block in function.ranges[1:]:  # Outer ranges come first.
            first = bisect_left(offsets, block.start_offset - shift)
            last = bisect_left(offsets, block.end_offset - shift, first)
            counts[first:last] = [block.count] * (last - first)
        if not whole.count and not any(counts):
            return Reading(index, [], [])
        return Reading(index, [scope.entry, *scope.counters], [whole.count, *counts])

    def _owner(self, name: str, start: int, end: int) -> int | None:
        scopes = self._scopes
        if start <= 0 and end >= self._length and not name:
            return 0 if scopes else None
        if kind := _INITIALISERS.get(name):
            around = (
                at
                for at, it in enumerate(scopes)
                if it.kind == kind and it.start <= start < end <= it.end
            )
            return max(around, key=lambda index: scopes[index].start, default=None)
        # V8 leaves out modifiers, and a type at the end. A computed name may hold functions of its own.
        at = bisect_right(self._starts, start)
        for index in reversed(self._functions[max(at - 4, 0) : at]):
            if start < scopes[index].body < end <= scopes[index].end:
                return index
        return None
