"""Reads a `package.json`, whether it is in the tree or belongs to an installed package."""

import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.model.paths import child, parent
from truegreen.project.manifests import PACKAGE_JSON, PACKAGE_JSON_PATTERN, text_in
from truegreen.state.codec import parsed

# Such as `yarn@4.5.0+sha1.abc`. The hash is no part of the version.
_PACKAGE_MANAGER = r"(\w+)@(\d[\w.-]*)"


class PackageJson:
    """The fields of one manifest. A field that is missing or malformed is empty."""

    def __init__(self, document: object) -> None:
        self.fields: dict[str, object] = {}
        if isinstance(document, dict):
            self.fields = document

    @classmethod
    def parse(cls, content: str | bytes) -> "PackageJson":
        """What is not JSON gives a manifest without fields."""
        try:
            return cls(parsed(content))
        except ValueError:
            return cls({})

    @classmethod
    def in_tree(cls, tree: Tree, folder: str) -> "PackageJson":
        """The manifest in a folder of the tree, which is empty if there is none."""
        return cls.parse(text_in(tree, child(folder, PACKAGE_JSON)))

    @classmethod
    def on_disk(cls, folder: Path) -> "PackageJson":
        """The manifest in a folder on this machine, which is empty if there is none."""
        file = folder / PACKAGE_JSON
        if not file.is_file():
            return cls({})
        return cls.parse(file.read_bytes())

    def text(self, field: str) -> str:
        """The value of a field that holds a string."""
        value = self.fields.get(field)
        if isinstance(value, str):
            return value
        return ""

    def table(self, field: str) -> dict[str, object]:
        """The value of a field that holds an object."""
        value = self.fields.get(field)
        if isinstance(value, dict):
            return value
        return {}

    def specs(self, *fields: str) -> dict[str, str]:
        """What these fields of dependencies ask of each package. A later field wins."""
        found = {}
        for field in fields:
            for name, spec in self.table(field).items():
                found[name] = str(spec)
        return found

    @property
    def direct_dependencies(self) -> dict[str, str]:
        """The packages that every install for development has, each with its spec."""
        return self.specs("dependencies", "devDependencies")

    @property
    def package_manager(self) -> tuple[str, str] | None:
        """The name and the version that `packageManager` gives."""
        if found := re.match(_PACKAGE_MANAGER, self.text("packageManager")):
            return found[1], found[2]
        return None


def manifests_in(tree: Tree) -> Iterator[tuple[str, PackageJson]]:
    """Every `package.json` of the tree, each after its folder."""
    for path, content in tree.read_files(tree.named(PACKAGE_JSON_PATTERN)):
        yield parent(path), PackageJson.parse(content)
