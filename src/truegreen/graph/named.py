"""Finds the files, folders and patterns that a file's strings point at."""

import re
from collections.abc import Iterator

from truegreen.graph.files import Files, fixed_folder
from truegreen.graph.links import Links
from truegreen.graph.paths import anchored, join
from truegreen.model.graph import EdgeKind, is_file_node
from truegreen.model.paths import basename, parent
from truegreen.syntax.dialects import extension_of
from truegreen.syntax.facts import GAP, Facts

_WORD = re.compile(r"[^\W_]")
_GLOB = re.compile(r"(?=.*(?:/|\*\.[\w{]))[\w./*{},@?\[\]()+-]+")


class NamedPaths:
    """A value that was built as a path names whatever it finds. A loose string must look the part.

    In a file that touches no files, `index` and `src` are words, and `.` and `/` are punctuation.
    """

    def __init__(self, files: Files, cwd: str) -> None:
        self._files = files
        self._cwd = cwd

    def link(self, facts: Facts, links: Links) -> None:
        reaches_out = links.reaches_out is not None
        for value, line in facts.paths.items():
            links.add(self._path(value, links.path), EdgeKind.NAMED, line)
        for value, line in (facts.words | facts.strings if reaches_out else facts.strings).items():
            if "/" in value or "*" in value or value in self._files.names:
                links.add(self._string(value, links.path, reaches_out), EdgeKind.NAMED, line)

    def _bases(self, file: str) -> Iterator[str]:
        """The folders that a relative path may start in."""
        return iter(dict.fromkeys((parent(file), self._cwd, "")))

    def _path(self, value: str, file: str) -> Iterator[str]:
        if (path := anchored(value, file, self._cwd)) is not None:
            yield from self._find("", path)
        elif value.startswith(GAP):
            yield from self._string(value, file, reaches_out=True)
        elif not value.startswith("/"):
            for base in self._bases(file):
                yield from self._find(base, value)

    def _string(self, value: str, file: str, reaches_out: bool) -> Iterator[str]:
        relative = value.removeprefix(GAP + "/").lstrip("/")
        is_rooted = value.startswith("/")
        if "*" in relative or GAP in relative:
            is_named = bool(_WORD.search(fixed_folder(relative))) and not is_rooted
            allowed = is_named or (
                reaches_out and GAP not in relative and bool(_WORD.search(relative))
            )
            folders = True
        else:
            has_segments = "/" in relative.rstrip("/")
            folders = not is_rooted and (reaches_out or has_segments)
            is_named = bool(_WORD.search(relative)) or (reaches_out and has_segments)
            allowed = is_named and (folders or bool(extension_of(basename(relative))))
        for base in self._bases(file) if allowed else ():
            found = self._find(base, relative)
            if found and (folders or is_file_node(found[-1])):
                yield from found

    def _find(self, base: str, relative: str) -> tuple[str, ...]:
        if GAP in relative:
            return self._files.gapped(join(base, re.sub(r"[*{].*", GAP, relative)))
        if "*" in relative:
            return self._files.glob(base, relative) if _GLOB.fullmatch(relative) else ()
        return self._files.anything(join(base, relative))
