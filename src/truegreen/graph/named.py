"""Finds the files, folders and patterns that a file names other than by importing them."""

import re
from collections.abc import Iterable, Iterator

from truegreen.graph.files import Files, fixed_folder
from truegreen.graph.links import Links
from truegreen.graph.paths import anchored, join
from truegreen.model.graph import EdgeKind, is_file_node
from truegreen.model.paths import basename, child, parent
from truegreen.syntax.dialects import extension_of
from truegreen.syntax.facts import GAP, Facts

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_GLOB = re.compile(r"(?=.*(?:/|\*\.[\w{]))[\w./*{},@?\[\]()+-]+")


class NamedPaths:
    """Links a file to what its strings point at.

    A value that was built as a path names whatever it finds. A loose string must look like a path:
    in a file that touches no files, `index` and `src` are words, and `.` and `/` are punctuation.
    """

    def __init__(self, files: Files, cwd: str) -> None:
        self._files = files
        self._cwd = cwd

    def link(self, facts: Facts, links: Links) -> None:
        """Add an edge for each path and string of the file that finds something."""
        reaches_out = links.reaches_out is not None
        for value, line in facts.paths.items():
            links.add(self._built_path(value, links.path), EdgeKind.NAMED, line)
        for value, line in links.strings_that_count(facts).items():
            if "/" in value or "*" in value or value in self._files.names:
                links.add(self._loose_string(value, links.path, reaches_out), EdgeKind.NAMED, line)

    def _built_path(self, value: str, file: str) -> Iterable[str]:
        path = anchored(value, file, self._cwd)
        if path is not None:
            return self._find("", path)
        if value.startswith(GAP):
            return self._loose_string(value, file, reaches_out=True)
        if value.startswith("/"):
            return ()
        return self._find_from_any_base(value, file)

    def _loose_string(self, value: str, file: str, reaches_out: bool) -> Iterable[str]:
        relative = value.removeprefix(GAP + "/").lstrip("/")
        is_absolute = value.startswith("/")
        if "*" in relative or GAP in relative:
            if _looks_like_a_pattern(relative, is_absolute, reaches_out):
                return self._find_from_any_base(relative, file)
            return ()

        has_segments = "/" in relative.rstrip("/")
        is_punctuation = not _LETTER_OR_DIGIT.search(relative)
        if is_punctuation and not (reaches_out and has_segments):
            return ()
        may_be_a_folder = not is_absolute and (reaches_out or has_segments)
        if may_be_a_folder:
            return self._find_from_any_base(relative, file)
        if extension_of(relative):
            return self._find_from_any_base(relative, file, only_files=True)
        return ()

    def _find_from_any_base(
        self, relative: str, file: str, *, only_files: bool = False
    ) -> Iterator[str]:
        """A relative path may start at its file, at the working folder or at the root."""
        for base in dict.fromkeys((parent(file), self._cwd, "")):
            found = self._find(base, relative)
            if found and (not only_files or is_file_node(found[-1])):
                yield from found

    def _find(self, base: str, relative: str) -> tuple[str, ...]:
        if GAP in relative:
            without_glob = re.sub(r"[*{].*", GAP, relative)
            return self._files.gapped(join(base, without_glob))
        if "*" not in relative:
            return self._files.anything(join(base, relative))
        if _GLOB.fullmatch(relative):
            return self._files.glob(base, relative)
        return ()


def _looks_like_a_pattern(relative: str, is_absolute: bool, reaches_out: bool) -> bool:
    """It starts in a named folder, or it is a glob such as `*.json` in a file that reaches out."""
    if not is_absolute and _LETTER_OR_DIGIT.search(fixed_folder(relative)):
        return True
    return reaches_out and GAP not in relative and bool(_LETTER_OR_DIGIT.search(relative))


def snapshots_of(files: Files, test: str) -> Iterator[str]:
    """A test file's snapshots, wherever a runner keeps them by default.

    That covers jest, vitest, Deno, node:test, Playwright and syrupy.
    """
    paths = [f"{test}.snapshot", f"{test}-snapshots"]
    if "__snapshots__" in files.names:
        folder = child(parent(test), "__snapshots__")
        name = basename(test)
        stem = name.removesuffix(".py")
        paths += [f"{folder}/{name}.snap", f"{folder}/{stem}.ambr", f"{folder}/{stem}"]
    for path in paths:
        if basename(path) in files.names:
            yield from files.anything(path)
