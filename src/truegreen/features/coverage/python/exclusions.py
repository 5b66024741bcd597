"""Leaves out what a project's settings for coverage.py exclude, such as `# pragma: no cover`."""

import re
import tempfile
import warnings
from importlib.util import decode_source
from pathlib import Path

from coverage.config import CoverageConfig
from coverage.exceptions import ConfigError
from coverage.misc import join_regex
from coverage.parser import PythonParser
from msgspec import Struct, structs

from truegreen.features.coverage.measurement import FileCoverage, NoReport
from truegreen.features.coverage.python.left_out import LeftOut, without
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child, parent
from truegreen.model.verdict import Diagnostic

_MATCHES_NOTHING = "(?!)"
# Where coverage.py looks, in its order, and whether each file is its alone.
_SETTINGS_FILES = {
    ".coveragerc": True,
    ".coveragerc.toml": True,
    "setup.cfg": False,
    "tox.ini": False,
    "pyproject.toml": False,
}


class _Settings(Struct, frozen=True):
    """The regular expressions for lines that do not count, and for those that are no branches."""

    lines: str
    choices: str


class Exclusions:
    """A source has the settings of the nearest folder with any, or else coverage.py's defaults."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._by_folder: dict[str, _Settings] = {}

    def apply(self, file: FileCoverage) -> FileCoverage:
        """The file less what is excluded. Raises `NoReport` if the settings cannot be read."""
        if not file.statements:
            return file
        settings = self._settings_in(parent(file.path))
        text = decode_source(self._tree.read(file.path))
        parser = PythonParser(text, exclude=settings.lines)
        with warnings.catch_warnings(action="ignore"):
            parser.parse_source()
        choices = parser.lines_matching(settings.choices)
        rest = without(file, LeftOut(parser.excluded, choices=choices))
        lines = {line for _, line in _counted(file) - _counted(rest)}
        return structs.replace(rest, excluded_lines=len(lines))

    def _settings_in(self, folder: str) -> _Settings:
        if folder not in self._by_folder:
            settings = self._own_settings(folder)
            if settings is None and folder:
                settings = self._settings_in(parent(folder))
            self._by_folder[folder] = settings or _settings_of(CoverageConfig())
        return self._by_folder[folder]

    def _own_settings(self, folder: str) -> _Settings | None:
        for name, is_its_own in _SETTINGS_FILES.items():
            path = child(folder, name)
            if path in self._tree.blobs and (settings := self._read(path, is_its_own)):
                return settings
        return None

    def _read(self, path: str, is_its_own: bool) -> _Settings | None:
        """None if the file is another tool's, and says nothing of coverage."""
        config = CoverageConfig()
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, basename(path))
            copy.write_bytes(self._tree.read(path))
            try:
                if config.from_file(str(copy), _ignore_warning, our_file=is_its_own):
                    return _settings_of(config)
            except (ConfigError, ValueError, re.error) as error:
                message = str(error).replace(str(copy), path)
                hint = "Correct it, or take `python_exclusions` out of [coverage]."
                raise NoReport([Diagnostic("exclusions-unreadable", message, hint, path)]) from None
        return None


def _settings_of(config: CoverageConfig) -> _Settings:
    lines = _any_of([*config.exclude_list, *config.exclude_also])
    return _Settings(lines, choices=_any_of([*config.partial_list, *config.partial_also]))


def _any_of(patterns: list[str]) -> str:
    """One expression for all of them. Raises `re.error` if they cannot be joined."""
    return re.compile(join_regex(patterns or [_MATCHES_NOTHING])).pattern


def _counted(file: FileCoverage) -> set[tuple[str, int]]:
    """Each kind of thing that counts, with the lines on which it does."""
    found = {("statement", item.span.line) for item in file.statements}
    found.update(("function", function.item.span.line) for function in file.functions)
    found.update(("branch", branch.span.line) for branch in file.branches)
    return found


def _ignore_warning(_message: str) -> None:
    """Settings that this release of coverage.py does not know cannot exclude anything."""
