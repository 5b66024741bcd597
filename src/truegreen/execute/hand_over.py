"""Lets the trace tell a linter's read of a file that it checks from every other use of that file.

`probes/checkers/hand-over.cjs` serves the first from a copy, which no trace sees.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from truegreen.execute.checkers import programs_in
from truegreen.execute.job import GateJob
from truegreen.runners.node_options import quoted
from truegreen.runners.protocol import JOURNALS
from truegreen.syntax.dialects import is_code, is_module

# They check each file by itself, so a rule learns of another only by opening it.
_PROGRAMS = frozenset({"eslint", "prettier"})
# Lists the files that the tool takes. When it is made, the tool has loaded its config and plugins.
FIRST_FILE = "first-file"


def is_of_use(job: GateJob) -> bool:
    """It is not where a cache may answer for a file that the tool then never reads."""
    if job.workspace.tracing is None or job.gate.caches:
        return False
    programs = programs_in(job)
    return bool(programs) and _PROGRAMS.issuperset(programs)


class HandOver:
    """The copies of one round's files."""

    def __init__(self, job: GateJob, files: Collection[str]) -> None:
        self._job = job
        self._given = frozenset(files)
        self._copies = Path(tempfile.mkdtemp(prefix="copies-", dir=job.scratch))
        self._mark = Path(tempfile.mkdtemp(prefix=JOURNALS, dir=job.scratch), FIRST_FILE)
        links = job.workspace.tree.links
        can_copy = _is_plain_to_eslint if programs_in(job) == ["eslint"] else is_code
        self._files = frozenset(path for path in files if can_copy(path) and path not in links)
        for path in self._files:
            copy = self._copies / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(job.files / path, copy)

    @property
    def env(self) -> dict[str, str]:
        """The variables that start the probe, before the project's own preloads."""
        job = self._job
        probe = quoted(job.probes / "checkers" / "hand-over.cjs")
        settings = {"root": str(job.root), "copies": str(self._copies), "mark": str(self._mark)}
        return {
            "NODE_OPTIONS": f"--require {probe} {job.env.get('NODE_OPTIONS', '')}",
            "TRUEGREEN_HAND_OVER": json.dumps(settings),
        }

    def passed_over(self, opened: Collection[str]) -> frozenset[str]:
        """The files that the tool has not checked, given all that was opened in the tree."""
        taken = []
        with suppress(FileNotFoundError):
            taken = os.fsdecode(self._mark.read_bytes()).split("\0")
        # A manifest or a config is opened although the tool does not check it.
        settings = {path for path in self.handed if not is_module(path)}
        unread = self._given.difference(taken, set(opened) - settings)
        return unread.difference(self._job.workspace.tree.links)

    @property
    def handed(self) -> frozenset[str]:
        """The files that the tool had no need to open. None, unless it has taken some copy."""
        if self._mark.exists():
            return self._files
        return frozenset()


def _is_plain_to_eslint(path: str) -> bool:
    """Prettier reads its configs as it does its files, and ESLint only its suppressions."""
    return "suppressions" not in path
