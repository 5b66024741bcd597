"""The files of a tree: which of them are code, which match a glob, and what they hold."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from truegreen.config.globs import matcher
from truegreen.git.tree import Tree
from truegreen.graph.code.imports import Imports
from truegreen.model.naming import is_named_for_tests
from truegreen.model.texts import python_as_utf8, shown_text
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of

_SHELL_ENDINGS = (".sh", ".bash", ".zsh", ".ksh", ".env", ".envrc")
_WHOLE_FOLDER = re.compile(r"(?:[\w@-][\w.@-]*/)*\*\*")


def is_code(path: str) -> bool:
    """Whether a file of this name is a module of JavaScript, TypeScript or Python."""
    return dialect_of(path) not in (None, Dialect.STYLE)


def script_dialect(path: str, text: str) -> Dialect | None:
    """The language of a module, or of a script, which only its first line may name."""
    if is_code(path):
        return dialect_of(path)
    if path.endswith(_SHELL_ENDINGS):
        return Dialect.SHELL
    if not text.startswith("#!"):
        return None
    shebang = text.partition("\n")[0]
    if any(word.endswith("sh") for word in shebang.split()):
        return Dialect.SHELL
    if "python" in shebang:
        return Dialect.PYTHON
    if "node" in shebang:
        return Dialect.JAVASCRIPT
    return None


@cache
def glob_matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """Tests a path against globs. Most rules take whole folders, which need no glob library."""
    if not all(map(_WHOLE_FOLDER.fullmatch, globs)):
        return matcher(globs)
    folders = tuple(glob.removesuffix("**") for glob in globs)
    return lambda path: path.startswith(folders)


class SourceFiles:
    """Reads each file of a tree at most once, and through symlinks."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self.tree = tree
        self.cache = cache
        self.imports = Imports(tree, cache)
        self._matches: dict[tuple[str, ...], list[str]] = {}
        self._contents: dict[str, bytes] = {}
        self._texts: dict[str, str] = {}

    @cached_property
    def production_code(self) -> list[str]:
        """The modules that are not there for the tests. Their imports are loaded."""
        modules = filter(self.has_outline, self.tree.blobs)
        paths = [path for path in modules if not is_named_for_tests(path)]
        self.imports.load(paths)
        return paths

    def has_outline(self, path: str) -> bool:
        """Whether this is a module that is stored at this very path."""
        return is_code(path) and path not in self.tree.links and path not in self.tree.submodules

    def matching(self, globs: tuple[str, ...]) -> list[str]:
        """The files that the globs match. A path of the tree, such as `[id].ts`, is no glob."""
        if globs not in self._matches:
            self._matches[globs] = self._find_matching(globs)
        return self._matches[globs]

    def _find_matching(self, globs: tuple[str, ...]) -> list[str]:
        blobs = self.tree.blobs
        if all(glob in blobs for glob in globs):
            return list(dict.fromkeys(globs))
        matches = glob_matcher(globs)
        return [path for path in blobs if matches(path) or path in globs]

    def text(self, path: str) -> str:
        """A file's text, with plain line ends and no byte order mark."""
        if path not in self._texts:
            text = shown_text(path, self.content(path))
            self._texts[path] = text.replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[path]

    def encoding_problem(self, path: str) -> str | None:
        """Why whatever uses the file may not find in it what `text` gives.

        Tools disagree on UTF-16, and letters that cannot be decoded would all be equal.
        """
        content = self.content(path)
        if script_dialect(path, self.text(path)) is Dialect.PYTHON:
            try:
                python_as_utf8(content)
            except ValueError as error:
                return str(error)
            return None
        is_utf16 = b"\0" in content[:4]
        if is_utf16 or content.decode(errors="ignore").encode() != content:
            return "is not UTF-8, and must be saved as that"
        return None

    def content(self, path: str) -> bytes:
        """A file's bytes. There are none if the path leads to no file."""
        self.read([path])
        return self._contents[path]

    def read(self, paths: Iterable[str]) -> None:
        """Get the contents of many files at once."""
        targets = {}
        for path in paths:
            if path in self._contents:
                continue
            if target := self.real_path(path):
                targets[path] = target
            else:
                self._contents[path] = b""
        files = self.tree.read_files(targets.values())
        for path, (_, content) in zip(targets, files, strict=True):
            self._contents[path] = content

    def real_path(self, path: str) -> str | None:
        """The file that a path leads to, if the tree holds it."""
        if path in self.tree.links:
            return self.imports.linker.symlink_target(path)
        if path in self.tree.blobs and path not in self.tree.submodules:
            return path
        return None
