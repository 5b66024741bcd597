"""Keeps the state of tsc, vue-tsc and tsgo, and says which files they must check again.

The compiler's own choice is not trusted. It goes by declaration files, which leave out the types
of private members, and it misses what a module's augmentation does to files that do not import it.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.context.built import changes_from
from truegreen.execute.incremental.build_info import BuildInfo
from truegreen.execute.incremental.edits import TypeEdits, forbids_state
from truegreen.execute.job import GateJob
from truegreen.model.verdict import Refusal
from truegreen.runners.node_options import quoted
from truegreen.state import log
from truegreen.state.codec import dumps, loads
from truegreen.state.files import renew, write_atomically
from truegreen.syntax.dialects import is_code

_ERROR = re.compile(rb"\bTS\d+:")


class _Program(Struct, frozen=True):
    """One state, and the folder from which it names its files."""

    folder: str
    state: str


class _Kept(Struct, frozen=True):
    """The states that the gate left when it last passed, by the names that the probe gave them."""

    tree: str
    programs: dict[str, _Program]


class TypeScriptState:
    """Lends the gate's states to one run, and takes back what that run has made of them."""

    def __init__(self, job: GateJob) -> None:
        self._job = job
        self._tree = job.workspace.gate.on_built_tree.context.tree
        self._kept = job.cache / "typescript.json"
        self._folder = renew(job.scratch / "typescript")
        self._edits = TypeEdits(self._tree, {})
        # The states that were lent, as they were kept.
        self._lent: dict[str, _Program] = {}

    def lend(self) -> dict[str, str]:
        """Put out what may be used. Returns the variables for the command."""
        if forbids_state(self._tree):
            return {}
        with suppress(OSError, ValueError, Refusal):  # Then there is less to start from.
            self._put_out(loads(self._kept.read_bytes(), _Kept))
        probe = quoted(self._job.probes / "checkers" / "tsc-state.cjs")
        return {
            "NODE_OPTIONS": f"--require {probe} {self._job.env.get('NODE_OPTIONS', '')}",
            "TRUEGREEN_TSC_STATE": str(self._folder),
        }

    def is_in_doubt(self, *, has_passed: bool) -> bool:
        """Whether the run that has just ended might have gone otherwise with no state.

        A pass stands if only the edits have changed the programs. A failure stands if the compiler
        has reported an error, and has not just tripped over its state.
        """
        if not self._lent:
            return False
        if not has_passed:
            return not _ERROR.search(self._job.workspace.log.read_bytes())
        now = self._written()
        return not all(self._is_as_foreseen(old, now.get(name)) for name, old in self._lent.items())

    def drop(self) -> None:
        """Let the next run of the command start from nothing."""
        log.note(f"{self._job.workspace.gate.name}: its state is dropped, and it is checked whole")
        self._lent = {}
        renew(self._folder)

    def keep(self) -> None:
        """After a pass that is not in doubt."""
        write_atomically(self._kept, dumps(_Kept(self._tree.id, self._written())))

    def _put_out(self, kept: _Kept) -> None:
        changes = {self._tree.id: {}, **changes_from(self._tree, {kept.tree} - {self._tree.id})}
        if kept.tree not in changes:
            return
        self._edits = TypeEdits(self._tree, changes[kept.tree])
        if self._edits.changes_settings:
            return
        for name, program in kept.programs.items():
            with suppress(ValueError):
                if state := self._brought_up_to_date(program):
                    self._lent[name] = program
                    (self._folder / f"{name}.json").write_bytes(state)

    def _brought_up_to_date(self, program: _Program) -> bytes | None:
        """None if a change can reach files that do not import it."""
        edits = self._edits
        info = BuildInfo(program.state.encode())
        paths = self._paths_in(info, program.folder)
        changed = [name for name, path in paths.items() if path in edits.files]
        reshaped = [name for name in changed if not edits.keeps_types(paths[name])]
        reached = info.with_users(reshaped)
        if not reached.issubset(paths) or edits.any_is_global(paths[name] for name in reached):
            return None
        if self._may_use_new_outputs(info, paths):
            return None
        for name in set(changed).difference(reshaped):
            info.accept_text(name, *edits.texts_of(paths[name]))
        unchecked = reached.union(changed)
        gate = self._job.workspace.gate.name
        log.note(f"{gate}: {len(unchecked)} of {len(paths)} files are checked again")
        return info.to_check(unchecked)

    def _may_use_new_outputs(self, info: BuildInfo, paths: Mapping[str, str]) -> bool:
        """Whether it reads what another project emits. That would put a pass in doubt."""
        if all(name in paths or "node_modules/" in name or "/" not in name for name in info.names):
            return False
        elsewhere = filter(is_code, self._edits.files.keys() - set(paths.values()))
        edited = [path for path in elsewhere if not self._edits.files[path].came_or_went]
        return not all(map(self._edits.keeps_types, edited))

    def _is_as_foreseen(self, before: _Program, after: _Program | None) -> bool:
        if after is None:
            return False
        try:
            info = BuildInfo(after.state.encode())
        except ValueError:
            return False
        old = BuildInfo(before.state.encode())
        paths = self._paths_in(old, before.folder) | self._paths_in(info, after.folder)
        edited = {name for name, path in paths.items() if path in self._edits.files}
        came_or_went = set(old.names) ^ set(info.names)
        if not came_or_went.issubset(paths):
            return False
        if self._edits.any_is_global(paths[name] for name in came_or_went):
            return False
        return all(
            old.version_of(name) == info.version_of(name)
            and old.references.get(name) == info.references.get(name)
            for name in set(old.names) - came_or_went - edited
        )

    def _paths_in(self, info: BuildInfo, folder: str) -> dict[str, str]:
        """The path of each file that the tree has or had. On a Mac, names are in lower case."""
        known = {*self._tree.blobs, *self._edits.files}
        by_lower_case = {path.lower(): path for path in known}
        paths = {}
        for name in info.names:
            path = os.path.relpath(os.path.join(folder, name), self._job.root)
            if path in known:
                paths[name] = path
            elif path in by_lower_case:
                paths[name] = by_lower_case[path]
        return paths

    def _written(self) -> dict[str, _Program]:
        programs = {}
        for state in self._folder.glob("*.json"):
            with suppress(OSError, ValueError):
                place = Path(state.with_suffix(".place").read_text())
                programs[state.stem] = _Program(str(place.parent), state.read_text())
        return programs
