"""How a tree's own files start pytest. The adapter finds the same in a checkout of that tree."""

import re

from truegreen.git.tree import Tree
from truegreen.graph.files import Files
from truegreen.model.paths import child
from truegreen.model.texts import text_of
from truegreen.runners.pytest.calls import start_command


class _InTree:
    """Implements `calls.Files`. It follows symlinks, as a checkout does."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files = Files(tree)
        self._texts: dict[str, str] = {}

    def files_in(self, folder: str, pattern: str) -> list[str]:
        _, real_folder = self._files.follow(folder)
        prefix = child(real_folder, "")
        names = [path.removeprefix(prefix) for path in self._tree.blobs if path.startswith(prefix)]
        targets = {}
        for name in names:
            if "/" not in name and re.fullmatch(pattern, name):
                _, targets[child(folder, name)] = self._files.follow(prefix + name)
        found = [path for path, target in targets.items() if self._is_file(target)]
        contents = self._tree.read_files(targets[path] for path in found)
        for path, (_, content) in zip(found, contents, strict=True):
            self._texts[path] = text_of(content)
        return found

    def text(self, paths: list[str]) -> str:
        return "\n".join(self._texts[path] for path in paths)

    def _is_file(self, path: str) -> bool:
        return path in self._tree.blobs and path not in self._tree.submodules


def command_in(tree: Tree, folder: str) -> tuple[str, ...]:
    """What starts a gate in this folder that has no `command`."""
    return start_command(_InTree(tree), folder)
