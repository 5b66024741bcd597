"""Names the functions of a file that may have run, from what V8 or Python said of its code.

A set of functions is a number with a bit for each, in the order of `Language.function_spans`.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import EVERY
from truegreen.state.blob_cache import BlobCache, content_id
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.syntax.extents import Extent, mapped_extents, plain_extents, width
from truegreen.syntax.functions import FunctionSpan
from truegreen.syntax.languages import language_of
from truegreen.syntax.version import syntax_version

_BOM = "\ufeff"
_SOURCE_URL = "\n\n//# sourceURL="

Spans = tuple[FunctionSpan, ...]
# Where the body of each function lies in the code that ran. None where that is not known.
Extents = list[Extent | None]


class Functions:
    """Parses each file once, and decodes each script's map once. In doubt, all functions ran.

    `folder` holds the texts of the scripts that a runner compiled, which the probe has saved.
    """

    def __init__(self, root: Path, folder: Path, texts: Texts) -> None:
        self._root = root
        self._folder = folder
        self._texts = texts
        store = Cache.shared()
        version = syntax_version()
        self._stored_spans: BlobCache[Spans | None] = BlobCache(
            store, "function spans", version, cast("Any", Spans | None)
        )
        self._stored_extents: BlobCache[Extents | None] = BlobCache(
            store, "function extents", version, cast("Any", Extents | None)
        )
        self._spans = cache(self._find_spans)
        self._extents = cache(self._find_extents)
        self._by_name = cache(self._name_functions)

    def outside(self, path: str, script: str | None, length: int, idle: Sequence[Extent]) -> int:
        """All but those whose whole body lies in one of the `idle` stretches that V8 reported.

        `length` is that of the code that ran. Without a `script`, Node itself loaded the file.
        """
        spans = self._spans(path)
        if not idle and spans is not None:
            return (1 << len(spans)) - 1
        extents = self._extents(path, script, length)
        if extents is None:
            return EVERY
        return _not_within(extents, idle)

    def named(self, path: str, line: int, name: str, aspect: int) -> int:
        """The function of a Python code object. If there is none such, nothing is certain.

        Each `aspect` of the file's functions has its own run of bits.
        """
        functions = self._by_name(path).get((line, name))
        if functions is None:
            return EVERY
        return functions << aspect * len(self._spans(path) or ())

    def can_tell_apart(self, path: str) -> bool:
        """Whether the file's functions are known."""
        return self._spans(path) is not None

    def _find_spans(self, path: str) -> Spans | None:
        content = self._texts.content(path)
        if content is None or b"use asm" in content:  # V8 counts no call of asm.js.
            return None
        key = digest(path, content_id(content))
        return self._stored_spans.fetch(key, partial(language_of(path).function_spans, content))

    def _find_extents(self, path: str, script: str | None, length: int) -> Extents | None:
        spans = self._spans(path)
        if spans is None:
            return None
        if script:
            return self._compiled_extents(path, spans, script)
        return self._uncompiled_extents(path, spans, length)

    def _compiled_extents(self, path: str, spans: Spans, script: str) -> Extents | None:
        try:
            compiled = (self._folder / script).read_bytes()
        except (OSError, ValueError):
            return None
        text = self._texts.of(path)
        key = digest(path, content_id(text.encode()), content_id(compiled))
        find = partial(_through_map, spans, text.removeprefix(_BOM), compiled)
        return self._stored_extents.fetch(key, find)

    def _uncompiled_extents(self, path: str, spans: Spans, length: int) -> Extents | None:
        """None unless the code that ran has the length that the file itself would give it."""
        whole = self._texts.of(path)
        text = whole.removeprefix(_BOM)
        added = length - width(text)
        endings = self._ending_widths(path)
        # Node keeps a byte order mark in CommonJS only.
        for shift in (0, len(whole) - len(text)):
            if added - shift in endings:
                return plain_extents(spans, text, shift)
        return None

    def _ending_widths(self, path: str) -> list[int]:
        """Node ends a file whose types it has blanked out with a comment that names it."""
        if not path.endswith("ts"):
            return [0]
        place = self._root / path
        return [0, width(f"{_SOURCE_URL}{place}"), width(f"{_SOURCE_URL}{place.as_uri()}")]

    def _name_functions(self, path: str) -> dict[tuple[int, str], int]:
        found: dict[tuple[int, str], int] = {}
        for index, span in enumerate(self._spans(path) or ()):
            key = (span.first_line, span.name)
            found[key] = found.get(key, 0) | 1 << index
        return found


def _through_map(spans: Spans, text: str, compiled: bytes) -> Extents | None:
    try:
        return mapped_extents(spans, text, compiled.decode())
    except ValueError:
        return None


def _not_within(extents: Extents, idle: Sequence[Extent]) -> int:
    """The functions whose extent lies in no idle stretch, or is not known."""
    # Of the outermost stretches. `ends[n]` belongs to `starts[n - 1]`.
    starts: list[int] = []
    ends = [-1]
    for start, end in sorted(idle):
        if end > ends[-1]:
            starts.append(start)
            ends.append(end)
    functions = 0
    for index, extent in enumerate(extents):
        if not extent or extent[1] >= ends[bisect_right(starts, extent[0])]:
            functions |= 1 << index
    return functions
