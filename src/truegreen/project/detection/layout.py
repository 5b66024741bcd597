"""The files of a tree that belong to its projects. A folder is "" at the root."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from truegreen.config.globs import literal
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child, parent
from truegreen.model.texts import text_of
from truegreen.project.manifests import PACKAGE_JSON_PATTERN
from truegreen.project.package_json import PackageJson
from truegreen.project.pyproject import Pyproject
from truegreen.project.workspaces import Workspaces
from truegreen.syntax.jsonc import parse_jsonc

_NOT_A_PROJECT = re.compile(
    r"(^|/)(\.[^/]+|node_modules|site-packages|vendor|third[_-]party|([^/]*[_-])?fixtures?(__)?"
    r"|test[_-]?data|_?examples?|samples?|templates?|\{\{[^/]*)/"
)


class Layout:
    """Looks files up by folder and name, and reads each of them once.

    `checkout` is only for telling which package manager, and which release of a tool, is in use.
    """

    def __init__(self, tree: Tree, checkout: Path | None = None) -> None:
        self.tree = tree
        self.checkout = checkout
        self._texts: dict[str, str] = {}
        self.workspaces = Workspaces(tree, checkout)
        # Every file but those of examples, fixtures and vendored code.
        self.paths = [path for path in tree.blobs if not _NOT_A_PROJECT.search(path)]
        self._names: dict[str, list[str]] = defaultdict(list)
        for path in tree.blobs:
            self._names[parent(path)].append(basename(path))

    def folders_with(self, *names: str) -> list[str]:
        """The projects' folders that have one of these files, each after those that hold it."""
        wanted = set(names)
        folders = [folder for folder, found in self._names.items() if wanted.intersection(found)]
        return sorted(folder for folder in folders if not _NOT_A_PROJECT.search(f"{folder}/"))

    def files_in(self, folder: str, pattern: str) -> list[str]:
        """The folder's own files whose whole name matches a regex."""
        names = self._names.get(folder, ())
        return [child(folder, name) for name in names if re.fullmatch(pattern, name)]

    def below(self, folder: str) -> Iterator[str]:
        """Every file in the folder, examples and fixtures too."""
        return (path for path in self.tree.blobs if is_within(path, folder))

    def is_file(self, path: str) -> bool:
        """Whether the tree has a file at this path."""
        return path in self.tree.blobs

    def is_folder(self, folder: str) -> bool:
        """Whether the tree has any file below this path."""
        return any(self.below(folder))

    def holds_project(self, folder: str) -> bool:
        """Whether it is a folder of the tree that is not for examples, fixtures or the like."""
        return not folder or (self.is_folder(folder) and not _NOT_A_PROJECT.search(f"{folder}/"))

    def load(self, paths: Iterable[str]) -> None:
        """Reads many files with one call to git, so that `text` need not."""
        unread = [path for path in paths if path not in self._texts]
        files = [path for path in unread if path not in self.tree.submodules]
        for path, content in self.tree.read_files(files):
            self._texts[path] = text_of(content)

    def text(self, paths: Collection[str]) -> str:
        """The contents of these files, joined."""
        self.load(paths)
        return "\n".join(self._texts.get(path, "") for path in paths)

    def text_of_files(self, folder: str, pattern: str) -> str:
        """The joined contents of what `files_in` finds."""
        return self.text(self.files_in(folder, pattern))

    def manifest(self, folder: str) -> PackageJson:
        """The folder's `package.json`, which is empty if it has none."""
        return PackageJson(self.document(self.files_in(folder, PACKAGE_JSON_PATTERN)))

    def pyproject(self, folder: str) -> Pyproject:
        """The folder's `pyproject.toml`, which is empty if it has none."""
        return Pyproject(self.text_of_files(folder, r"pyproject\.toml"))

    def table(self, paths: Collection[str], key: str) -> dict[str, object]:
        """The object under `key` in a JSON file. It is empty if anything on the way is amiss."""
        table = self.document(paths).get(key)
        if isinstance(table, dict):
            return table
        return {}

    def document(self, paths: Collection[str]) -> dict[str, object]:
        """The object in a JSON file, with the same proviso."""
        try:
            document = parse_jsonc(self.text(paths).encode())
        except ValueError:
            return {}
        if isinstance(document, dict):
            return document
        return {}


def gate_dir(folder: str) -> str:
    """The folder as a gate's `dir` spells it."""
    return folder or "."


def is_within(path: str, folder: str) -> bool:
    """Whether `path` lies strictly below `folder`."""
    if not folder:
        return bool(path)
    return path.startswith(f"{folder}/")


def owner(path: str, folders: Collection[str]) -> str:
    """The nearest of `folders` above `path`, or else the root."""
    folder = parent(path)
    while folder and folder not in folders:
        folder = parent(folder)
    return folder


def leaving_out(folder: str, projects: Iterable[str]) -> tuple[str, ...] | None:
    """Globs that keep a gate in `folder` off the projects below it, which have their own."""
    below = [project for project in projects if is_within(project, folder)]
    if not below:
        return None
    return tuple(f"!{literal(project)}/**" for project in below)


def names_child(config: str, folder: str, descendant: str) -> bool:
    """Whether a config in `folder` mentions the way to a folder below, or a wildcard for it."""
    first, *rest = descendant.removeprefix(folder).strip("/").split("/")
    ending = r"(?![\w-])"
    if rest:
        ending = rf"(/\*|/{re.escape(rest[0])}(?![\w-])|/?(?![\w/-]))"
    return bool(re.search(rf"(?<![\w-]){re.escape(first)}{ending}", config))
