"""Works out from a script's bytes which sources it is evidence for."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct

from truegreen.features.coverage.javascript.artifacts import Bundle, stale_original
from truegreen.features.coverage.javascript.embedded import EmbeddedFinder
from truegreen.features.coverage.javascript.links import Links, link_in_order
from truegreen.features.coverage.javascript.locations import (
    Location,
    choose_twin,
    is_installed,
    local_path,
)
from truegreen.features.coverage.javascript.maps import Mapped, Maps
from truegreen.features.coverage.javascript.marked_sources import MarkedSource
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.texts import Text, decoded, distinctive_lines
from truegreen.model.verdict import Diagnostic
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.facts import Flow

_BUILT_NAME = re.compile(r"^(?:dist|build|out)/|\.(?:min|user|bundle)\.js$")
# What Node puts in the place of types.
_TYPE_FILLER = frozenset(" \t\r\n;()\u00a0\u2002\ufeff")
_SOURCE_URL = re.compile(r"\n\n//# sourceURL=[^\n]*\s*\Z")


class Program(Struct, eq=False):
    """A script that is evidence for some sources."""

    text: Text
    # How far V8's offsets are ahead of the text's.
    shift: int
    # By path. A source that is the text itself needs no links.
    links: dict[str, Links | None]


class NoCredit(Struct, frozen=True):
    """A script that earns nothing, although a user might expect it to."""

    why: str


# None is for a script that nobody would expect to earn anything, such as a test or a dependency.
Answer = Program | NoCredit | None


class Recogniser:
    """Ties scripts to sources. A script counts only for a source that it surely is or holds."""

    def __init__(self, sources: Sources, bundles: Sequence[Bundle]) -> None:
        self._sources = sources
        self._bundle_paths = {bundle.path for bundle in bundles}
        self._embedded = EmbeddedFinder(sources, bundles)
        self._plain_programs: dict[tuple[str, int, MarkedSource | None], Program] = {}
        # By path, each source of which some script's map quotes another text.
        self.stale: dict[str, Diagnostic] = {}
        # By path, why some script that seems to hold a source is no evidence for it.
        self.left_out: dict[str, str] = {}
        for bundle in bundles:
            self.left_out |= bundle.left_out

    def by_text(self, content: str, source_map: bytes | None, where: Location, root: str) -> Answer:
        """Recognise a script whose text was captured, and perhaps its map."""
        sources = self._sources
        script = Text(content, sources.cache)
        shift = script.bom_length
        if twins := sources.with_content(script.text):
            path = choose_twin(twins, where.path)
            if path is None:
                if is_installed(where.path):
                    return None
                return NoCredit(f"it is the same as each of {', '.join(twins[:3])}")
            source = sources.as_in(path, content)
            marked = sources.marked_for(path, content)
            if source.text == script.text and source.dialect is not Dialect.COMPONENT:
                return self._plain(path, shift, marked)
            if source.dialect is Dialect.JAVASCRIPT:  # Only the line ends differ.
                links = link_in_order(script.flow, source.flow)
                if marked:
                    links = links.through(marked.links)
                return Program(script, shift, {path: links})
        is_named = where.path in sources.texts
        if is_named and _is_stripped_of_types(script, sources.as_in(where.path, content)):
            return self._plain(where.path, shift, sources.marked_for(where.path, content))
        mapped = Maps(sources, root, sources.read).follow(script, where, source_map)
        return self._compiled(script, shift, where, mapped)

    def by_name(self, url: str, length: int, root: str) -> Answer:
        """Recognise a script whose text was not kept, and of which only the length is known."""
        path = local_path(url, root)
        if path is None or path.startswith("../"):
            return None
        text = self._sources.texts.get(path) or self._build_on_disk(root, path)
        if text is None:
            return None
        shift = _shift_for_length(text, length, names=(url, f"{root}/{path}"))
        if shift is None:
            return NoCredit(f"its length is not that of {path}, and its text was not captured")
        if path in self._sources.texts:
            return self._plain(path, shift)
        where = Location(path, is_exact=True)
        mapped = Maps(self._sources, root, partial(_read, root)).follow(text, where)
        return self._compiled(text, shift, where, mapped)

    def _build_on_disk(self, root: str, path: str) -> Text | None:
        """The text of a file that is no source, if it may have been made from some."""
        if is_installed(path):
            return None
        text = Text(decoded(_read(root, path)), self._sources.cache)
        if path in self._bundle_paths or "sourceMappingURL=" in text.text:
            return text
        return None

    def _plain(self, path: str, shift: int, marked: MarkedSource | None = None) -> Program:
        """The one program for all scripts whose offsets are those of this source, as it ran."""
        program = Program(self._sources.texts[path], shift, {path: None})
        if marked:
            program = Program(marked.text, shift, {path: marked.links})
        return self._plain_programs.setdefault((path, shift, marked), program)

    def _compiled(self, script: Text, shift: int, where: Location, mapped: Mapped) -> Answer:
        for path in mapped.stale:
            self.stale.setdefault(path, stale_original(path, where.path))
        links = mapped.links(script, self._sources)
        if not is_installed(where.path):
            self.left_out |= mapped.left_out(where.path)
            through_map = set(links)
            taken = _mapped_offsets(mapped, through_map)
            for path, copy in self._embedded.find(script, where.path, taken):
                if path not in through_map:
                    links.setdefault(path, Links()).extend(copy)
        if links:
            return Program(script, shift, dict(links))
        return self._why_no_credit(script, where, mapped)

    def _why_no_credit(self, script: Text, where: Location, mapped: Mapped) -> NoCredit | None:
        if mapped.unquoted:
            path = mapped.unquoted[0]
            return NoCredit(
                f"its source map does not hold the text of {path}: turn on `sourcesContent`"
            )
        if mapped.sources and script.flow.errors:
            return NoCredit(f"it cannot be parsed, at line {script.first_error_line()}")
        if is_installed(where.path):
            return None
        if mapped.fault:
            return NoCredit(f"its source map cannot be used: {mapped.fault}")
        if mapped.leads_into_tree or self._is_bystander(script, where):
            return None
        return NoCredit("it is no whole source or artifact, and no source map leads from it to one")

    def _is_bystander(self, script: Text, where: Location) -> bool:
        """Whether it is a file of the tree, such as a test, that does not look like a build."""
        path = where.path
        if not where.is_exact or path not in self._sources.tree.blobs:
            return False
        if path in self._sources.texts or path in self._bundle_paths or _BUILT_NAME.search(path):
            return False
        lines = distinctive_lines(script.text)
        shared_with_sources = lines & self._source_lines
        return 2 * len(shared_with_sources) <= len(lines)

    @cached_property
    def _source_lines(self) -> set[str]:
        lines = set()
        for text in self._sources.texts.values():
            lines |= distinctive_lines(text.text)
        return lines


def _shift_for_length(text: Text, length: int, names: Sequence[str]) -> int | None:
    """How far V8's offsets are ahead in a script of this length. None if it is not this text."""
    # Node names what it has stripped of types, by its URL or by its path.
    suffixes = []
    if text.dialect is Dialect.TYPESCRIPT:
        suffixes = [f"\n\n//# sourceURL={name}" for name in names]
    for suffix in (*suffixes, ""):
        shift = length - len(text.units) - len(suffix)
        if shift in (0, text.bom_length):
            return shift
    return None


def _mapped_offsets(mapped: Mapped, paths: set[str]) -> Iterator[int]:
    for source in mapped.sources:
        if source.path in paths:
            for offset, _ in source.points:
                yield offset


def _read(root: str, path: str) -> bytes | None:
    file = Path(root, path)
    if not file.is_file():
        return None
    return file.read_bytes()


def _is_stripped_of_types(script: Text, source: Text) -> bool:
    """Node runs TypeScript with its types blanked, so every offset holds."""
    if source.dialect is not Dialect.TYPESCRIPT:
        return False
    ran = _SOURCE_URL.sub("", script.units)
    if len(ran) != len(source.units):
        return False
    for character, original in zip(ran, source.units, strict=True):
        if character != original and character not in _TYPE_FILLER:
            return False
    return _shape(script.flow) == _shape(source.flow)


def _shape(flow: Flow) -> list[int]:
    arms = [len(branch.arms) for branch in flow.branches]
    return [len(flow.scopes), len(flow.statements), *arms]
