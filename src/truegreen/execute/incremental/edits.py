"""What the edits between two trees mean to a TypeScript program."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from truegreen.git.tree import Tree
from truegreen.model.changes import Change
from truegreen.model.checked_types import is_typescript
from truegreen.model.paths import basename
from truegreen.project.extended_configs import compiler_configs
from truegreen.project.manifests import PACKAGE_JSON, without_version
from truegreen.syntax.dialects import is_code
from truegreen.syntax.globals import may_declare_globals
from truegreen.syntax.javascript.offered import offered_types

# Where a project says so, its verdict may depend on the compiler's not being incremental.
_OWN_CHOICE = re.compile(rb'"incremental"\s*:\s*false|assumeChangesOnlyAffectDirectDependencies')


def forbids_state(tree: Tree) -> bool:
    """Whether a tsconfig has a setting with which state must not be used."""
    return any(
        _OWN_CHOICE.search(content) for _, content in tree.read_files(compiler_configs(tree))
    )


class TypeEdits:
    """The `changes` that lead to `tree`. Raises `Refusal` if git no longer has an older text."""

    def __init__(self, tree: Tree, changes: Mapping[str, Change]) -> None:
        self._tree = tree
        self.files = {path: change for path, change in changes.items() if not change.is_folder}
        self._keeps_types: dict[str, bool] = {}

    @cached_property
    def changes_settings(self) -> bool:
        """Whether the compiler may have other options, or resolve imports otherwise."""
        configs = compiler_configs(self._tree)
        for path, change in self.files.items():
            if change.is_link or path in configs:
                return True
            if basename(path) == PACKAGE_JSON:
                texts = self.texts_of(path)
                if change.came_or_went or without_version(texts[0]) != without_version(texts[1]):
                    return True
        return False

    def texts_of(self, path: str) -> list[bytes]:
        """The older and the newer text of a changed file, as far as they exist."""
        change = self.files[path]
        blobs = [blob for blob in (change.before, change.after) if blob]
        return [content for _, content in self._tree.read_blobs(blobs)]

    def keeps_types(self, path: str) -> bool:
        """Whether the file was only edited, and gives others the same types as before."""
        if not is_typescript(path) or self.files[path].came_or_went:
            return False
        if path not in self._keeps_types:
            before, after = (offered_types(path, text) for text in self.texts_of(path))
            self._keeps_types[path] = before is not None and before == after
        return self._keeps_types[path]

    def any_is_global(self, paths: Iterable[str]) -> bool:
        """Whether one of these may declare global types, or may have before."""
        code = list(filter(is_code, paths))
        texts = list(self._tree.read_files(path for path in code if path not in self.files))
        for path in self.files.keys() & code:
            texts.extend((path, text) for text in self.texts_of(path))
        return any(may_declare_globals(path, text) for path, text in texts)
