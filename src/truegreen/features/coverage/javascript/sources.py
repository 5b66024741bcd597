"""The denominator's JavaScript and TypeScript, and the rest of the tree as scripts and maps name it."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from urllib.parse import unquote

from truegreen.features.coverage.javascript.texts import Text, decoded, normal
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of

SCRIPTS = (Dialect.JAVASCRIPT, Dialect.TYPESCRIPT, Dialect.TSX, Dialect.COMPONENT)
_ORIGIN = re.compile(r"^[\w+.-]+://[^/]*")


def local_path(url: str, root: str) -> str | None:
    """The path from the tree's root that a `file:` URL or an absolute path names. It may lead out of the tree."""
    if url.startswith("file://"):
        url = unquote(re.split("[?#]", url[len("file://") :])[0], errors="surrogateescape")
    if url.startswith(f"{root}/"):
        return posixpath.normpath(url[len(root) + 1 :])
    return os.path.relpath(url, root) if url.startswith("/") else None


def loose_path(url: str) -> str:
    """What is left of a URL without its origin and any steps upward: most likely a path from the project's root."""
    return re.sub(r"^(?:\.{0,2}/)+", "", posixpath.normpath(_ORIGIN.sub("", url) or "."))


class Sources:
    def __init__(self, tree: Tree, paths: Iterable[str], cache: Cache) -> None:
        self.tree, self.cache = tree, cache
        languages = {path: language for path in paths if (language := dialect_of(path)) in SCRIPTS}
        self.texts = {
            path: Text(decoded(content), cache, languages[path])
            for path, content in tree.read_files(languages)
        }

    @cached_property
    def _by_content(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, text in self.texts.items():
            found[normal(text.text)].append(path)
        return found

    def with_content(self, text: str) -> list[str]:
        return self._by_content.get(normal(text), [])

    def read(self, path: str) -> bytes | None:
        """Any file of the tree."""
        return (
            self.tree.read(path)
            if path in self.tree.blobs and path not in self.tree.submodules
            else None
        )


def choose(paths: Sequence[str], hint: str) -> str | None:
    """Which of some files with the same bytes is meant. In doubt, none."""
    if hint in paths:
        return hint
    if "node_modules/" in hint:
        return None
    if len(paths) > 1:
        paths = [
            path
            for path in paths
            if f"/{hint}".endswith(f"/{path}") or f"/{path}".endswith(f"/{hint}")
        ]
    return paths[0] if len(paths) == 1 else None
