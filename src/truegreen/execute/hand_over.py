"""Lets the trace tell a linter's read of a file that it checks from every other use of that file.

`probes/checkers/hand-over.cjs` serves the first from a copy, which no trace sees.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from truegreen.execute.checkers import programs_in
from truegreen.execute.job import GateJob
from truegreen.runners.node_options import quoted
from truegreen.runners.protocol import JOURNALS
from truegreen.syntax.dialects import is_code, is_module

# They check each file by itself, so a rule learns of another only by opening it.
_PROGRAMS = frozenset({"eslint", "prettier"})
# These open a source or list a folder only to find a module's imports and global types. What any
# other package opens counts for every file, so one that is missing here costs reruns.
_IMPORT_FOLLOWERS = frozenset(
    {
        "typescript",
        "@typescript-eslint/typescript-estree",
        "eslint-module-utils",
        "eslint-plugin-import",
        "eslint-plugin-import-x",
    }
)
_IN_PRETTIER = re.compile(r"(.*/)?node_modules/prettier/(?!.*node_modules).*")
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
        self._journal = Path(tempfile.mkdtemp(prefix="readers-", dir=job.scratch), "journal")
        self._loads = self._journal.with_name("loads")
        self._tools = programs_in(job)
        links = job.workspace.tree.links
        can_copy = _is_plain_to_eslint if self._tools == ["eslint"] else is_code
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
        settings = {
            "root": str(job.root),
            "copies": str(self._copies),
            "mark": str(self._mark),
            "journal": str(self._journal),
            "tools": self._tools,
        }
        if job.gate.stated_command[0] == "prettier" and "NODE_OPTIONS" not in job.env:
            settings["loads"] = str(self._loads)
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
        links = self._job.workspace.tree.links
        return unread - {link for link in links if self._may_have_followed(link)}

    def used_for_imports(self) -> frozenset[str]:
        """The files and folders that were seen in use, and only by what follows imports."""
        seen = {path for path, readers in self._readers.items() if readers & _IMPORT_FOLLOWERS}
        return frozenset(seen - self.used_by_plugins())

    def used_by_plugins(self) -> frozenset[str]:
        """Those that were used by anything but these and the tool itself."""
        known = _IMPORT_FOLLOWERS.union(self._tools)
        return frozenset(path for path, readers in self._readers.items() if readers - known)

    def prettiers_modules(self) -> frozenset[str]:
        """The modules that were loaded, if all are Prettier's own. Else it is empty."""
        if not self._loads.exists():
            return frozenset()
        loaded = frozenset(os.fsdecode(self._loads.read_bytes()).split("\0")[:-1])
        if all(map(_IN_PRETTIER.fullmatch, loaded)):
            return loaded
        return frozenset()

    def _may_have_followed(self, link: str) -> bool:
        """No trace shows who opens a symlink. The journal does, if it saw the tool take files."""
        if not self.handed or link in self._readers:
            return True
        return not (self._job.files / link).is_file()

    @cached_property
    def _readers(self) -> dict[str, set[str]]:
        """The packages that have used each path. Ask only once the children have ended."""
        readers: dict[str, set[str]] = {}
        with suppress(FileNotFoundError):
            for entry in os.fsdecode(self._journal.read_bytes()).split("\0")[:-1]:
                package, _, path = entry.partition("\n")
                readers.setdefault(path, set()).add(package)
        return readers

    @property
    def handed(self) -> frozenset[str]:
        """The files that the tool had no need to open. None, unless it has taken some copy."""
        if self._mark.exists():
            return self._files
        return frozenset()


def _is_plain_to_eslint(path: str) -> bool:
    """Prettier reads its configs as it does its files, and ESLint only its suppressions."""
    return "suppressions" not in path
