"""Turns the tables of `[workspace]` into a plain gate for each package that they apply to."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal, matcher
from truegreen.config.workspace.order import PackageOrder
from truegreen.config.workspace.tables import (
    ANY_IMPORTED,
    EVERY_PACKAGE,
    UPSTREAM,
    Member,
    PackageGates,
    Packages,
    PackageTable,
    Workspace,
)
from truegreen.model.paths import basename, child
from truegreen.state.codec import digest

GLOB_KEYS = ("each", "tests", "inputs", "outputs", "triggers")
_LONGEST_LABEL = 40


class Expansion(Struct, frozen=True):
    """What a `[workspace]` stands for in one tree."""

    gates: dict[str, GateTable]
    names: PackageGates


def expand(workspace: Workspace, packages: Packages) -> Expansion:
    """The gates of a workspace whose tables refer to each other correctly."""
    return _Expander(workspace, packages).expand()


def labels_of(folders: Sequence[str]) -> dict[str, str]:
    """What stands for each package in a gate's name: its folder's name, if no other has that."""
    labels = {folder: _as_label(basename(folder)) for folder in folders}
    for folder in _sharing_a_label(labels):
        labels[folder] = _as_label(folder)
    for folder in _sharing_a_label(labels):
        labels[folder] += f"-{digest(folder)[:6]}"
    return labels


class _Expander:
    def __init__(self, workspace: Workspace, packages: Packages) -> None:
        self._workspace = workspace
        self._tables = workspace.gates
        self._packages = packages
        members = packages.members(workspace.roots)
        self._order = PackageOrder(members)
        self._labels = labels_of([member.folder for member in members])
        self._members = [one for one in members if not _is_among(one.folder, workspace.skip)]
        # By a table's name and then by a package's folder, the gates that the name stands for.
        self._named: dict[str, dict[str, list[str]]] = {name: {} for name in self._tables}

    def expand(self) -> Expansion:
        chosen = [
            (name, member.folder)
            for general, table in self._tables.items()
            if table.replaces is None
            for member in self._members
            for name in self._tables_for(general, member)
        ]
        for name, folder in chosen:
            for group in {name, self._general(name)}:
                self._named[group].setdefault(folder, []).append(self._gate_name(name, folder))
        names = PackageGates(
            groups=dict(self._groups()),
            origins={self._gate_name(name, folder): name for name, folder in chosen},
            unchecked=self._unchecked({folder for _, folder in chosen}),
        )
        gates = {self._gate_name(*one): self._gate(*one, names) for one in chosen}
        return Expansion(gates, names)

    def _groups(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each name that stands for gates, wherever it is written."""
        imported = {folder for member in self._members for folder in member.uses}
        imported.update(member.folder for member in self._members if member.has_entry)
        for name, by_folder in self._named.items():
            yield name, tuple(gate for gates in by_folder.values() for gate in gates)
            upstream = [gates for folder, gates in by_folder.items() if folder in imported]
            yield f"{name}:{ANY_IMPORTED}", tuple(gate for gates in upstream for gate in gates)
            for folder, gates in by_folder.items():
                if gates != [self._gate_name(name, folder)]:
                    yield self._gate_name(name, folder), tuple(gates)

    def _tables_for(self, general: str, member: Member) -> list[str]:
        """The tables that take the place of a general one in this package, or else that one."""
        table = self._tables[general]
        if not self._applies(table, member):
            return []
        runs = member.scripts.get(table.script or "")
        replacing = [
            name
            for name, other in self._tables.items()
            if other.replaces == general and other.where in (None, runs)
        ]
        applying = [name for name in replacing if self._applies(self._tables[name], member)]
        return applying or [general]

    def _applies(self, table: PackageTable, member: Member) -> bool:
        if table.script is not None and table.script not in member.scripts:
            return False
        if table.dir != EVERY_PACKAGE and not _is_among(member.folder, (table.dir,)):
            return False
        if _is_among(member.folder, table.skip):
            return False
        if table.having is None:
            return True
        return any(map(matcher(table.having), self._packages.files_in(member.folder)))

    def _gate(self, name: str, folder: str, names: PackageGates) -> GateTable:
        table = self._tables[name]
        keys: dict[str, Any] = {key: getattr(table, key) for key in GateTable.__struct_fields__}
        for key in GLOB_KEYS:
            if keys[key]:
                keys[key] = tuple(_glob_from_root(glob, folder) for glob in keys[key])
        keys["caches"] = tuple(_from_root(path, folder) for path in table.caches)
        keys["dir"] = folder
        needs = [gate for need in table.needs for gate in self._needed(name, need, folder)]
        keys["needs"] = names.spelled_out(needs)
        return GateTable(**keys)

    def _needed(self, name: str, need: str, folder: str) -> Iterator[str]:
        """The gates that one entry of a table's `needs` stands for in a package."""
        target = need.removeprefix(UPSTREAM)
        if target not in self._tables:
            yield need
            return
        having_one = self._named[target]
        folders = [folder]
        if need != target:
            folders = sorted(self._upstream(name, folder))
        for needed in folders:
            yield from having_one.get(needed, ())

    def _upstream(self, name: str, folder: str) -> list[str]:
        """Gates that other packages wait for must not wait for each other in a circle."""
        if self._general(name) in self._awaited:
            return self._order.all_before(folder)
        return self._order.all_used_by(folder)

    @cached_property
    def _awaited(self) -> set[str]:
        """The general tables that a `^` leads to, directly or not."""
        needs = [need for table in self._tables.values() for need in table.needs]
        waiting = [need for need in needs if need.startswith(UPSTREAM)]
        found = set()
        while waiting:
            name = waiting.pop().removeprefix(UPSTREAM)
            if name not in self._tables or self._general(name) in found:
                continue
            found.add(self._general(name))
            for other, table in self._tables.items():
                if self._general(other) == self._general(name):
                    waiting.extend(table.needs)
        return found

    def _general(self, name: str) -> str:
        return self._tables[name].replaces or name

    def _gate_name(self, name: str, folder: str) -> str:
        return f"{name}:{self._labels[folder]}"

    def _unchecked(self, checked: set[str]) -> tuple[str, ...]:
        skipped = tuple(glob for table in self._tables.values() for glob in table.skip)
        idle = [one.folder for one in self._members if one.has_checks and one.folder not in checked]
        return tuple(folder for folder in idle if not _is_among(folder, skipped))


def _is_among(folder: str, globs: tuple[str, ...]) -> bool:
    return matcher(globs)(folder)


def _glob_from_root(glob: str, folder: str) -> str:
    if glob.startswith("!"):
        return "!" + _from_root(glob[1:], literal(folder))
    return _from_root(glob, literal(folder))


def _from_root(path: str, folder: str) -> str:
    if path.startswith("/"):
        return path[1:]
    return child(folder, path)


def _as_label(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)[-_LONGEST_LABEL:]


def _sharing_a_label(labels: Mapping[str, str]) -> list[str]:
    """Some disks take two names for the same if only their case differs."""
    counts = Counter(label.lower() for label in labels.values())
    return [folder for folder, label in labels.items() if counts[label.lower()] > 1]
