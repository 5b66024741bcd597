"""Lends dependencies as copies, where they cannot be overlaid.

A link to the user's `node_modules` would lead, through workspace links, to the working tree's code.
The slot keeps each copy between runs, and only what has changed is copied again.
"""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.installed_files import STORES
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state import log
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.files import copy_into, place_for, remove, stamp, walk, write_atomically

_FILES_PER_COMMAND = 500
# Where the slot keeps copies between runs, and the caches inside a copy while it is updated.
_LENT_SHELF = "lent"
_CACHE_SHELF = "aside"


def lend_copies(spec: SandboxSpec, folders: Iterable[str], root: Path) -> None:
    """Put the lent files and a copy of each folder into the slot, which children see at `root`."""
    for file in spec.toolset.dependencies.files:
        copy_into(spec.repository.root, file, spec.slot.files)
    copy_folders(spec, spec.repository.root, folders, root)


def copy_folders(spec: SandboxSpec, checkout: Path, folders: Iterable[str], root: Path) -> None:
    """Put an up-to-date copy of each folder of `checkout` into the slot, and keep caches in it."""
    slot = spec.slot
    for folder in folders:
        caches = _below(folder, spec.caches)
        for path in caches:
            slot.park(path, _CACHE_SHELF)
        slot.unpark(folder, _LENT_SHELF)
        target = place_for(slot.files, folder)
        withheld = {path.removeprefix(f"{folder}/") for path in _below(folder, spec.withheld)}
        copy = _FolderCopy(checkout, folder, target, root, withheld)
        copy.update(slot.folder / _LENT_SHELF / f"{digest(folder)}.json")
        for path in caches:
            slot.unpark(path, _CACHE_SHELF)


def take_back_copies(spec: SandboxSpec, folders: Iterable[str]) -> None:
    """Move the copies out of the slot's tree, and keep them for the next run."""
    for folder in sorted(folders, reverse=True):  # One may lie in another.
        spec.slot.park(folder, _LENT_SHELF)


class _FolderCopy:
    """The copy at `target` of one folder of the checkout, without the `withheld` paths in it."""

    def __init__(
        self, checkout: Path, folder: str, target: Path, root: Path, withheld: set[str]
    ) -> None:
        self._checkout = checkout
        self._withheld = withheld
        self._place = checkout / folder
        self._source = self._place.resolve()
        self._target = target
        self._root = root

    def update(self, record: Path) -> None:
        """Copy again each package that was touched since last time, here or in the checkout."""
        recorded = _read_record(record)
        if not _is_real_folder(self._target):
            remove(self._target)
            self._target.mkdir()
        source_states = {}
        states = {}
        for name in _packages(self._source):
            if name not in self._withheld:
                source_states[name] = self._source_state(name)
                states[name] = self._state(name, source_states[name])
        stale = [name for name in states if recorded.get(name) != states[name]]

        present = {*os.listdir(self._target), *_packages(self._target)}
        for name in present.difference(states).union(stale):
            is_store_in_use = bool(_below(name, states))
            if not is_store_in_use:
                remove(place_for(self._target, name))
        self._copy(stale)
        for name in stale:
            self._adapt(name)
        for name in stale:
            states[name] = self._state(name, source_states[name])
        write_atomically(record, dumps(states))

    def _source_state(self, name: str) -> str:
        withheld = sorted(_below(name, self._withheld))
        return digest(str(self._root), stamp(self._source / name), withheld)

    def _state(self, name: str, source_state: str) -> str:
        return digest(source_state, stamp(self._target / name))

    def _copy(self, names: list[str]) -> None:
        by_folder: dict[str, list[str]] = {}
        for name in names:
            by_folder.setdefault(os.path.dirname(name), []).append(str(self._source / name))
        for folder, sources in sorted(by_folder.items()):
            target = self._target / folder
            target.mkdir(exist_ok=True)
            for start in range(0, len(sources), _FILES_PER_COMMAND):
                self._run_cp(sources[start : start + _FILES_PER_COMMAND], target)

    def _run_cp(self, sources: list[str], target: Path) -> None:
        argv = [*_cp_command(), *sources, str(target)]
        log.command(argv)
        result = subprocess.run(argv, capture_output=True)
        if result.returncode:
            cause = result.stderr.decode(errors="replace").strip()
            message = f"{self._place} cannot be copied: {cause}"
            raise Refusal(Diagnostic("lend-failed", message, "`truegreen gc` frees disk space."))

    def _adapt(self, name: str) -> None:
        """Make a fresh copy of a package fit to lend: nothing withheld, no way to the checkout."""
        for withheld in _below(name, self._withheld):
            remove(self._target / withheld)
        copy = self._target / name
        if not _is_real_folder(copy):
            self._relocate(copy)
            return
        for entry in list(walk(copy)):
            if entry.is_symlink() or "/.bin/" in entry.path:
                self._relocate(Path(entry.path))

    def _relocate(self, path: Path) -> None:
        if path.is_symlink():
            self._relocate_link(path)
        elif path.parent.name == ".bin":
            self._relocate_shim(path)

    def _relocate_link(self, link: Path) -> None:
        """A relative link that stays within the checkout already leads into the snapshot."""
        written = os.readlink(link)
        inside = link.relative_to(self._target)
        meant = Path(os.path.normpath(self._place / inside.parent / written))
        if not os.path.isabs(written) and meant.is_relative_to(self._checkout):
            return
        real = (self._source / inside).resolve()
        link.unlink()
        link.symlink_to(self._in_snapshot(real))

    def _relocate_shim(self, shim: Path) -> None:
        """pnpm writes absolute paths into the shell scripts in `.bin`."""
        text = shim.read_bytes()
        if not text.startswith(b"#!/bin/sh"):
            return
        for old in (self._source, self._checkout):
            new = self._in_snapshot(old)
            text = text.replace(os.fsencode(f"{old}/"), os.fsencode(f"{new}/"))
        shim.write_bytes(text)

    def _in_snapshot(self, path: Path) -> Path:
        """Where children find what the host has at `path`."""
        if path.is_relative_to(self._source):
            path = self._place / path.relative_to(self._source)
        if path.is_relative_to(self._checkout):
            return self._root / path.relative_to(self._checkout)
        return path


def _packages(folder: Path) -> list[str]:
    """The entries that are copied one by one. pnpm and Deno keep every package under one entry."""
    names: list[str] = []
    for name in os.listdir(folder):
        if name in STORES and _is_real_folder(folder / name):
            names.extend(f"{name}/{inner}" for inner in os.listdir(folder / name))
        else:
            names.append(name)
    return names


def _read_record(record: Path) -> dict[str, str]:
    try:
        return loads(record.read_bytes(), dict[str, str])
    except (OSError, ValueError):
        return {}


def _cp_command() -> list[str]:
    """Both forms clone files where the file system can."""
    if sys.platform == "darwin":
        return ["cp", "-cpR"]
    return ["cp", "-a", "--reflink=auto"]


def _below(folder: str, paths: Iterable[str]) -> list[str]:
    prefix = f"{folder}/"
    return [path for path in paths if path.startswith(prefix)]


def _is_real_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
