"""Adds to a usage what only the text of the files in it can show."""

import posixpath
import re
from functools import lru_cache

from msgspec import structs

from truegreen.model.paths import basename, parent
from truegreen.project.manifests import PYPROJECT
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import UsageBuilder

# As in `ext://app.settings.LEVEL` and `app.cli:main`. It matches each name that another follows.
_QUALIFIER = re.compile(r"\b(\w+)[.:](?!py\b)(?=[^\W\d])")
# SQLite opens the file by itself, even from a database in memory.
_ATTACH = re.compile(r"""(?i)\battach\s+(database\s+)?(?!\W*:memory:)['"?:{%].{0,80}\bas\b""")
_MOST_MODULES = 50_000
_MAP_COMMENT = re.compile(r"sourceMappingURL=(?!data:)(.+?\.map)\b")


def read_inline_snapshots(usage: UsageBuilder, _test: str, texts: Texts) -> None:
    """Count a module with an inline snapshot as read, since that is data kept in its own bytes."""
    for path in usage.modules:
        if "InlineSnapshot" in texts.of(path):
            usage.read.add(path)


def read_source_maps(usage: UsageBuilder, _test: str, texts: Texts) -> None:
    """Count the map that a module names as read, since the runner serves the two together."""
    for path in usage.modules:
        for name in _maps_named_in(texts.of(path)):
            usage.read.add(posixpath.normpath(posixpath.join(parent(path), name)))


def expose_modules_in_data(usage: UsageBuilder, texts: Texts) -> None:
    """Expose the Python modules that a data file names.

    Whoever reads a config may look up the names in it, even without importing their module.
    """
    modules = usage.python_modules()
    if not modules:
        return
    qualifiers: set[str] = set()
    # A runner's own read of its settings is noted only as a question.
    settings = {path for path in usage.probed if basename(path) == PYPROJECT}
    for path in usage.data_files() | settings:
        qualifiers |= _qualifiers(texts.of(path))
    if qualifiers:
        usage.exposed.update(path for path in modules if _module_name(path) in qualifiers)


def doubt_attached_databases(usage: UsageBuilder, texts: Texts) -> None:
    """Python tells of a database that is connected to, and not of one that a statement attaches."""
    if any(map(_attaches, map(texts.of, usage.python_modules()))):
        usage.doubts.add("SQLite may attach a database")


@lru_cache(maxsize=1024)
def _maps_named_in(text: str) -> list[str]:
    return _MAP_COMMENT.findall(text)


@lru_cache(_MOST_MODULES)
def _attaches(text: str) -> bool:
    return bool(_ATTACH.search(text))


@lru_cache(maxsize=1024)
def _qualifiers(text: str) -> frozenset[str]:
    return frozenset(_QUALIFIER.findall(text))


@lru_cache(_MOST_MODULES)
def _module_name(path: str) -> str:
    if basename(path) == "__init__.py":
        return basename(parent(path))
    return basename(path).removesuffix(".py")


def settle_checked_types(usage: UsageBuilder, _test: str, _texts: Texts) -> None:
    """What a type checker read counts whole, unless the probe has told how it bears on the test."""
    types = usage.types
    if types is None or not types.reached:
        usage.read |= usage.checked
        usage.listed |= usage.scanned
        return
    others = usage.checked.union(types.others).difference(types.roots, types.reached)
    folders = tuple(sorted(usage.scanned))
    usage.types = structs.replace(types, others=tuple(sorted(others)), folders=folders)
