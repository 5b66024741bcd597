"""Finds the artifacts and the sources that stand whole inside a larger script."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from truegreen.features.coverage.javascript.artifacts import Bundle
from truegreen.features.coverage.javascript.links import Host, Links, in_order
from truegreen.features.coverage.javascript.sources import Sources, choose
from truegreen.features.coverage.javascript.texts import Text, normal
from truegreen.syntax.dialects import Dialect

# A shorter source could be part of any script by chance, so it is found only in one that has its name.
_DISTINCTIVE = 64


class Guests:
    def __init__(self, sources: Sources, bundles: Sequence[Bundle]) -> None:
        self._sources, self._bundles = sources, bundles

    @cached_property
    def _by_line(self) -> dict[str, list[tuple[Bundle, Text]]]:
        """Each guest in each spelling, by its longest inner line, which is "" if it has none."""
        texts = self._sources.texts
        plain = (
            Bundle(path, text, {})
            for path, text in texts.items()
            if text.language is Dialect.JAVASCRIPT
        )
        found = defaultdict(list)
        for guest in (*self._bundles, *plain):
            # An HTML parser turns CRLF into LF.
            other = (
                [Text(normal(guest.text.text), self._sources.cache)]
                if "\r\n" in guest.text.code
                else []
            )
            for text in (guest.text, *other) if guest.text.code else ():
                found[max(text.code.split("\n")[1:-1], key=len, default="")].append((guest, text))
        return found

    def within(self, script: Text, name: str, mapped: Iterable[int]) -> Iterator[tuple[str, Links]]:
        """Each source's links, once for each copy.

        Code with an offset in `mapped` has its source already. The longest guest has the first claim to the rest.
        """
        candidates = self._candidates(script, name)
        if not candidates or script.flow.errors:
            return
        host, taken = Host(script.flow), sorted(mapped)
        claimed: list[range] = []
        for guest, text in sorted(
            candidates, key=lambda candidate: (-len(candidate[1].code), candidate[0].path)
        ):
            end = 0
            while (start := script.text.find(text.code, end)) >= 0:
                end = start + len(text.code)
                is_mapped = bisect_left(taken, script.offset(start)) < bisect_left(
                    taken, script.offset(end)
                )
                if is_mapped or any(start < other.stop and other.start < end for other in claimed):
                    continue
                if found := host.holding(text.flow, script.offset(start) - text.code_start):
                    claimed.append(range(start, end))
                    found = (
                        found
                        if text is guest.text
                        else found.through(in_order(text.flow, guest.text.flow))
                    )
                    onward = [(path, found.through(links)) for path, links in guest.links.items()]
                    yield from onward or [(guest.path, found)]

    def _candidates(self, script: Text, name: str) -> list[tuple[Bundle, Text]]:
        by_code: dict[str, dict[str, tuple[Bundle, Text]]] = defaultdict(dict)
        for line in {"", *script.text.split("\n")} & self._by_line.keys():
            for guest, text in self._by_line[line]:
                if (
                    guest.path == name or guest.links or len(text.code) >= _DISTINCTIVE
                ) and text.code in script.text:
                    by_code[text.code][guest.path] = guest, text
        chosen = []
        for same in by_code.values():
            artifacts = (path for path, (guest, _) in same.items() if guest.links)
            if path := next(artifacts, choose(list(same), name)):
                chosen.append(same[path])
        return chosen
