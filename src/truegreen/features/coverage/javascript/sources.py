"""The JavaScript and TypeScript files that are counted."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from truegreen.features.coverage.javascript.marked_sources import MarkedSource
from truegreen.features.coverage.javascript.texts import (
    Text,
    decoded,
    distinctive_lines,
    normalised,
)
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.flow.cached import cached_marks
from truegreen.syntax.flow.marked import MARK_NAME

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
        """The paths of the sources that have this text, apart from line ends, a BOM and marks."""
        key = normalised(text)
        if key in self._by_content or MARK_NAME not in text:
            return self._by_content.get(key, [])
        return self._by_marked_content.get(key, [])

    def resembled_by(self, name: str, text: str) -> str | None:
        """The source whose path this name ends in, if the text has most of its lines."""
        steps = name.split("/")
        for path in ("/".join(steps[start:]) for start in range(len(steps))):
            if path in self.texts:
                lines = distinctive_lines(self.as_in(path, text).text)
                if 2 * len(lines & distinctive_lines(text)) > len(lines):
                    return path
        return None

    def marked_for(self, path: str, text: str) -> MarkedSource | None:
        """The source with its marks, if this text may have been made from that."""
        if MARK_NAME not in text:
            return None
        return self.marked.get(path)

    def as_in(self, path: str, text: str) -> Text:
        """The source with its marks or without, whichever this text may have been made from."""
        if marked := self.marked_for(path, text):
            return marked.text
        return self.texts[path]

    @cached_property
    def marked(self) -> dict[str, MarkedSource]:
        """Each source that gets any marks."""
        scripts = [(text.text, text.dialect) for text in self.texts.values()]
        found = {}
        for path, script in zip(self.texts, cached_marks(scripts, self.cache), strict=True):
            source = self.texts[path]
            if script.insertions:
                text = Text(script.text, self.cache, source.dialect)
                found[path] = MarkedSource(source, text, script.insertions)
        return found

    def read(self, path: str) -> bytes | None:
        """The content of any file of the tree, such as a source map."""
        if path not in self.tree.blobs or path in self.tree.submodules:
            return None
        return self.tree.read(path)

    @cached_property
    def _by_content(self) -> dict[str, list[str]]:
        return _paths_by_content(self.texts)

    @cached_property
    def _by_marked_content(self) -> dict[str, list[str]]:
        return _paths_by_content({path: marked.text for path, marked in self.marked.items()})


def _paths_by_content(texts: Mapping[str, Text]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, text in texts.items():
        found[normalised(text.text)].append(path)
    return found
