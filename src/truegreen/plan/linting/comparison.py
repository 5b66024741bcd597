"""Decides whether a file that a linter passed on one earlier tree must be checked again.

The first rule that applies gives the reason.
"""

import re
from collections.abc import Mapping
from functools import cached_property

from truegreen.config.globs import matcher
from truegreen.git.tree import Tree
from truegreen.model.changes import Change
from truegreen.model.paths import contains
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import Usage
from truegreen.plan.linting.imports import ImportChanges
from truegreen.plan.linting.settings import Setting, SettingChanges
from truegreen.plan.linting.tool import Tool

# A rule can let such a comment expire with a version of the package: `TODO [>=2]: remove`.
_EXPIRING = re.compile(rb"(?i)\b(?:todo|fixme|xxx)\b.*\[.*>=?\s*\d")


class LintComparison:
    """The `changes` since that tree."""

    def __init__(self, tool: Tool, earlier: Tree, changes: Mapping[str, Change]) -> None:
        self._tool = tool
        self._changes = changes
        self._settings = SettingChanges(tool, changes)
        self._imports = ImportChanges(tool, earlier, changes)
        # The files of one round share their record.
        self._by_record: dict[object, list[Setting]] = {}

    def cause(self, file: str, record: Usage | None, *, follows_imports: bool) -> Reason | None:
        """None if its pass holds. `record` is None if no trace shows what the tool opened."""
        is_ignored = record is not None and file in record.probed
        change = self._changes.get(file)
        if change and (change.mode_changed or not is_ignored):
            return Reason.about(Why.REACHES, file)
        for folder, cause in self._changed_settings(record):
            if contains(folder, file):
                return cause
        if is_ignored:
            return None
        if reason := self._declared(file) or self._expired.get(file):
            return reason
        if reason := self._imports.resolves_anew(file):
            return reason
        if follows_imports:
            return self._imports.reaches(file)
        return None

    def _changed_settings(self, record: Usage | None) -> list[Setting]:
        key = None
        if record:
            kind = (record.shows_own_code, record.shows_own_files, record.is_plain_prettier)
            key = (record.read, record.listed, kind)
        if key not in self._by_record:
            self._by_record[key] = list(self._settings.causes(record))
        return self._by_record[key]

    def _declared(self, file: str) -> Reason | None:
        """What `select.map` ties the file to."""
        for glob, files in self._tool.context.policy.select.map.items():
            if not matcher(files)(file):
                continue
            for path in self._changes:
                if path == glob or matcher((glob,))(path):
                    return Reason.about(Why.REACHES, path)
        return None

    @cached_property
    def _expired(self) -> dict[str, Reason]:
        if not self._settings.new_versions:
            return {}
        reason = Reason.about(Why.INPUT, self._settings.new_versions[0])
        contents = self._tool.tree.read_files(self._tool.files)
        return {path: reason for path, content in contents if _EXPIRING.search(content)}
