"""Which paths can come or go unnoticed by a type checker, which looks only for code and configs."""

import os
import re
from collections.abc import Mapping
from functools import cached_property

from truegreen.model.changes import Change
from truegreen.model.paths import ancestors, basename, parent
from truegreen.model.trace import GIT, TYPE_CHECKERS, Trace
from truegreen.plan.inputs import GateInputs
from truegreen.plan.kinds import is_asset
from truegreen.project.extended_configs import compiler_configs
from truegreen.runners.programs import programs_of
from truegreen.syntax.dialects import extension_of, is_code

# A kind that is missing here, or among the assets, starts the checker.
_DATA = frozenset(
    {"md", "rst", "adoc", "txt", "snap", "json", "jsonl", "yaml", "yml", "xml", "sql"}
)


class PassivePaths:
    """Answers for one command gate, on the tree under test."""

    def __init__(self, inputs: GateInputs) -> None:
        self._inputs = inputs
        self._tree = inputs.gate.context.tree

    def is_unnoticed(self, path: str, changes: Mapping[str, Change], trace: Trace) -> bool:
        """Whether it is data or a document that came or went, and nothing leads the tool to it."""
        change = changes[path]
        if not change.came_or_went or change.is_link or not self._checks_only_types:
            return False
        if path in trace.opened or GIT in trace.opened or not self._is_data(path):
            return False
        # An import may name the file, and to Python any folder is a package.
        names = [re.escape(os.fsencode(basename(path))) + rb"""["']"""]
        for folder in ancestors(parent(path)):
            if folder in changes:
                name = re.escape(os.fsencode(basename(folder)))
                names.append(rb"\b(?:from|import)\s[\w\s.,(]*\b%s\b|typeRoots" % name)
        pattern = re.compile(b"|".join(names))
        if not all(opened in self._tree.blobs for opened in trace.opened):
            return False
        return not any(pattern.search(text) for _, text in self._tree.read_files(trace.opened))

    def _is_data(self, path: str) -> bool:
        ending = extension_of(path)
        if self._inputs.kinds.shared(path) or not (ending in _DATA or is_asset(path)):
            return False
        if is_code(path) or path.endswith(".pyi"):
            return False
        # A tsconfig can include such files by a pattern.
        return not re.search(rb'[*?][^"/]*\.%s"' % re.escape(ending.encode()), self._settings)

    @cached_property
    def _settings(self) -> bytes:
        return b"\n".join(text for _, text in self._tree.read_files(compiler_configs(self._tree)))

    @cached_property
    def _checks_only_types(self) -> bool:
        if self._inputs.gate.config.services:
            return False
        programs = programs_of(self._inputs.gate.config, self._tree)
        return bool(programs) and TYPE_CHECKERS.issuperset(programs)
