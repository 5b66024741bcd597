"""The files of a tree that belong to its projects. A folder is "" at the root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from truegreen.config.globs import literal
from truegreen.git.tree import Tree
from truegreen.model.texts import text_of
from truegreen.syntax.jsonc import parse_jsonc

_NOT_A_PROJECT = re.compile(
    r"(^|/)(\.[^/]+|node_modules|site-packages|vendor|third[_-]party|([^/]*[_-])?fixtures?(__)?|test[_-]?data"
    r"|_?examples?|samples?|templates?|\{\{[^/]*)/"
)


class Layout:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._texts: dict[str, str] = {}
        self.paths = [path for path in tree.blobs if not _NOT_A_PROJECT.search(path)]
        self._names: dict[str, list[str]] = defaultdict(list)
        for path in tree.blobs:
            folder, _, name = path.rpartition("/")
            self._names[folder].append(name)

    def folders_with(self, *names: str) -> list[str]:
        """Each folder comes after those that hold it."""
        wanted = set(names)
        folders = (folder for folder, found in self._names.items() if not wanted.isdisjoint(found))
        return sorted(folder for folder in folders if not _NOT_A_PROJECT.search(f"{folder}/"))

    def files_in(self, folder: str, pattern: str) -> list[str]:
        """The folder's own files whose whole name matches a regex."""
        names = self._names.get(folder, ())
        return [posixpath.join(folder, name) for name in names if re.fullmatch(pattern, name)]

    def below(self, folder: str) -> Iterator[str]:
        """Every file in the folder, examples and fixtures too."""
        return (path for path in self._tree.blobs if is_within(path, folder))

    def is_folder(self, folder: str) -> bool:
        return any(self.below(folder))

    def load(self, paths: Iterable[str]) -> None:
        """Read many files with one call to git."""
        tree = self._tree
        wanted = [path for path in paths if path not in self._texts and path not in tree.submodules]
        self._texts |= {path: text_of(content) for path, content in tree.read_files(wanted)}

    def text(self, paths: Collection[str]) -> str:
        """The contents of these files, joined."""
        self.load(paths)
        return "\n".join(self._texts.get(path, "") for path in paths)

    def document(self, paths: Collection[str]) -> dict[str, object]:
        """The object that a JSON file holds. It is empty if anything on the way is amiss."""
        try:
            document = parse_jsonc(self.text(paths).encode())
        except ValueError:
            return {}
        return document if isinstance(document, dict) else {}

    def table(self, paths: Collection[str], key: str) -> dict[str, object]:
        """Likewise, the object under its `key`."""
        table = self.document(paths).get(key)
        return table if isinstance(table, dict) else {}


def is_within(path: str, folder: str) -> bool:
    """Whether `path` lies strictly below `folder`."""
    return path.startswith(f"{folder}/") if folder else bool(path)


def owner(path: str, folders: Collection[str]) -> str:
    """The nearest of `folders` above `path`, or else the root."""
    while (path := posixpath.dirname(path)) and path not in folders:
        pass
    return path


def leaving_out(folder: str, projects: Iterable[str]) -> tuple[str, ...] | None:
    """Globs that keep a gate in `folder` off the projects below it, which have their own."""
    return tuple(f"!{literal(other)}/**" for other in projects if is_within(other, folder)) or None


def names_child(config: str, folder: str, child: str) -> bool:
    """Whether the text of a config in `folder` mentions the way to `child`, or a wildcard for it."""
    first, *rest = child[len(folder) :].strip("/").split("/")
    below = rf"(/\*|/{re.escape(rest[0])}(?![\w-])|/?(?![\w/-]))" if rest else r"(?![\w-])"
    return bool(re.search(rf"(?<![\w-]){re.escape(first)}{below}", config))
