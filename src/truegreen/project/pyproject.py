"""Reads what a `pyproject.toml` says about a project and its dependencies."""

import re
from collections.abc import Iterator

from truegreen.config.toml import parse_toml

# The place of the requirements that every install has.
MAIN_DEPENDENCIES = ".project.dependencies"

# The standard tables and those of uv, PDM, Hatch and Poetry all say `dependenc` in their keys.
_LIST_OF_REQUIREMENTS = r"dependenc|\.deps$"
# Poetry and Pixi have another syntax for versions, which their lockfiles answer for.
_TABLE_OF_NAMES = r"\.tool\.(poetry|pixi)\..*dependencies"


class Pyproject:
    """The tables of one manifest. One that is missing or malformed is empty."""

    def __init__(self, text: str) -> None:
        self.document: dict[str, object]
        try:
            self.document = parse_toml(text)
        except ValueError:
            self.document = {}

    def table(self, *keys: str) -> dict[str, object]:
        """The table that these keys lead to."""
        table = self.document
        for key in keys:
            inner = table.get(key)
            if not isinstance(inner, dict):
                return {}
            table = inner
        return table

    @property
    def name(self) -> str:
        """The name in the standard `[project]` table, which is empty if there is none."""
        return str(self.table("project").get("name", ""))

    @property
    def own_names(self) -> list[str]:
        """The names of what the manifest builds, in the standard table and in Poetry's."""
        tables = (self.table("project"), self.table("tool", "poetry"))
        return [str(table["name"]) for table in tables if "name" in table]

    @property
    def has_build_system(self) -> bool:
        """Whether the project says how to build it as a package."""
        return bool(self.document.get("build-system"))

    @property
    def extras(self) -> dict[str, list[str]]:
        """The requirements of each extra."""
        return _lists_in(self.table("project", "optional-dependencies"))

    @property
    def groups(self) -> dict[str, list[str]]:
        """The requirements of each standard dependency group."""
        return _lists_in(self.table("dependency-groups"))

    def dependency_lists(self) -> dict[str, list[str]]:
        """Every list of requirements that any tool installs, by its dotted place."""
        return dict(_dependency_lists(self.document, place=""))


def _lists_in(table: dict[str, object]) -> dict[str, list[str]]:
    return {name: _strings(value) for name, value in table.items() if isinstance(value, list)}


def _strings(values: list[object]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _dependency_lists(value: object, place: str) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, list) and re.search(_LIST_OF_REQUIREMENTS, place):
        yield place, _strings(value)
    if not isinstance(value, dict):
        return
    if re.fullmatch(_TABLE_OF_NAMES, place):
        yield place, list(value)
    for key, inner in value.items():
        yield from _dependency_lists(inner, f"{place}.{key}")
