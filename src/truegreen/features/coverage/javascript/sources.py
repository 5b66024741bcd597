"""The JavaScript and TypeScript files that are counted."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from truegreen.features.coverage.javascript.texts import Text, decoded, normalised
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of

_SCRIPTS = (Dialect.JAVASCRIPT, Dialect.TYPESCRIPT, Dialect.TSX, Dialect.COMPONENT)


class Sources:
    """The texts of the scripts among `paths`, which can be found by path or by content."""

    def __init__(self, tree: Tree, paths: Iterable[str], cache: Cache) -> None:
        self.tree = tree
        self.cache = cache
        dialects = {}
        for path in paths:
            dialect = dialect_of(path)
            if dialect in _SCRIPTS:
                dialects[path] = dialect
        self.texts = {
            path: Text(decoded(content), cache, dialects[path])
            for path, content in tree.read_files(dialects)
        }

    def with_content(self, text: str) -> list[str]:
        """The paths of the sources that have this text, apart from line ends and a BOM."""
        return self._by_content.get(normalised(text), [])

    def read(self, path: str) -> bytes | None:
        """The content of any file of the tree, such as a source map."""
        if path not in self.tree.blobs or path in self.tree.submodules:
            return None
        return self.tree.read(path)

    @cached_property
    def _by_content(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, text in self.texts.items():
            found[normalised(text.text)].append(path)
        return found
