"""Names the functions of a file that may have run, from what V8 or Python said of its code."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from truegreen.runners.protocol import Job
from truegreen.runners.recording.memory import Memory
from truegreen.runners.recording.seen import EVERY
from truegreen.syntax.extents import Extent, mapped_extents, plain_extents, width
from truegreen.syntax.functions import FunctionSpan
from truegreen.syntax.languages import language_of

_BOM = "\ufeff"
_SOURCE_URL = "\n\n//# sourceURL="


class Functions:
    """Each file is parsed once, and each script's map decoded once. `folder` holds the scripts' texts."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder = job, folder
        self._memory = Memory(job.cache / "functions")
        self.text = cache(self._read)
        self._spans = cache(self._find_spans)
        self._extents = cache(self._find_extents)
        self._by_name = cache(self._name_functions)

    def outside(self, path: str, script: str | None, length: int, idle: Sequence[Extent]) -> int:
        """All but those whose whole body lies in an `idle` stretch. Without a `script`, Node loaded the file."""
        spans = self._spans(path)
        if not idle and spans is not None:
            return (1 << len(spans)) - 1
        extents = self._extents(path, script, length)
        if extents is None:
            return EVERY
        starts: list[int] = []
        ends = [-1]
        for start, end in sorted(idle):
            if end > ends[-1]:
                starts.append(start)
                ends.append(end)
        ran = (
            index
            for index, at in enumerate(extents)
            if not at or at[1] >= ends[bisect_right(starts, at[0])]
        )
        return sum(1 << index for index in ran)

    def named(self, path: str, line: int, name: str) -> int:
        """The function of a Python code object. If there is none such, nothing is certain."""
        return self._by_name(path).get((line, name), EVERY)

    def divide(self, path: str) -> bool:
        """Whether the file's functions can be told apart."""
        return self._spans(path) is not None

    def _read(self, path: str) -> str:
        return (self._content(path) or b"").decode(errors="replace")

    def _content(self, path: str) -> bytes | None:
        try:
            return (self._job.files / path).read_bytes()
        except OSError:
            return None

    def _find_spans(self, path: str) -> tuple[FunctionSpan, ...] | None:
        content = self._content(path)
        if content is None or b"use asm" in content:  # V8 counts no call of asm.js.
            return None
        find = partial(language_of(path).function_spans, content)
        return self._memory.recall(("spans", path), content, tuple[FunctionSpan, ...], find)

    def _find_extents(
        self, path: str, script: str | None, length: int
    ) -> list[Extent | None] | None:
        whole, spans = self.text(path), self._spans(path)
        text = whole.removeprefix(_BOM)
        if spans is None:
            return None
        if script:
            find = partial(self._map, spans, text, script)
            return self._memory.recall(
                ("extents", path), f"{script} {whole}".encode(), list[Extent | None], find
            )
        # Node keeps a byte order mark in CommonJS only, and names a file whose types it has blanked out.
        place = self._job.root / path
        endings = [
            0,
            *(
                width(f"{_SOURCE_URL}{name}")
                for name in (place, place.as_uri())
                if path.endswith("ts")
            ),
        ]
        shifts = (
            shift
            for shift in {0, len(whole) - len(text)}
            if length - width(text) - shift in endings
        )
        return next((plain_extents(spans, text, shift) for shift in shifts), None)

    def _map(
        self, spans: Sequence[FunctionSpan], text: str, script: str
    ) -> list[Extent | None] | None:
        try:
            return mapped_extents(spans, text, (self._folder / script).read_bytes().decode())
        except (OSError, ValueError):
            return None

    def _name_functions(self, path: str) -> dict[tuple[int, str], int]:
        found: dict[tuple[int, str], int] = defaultdict(int)
        for index, span in enumerate(self._spans(path) or ()):
            found[span.first_line, span.name] |= 1 << index
        return found
