"""All that the rules of one run read from a tree. Each part is loaded when it is first asked for."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from truegreen.config.globs import matcher
from truegreen.git.tree import Tree
from truegreen.graph.code.imports import Imports, Link
from truegreen.model.naming import is_named_for_tests
from truegreen.model.texts import python_as_utf8, shown_text
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.facts import GAP

if TYPE_CHECKING:
    from truegreen.graph.code.auto_imports import AutoImports
    from truegreen.graph.code.names import Names
    from truegreen.graph.store import BlobStore
    from truegreen.syntax.outline.facts import Outline

_SHELL_ENDINGS = (".sh", ".bash", ".zsh", ".ksh", ".env", ".envrc")


def is_code(path: str) -> bool:
    return dialect_of(path) not in (None, Dialect.STYLE)


def code_language(path: str, text: str) -> Dialect | None:
    """The language of a module or of a script, which may only be named by its first line."""
    if is_code(path):
        return dialect_of(path)
    first = text.partition("\n")[0] if text.startswith("#!") else ""
    if path.endswith(_SHELL_ENDINGS) or any(word.endswith("sh") for word in first.split()):
        return Dialect.SHELL
    return Dialect.PYTHON if "python" in first else Dialect.JAVASCRIPT if "node" in first else None


@cache
def _matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Most rules take whole folders, which need no glob library."""
    if not all(re.fullmatch(r"(?:[\w@-][\w.@-]*/)*\*\*", glob) for glob in globs):
        return matcher(globs)
    folders = tuple(glob.removesuffix("**") for glob in globs)
    return lambda path: path.startswith(folders)


class Sources:
    """`loads` is the config's `select.loads`."""

    def __init__(self, tree: Tree, cache: Cache, loads: Mapping[str, tuple[str, ...]]) -> None:
        self.tree = tree
        self.cache = cache
        self.imports = Imports(tree, cache)
        self._loads = loads
        self._matches: dict[tuple[str, ...], list[str]] = {}
        self._contents: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}

    @cached_property
    def outlines(self) -> "BlobStore[Outline]":
        from truegreen.graph.code.parsed import outline_store

        return outline_store(self.tree, self.cache, self.imports.linker.builder.facts.workers)

    @cached_property
    def names(self) -> "Names":
        from truegreen.graph.code.names import Names

        return Names(self)

    @cached_property
    def auto_imports(self) -> "AutoImports":
        from truegreen.graph.code.auto_imports import AutoImports

        return AutoImports(self)

    @cached_property
    def product(self) -> list[str]:
        """All the code of the tree that is not there for the tests."""
        paths = [
            path
            for path in self.tree.blobs
            if self.has_outline(path) and not is_named_for_tests(path)
        ]
        self.imports.load(paths)
        return paths

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        """For each file, those of `product` that import it."""
        found: dict[str, list[str]] = {}
        for path in self.product:
            for file in dict.fromkeys(file for link in self.links_of(path) for file in link.files):
                found.setdefault(file, []).append(path)
        return found

    def users_of(self, files: Iterable[str]) -> list[str]:
        """The other files of `product` that import these, directly or not."""
        reached = list(files)
        given, seen = len(reached), set(reached)
        for path in reached:
            fresh = [importer for importer in self.importers.get(path, ()) if importer not in seen]
            seen.update(fresh)
            reached += fresh
        return reached[given:]

    def links_of(self, path: str) -> tuple[Link, ...]:
        """A file's imports, with those that a tool adds and those that the config declares for it."""
        linked = self.imports[path]
        links = linked.links
        if linked.has_auto_imports:
            links += self.auto_imports.links(path)
        if declared := self.declared_loads(path):
            links += (Link(GAP, linked.unknown.line if linked.unknown else 0, tuple(declared)),)
        return links

    def has_outline(self, path: str) -> bool:
        return is_code(path) and path not in self.tree.links and path not in self.tree.submodules

    def matching(self, globs: tuple[str, ...]) -> list[str]:
        """A path that is in the tree is taken literally, even if it looks like a glob, as `[id].ts` does."""
        if globs not in self._matches:
            blobs = self.tree.blobs
            if all(glob in blobs for glob in globs):
                self._matches[globs] = list(dict.fromkeys(globs))
            else:
                matches = _matcher(globs)
                self._matches[globs] = [path for path in blobs if matches(path) or path in globs]
        return self._matches[globs]

    def declared_loads(self, path: str) -> list[str] | None:
        """What the config says that a file's computed imports can load, if it says so."""
        declared = [targets for glob, targets in self._loads.items() if _matcher((glob,))(path)]
        return (
            [target for targets in declared for target in self.matching(targets)]
            if declared
            else None
        )

    def text(self, path: str) -> str:
        """A file's text, through symlinks, with plain line ends and no byte order mark."""
        if path not in self._texts:
            text = shown_text(path, self.content(path))
            self._texts[path] = text.replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[path]

    def misread(self, path: str) -> str | None:
        """Why whatever uses the file may not find in it what `text` gives.

        Tools disagree on UTF-16, and letters that cannot be decoded would all be equal.
        """
        content = self.content(path)
        if code_language(path, self.text(path)) is Dialect.PYTHON:
            try:
                python_as_utf8(content)
            except ValueError as error:
                return str(error)
        elif b"\0" in content[:4] or content.decode(errors="ignore").encode() != content:
            return "is not UTF-8, and must be saved as that"
        return None

    def content(self, path: str) -> bytes:
        """A file's bytes, through symlinks."""
        self.read([path])
        return self._contents[path]

    def read(self, paths: Iterable[str]) -> None:
        """Get the contents of many files at once."""
        tree = self.tree
        real = {path: self.real_path(path) for path in paths if path not in self._contents}
        self._contents.update(dict.fromkeys(real, b""))
        files = {path: target for path, target in real.items() if target}
        for path, (_, content) in zip(files, tree.read_files(files.values()), strict=True):
            self._contents[path] = content

    def real_path(self, path: str) -> str | None:
        if path in self.tree.links:
            return next(reversed(self.imports.linker.builder.files.file(path)), None)
        return path if path in self.tree.blobs and path not in self.tree.submodules else None
