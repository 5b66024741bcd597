"""Copies of dependencies, in which nothing leads back to the checkout.

A slot keeps its own copies between runs, and only what has changed is copied again.
"""

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from truegreen.model.io_errors import hint_for
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.installed_files import STORES
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state import log
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.files import place_for, remove, stamp, walk, write_atomically

_FILES_PER_COMMAND = 500
# Where the slot keeps copies between runs, and the caches inside a copy while it is updated.
_LENT_SHELF = "lent"
_CACHE_SHELF = "aside"


def copy_folders(spec: SandboxSpec, checkout: Path, folders: Sequence[str], root: Path) -> None:
    """Put an up-to-date copy of each folder of `checkout` into the slot, and keep caches in it."""
    slot = spec.slot
    for folder in folders:
        with caches_set_aside(spec, [folder]):
            slot.unpark(folder, _LENT_SHELF)
            target = place_for(slot.files, folder)
            copy = FolderCopy(checkout, folder, target, root, spec.withheld)
            copy.update(slot.folder / _LENT_SHELF / f"{digest(folder)}.json")


def take_back_copies(spec: SandboxSpec, folders: Iterable[str]) -> None:
    """Move the copies out of the slot's tree, and keep them for the next run."""
    for folder in sorted(folders, reverse=True):  # One may lie in another.
        spec.slot.park(folder, _LENT_SHELF)


def drop_copies(spec: SandboxSpec, folders: Iterable[str]) -> None:
    """Throw away the slot's own copies of these folders."""
    for folder in folders:
        spec.slot.drop_parked(folder, _LENT_SHELF)


@contextmanager
def caches_set_aside(spec: SandboxSpec, folders: Iterable[str]) -> Iterator[None]:
    """Within the block, these folders of the slot can be replaced, and the gate's caches last."""
    caches = [path for folder in folders for path in below(folder, spec.caches)]
    for path in caches:
        spec.slot.park(path, _CACHE_SHELF)
    yield
    for path in caches:
        spec.slot.unpark(path, _CACHE_SHELF)


def keep_only(folder: Path, packages: Collection[str]) -> None:
    """Make `folder` a folder that holds nothing but these packages."""
    if not _is_real_folder(folder):
        remove(folder)
        folder.mkdir()
    stores = set(map(os.path.dirname, packages))
    for name in {*os.listdir(folder), *_packages(folder)}.difference(packages, stores):
        remove(folder / name)


def copy_entries(
    source: Path, target: Path, names: Iterable[str], *, as_links: bool = False
) -> None:
    """Copy these paths of one folder into another, or link their files. Raises `OSError`."""
    by_folder: dict[str, list[str]] = {}
    for name in names:
        by_folder.setdefault(os.path.dirname(name), []).append(f"{source}/{name}")
    command = ["cp", "-a"]  # BSD's takes that too. GNU's clones where it can, since version 9.
    if as_links:
        command = ["cp", "-al"]
    for folder, sources in sorted(by_folder.items()):
        (target / folder).mkdir(exist_ok=True)
        for start in range(0, len(sources), _FILES_PER_COMMAND):
            argv = [*command, *sources[start : start + _FILES_PER_COMMAND], str(target / folder)]
            log.command(argv)
            result = subprocess.run(argv, capture_output=True)
            if result.returncode:
                raise OSError(result.stderr.decode(errors="replace").strip())


class FolderCopy:
    """The copy at `target` of one folder of the checkout, without the `withheld` paths in it.

    It is fit to be seen in a tree at `root`.
    """

    def __init__(
        self, checkout: Path, folder: str, target: Path, root: Path, withheld: Iterable[str]
    ) -> None:
        self._checkout = checkout
        self._withheld = inside(folder, withheld)
        self._place = checkout / folder
        self._source = self._place.resolve()
        self._target = target
        self._root = root

    def update(self, record: Path) -> None:
        """Copy again each package that was touched since last time, here or in the checkout."""
        recorded = _read_record(record)
        if not _is_real_folder(self._target):
            recorded = {}
        source_states = {}
        states = {}
        for name in _packages(self._source):
            if name not in self._withheld:
                source_states[name] = self._source_state(name)
                if recorded.get(name) == self._state(name, source_states[name]):
                    states[name] = recorded[name]
        stale = source_states.keys() - states
        self.renew(stale, states)
        for name in stale:
            states[name] = self._state(name, source_states[name])
        write_atomically(record, dumps(states))

    def renew(self, stale: Collection[str], intact: Collection[str]) -> dict[str, list[Path]]:
        """Copy the stale packages. Returns the links and scripts of each that name `root`."""
        keep_only(self._target, intact)
        try:
            copy_entries(self._source, self._target, stale)
        except OSError as error:
            message = f"{self._place} cannot be copied: {error}"
            hint = hint_for(str(error))
            raise Refusal(Diagnostic("lend-failed", message, hint)) from error
        return {name: self._adapt(name) for name in stale}

    def _source_state(self, name: str) -> str:
        withheld = sorted(below(name, self._withheld))
        return digest(str(self._root), stamp(self._source / name), withheld)

    def _state(self, name: str, source_state: str) -> str:
        return digest(source_state, stamp(self._target / name))

    def _adapt(self, name: str) -> list[Path]:
        """Make a fresh copy of a package fit to lend: nothing withheld, no way to the checkout."""
        for withheld in below(name, self._withheld):
            remove(self._target / withheld)
        copy = self._target / name
        suspects = [copy]
        if _is_real_folder(copy):
            suspects = [Path(one) for one in walk(copy) if one.is_symlink() or "/.bin/" in one.path]
        return [path for path in suspects if self._relocate(path)]

    def _relocate(self, path: Path) -> bool:
        """Returns whether it now names the tree's root."""
        if path.is_symlink():
            return self._relocate_link(path)
        return path.parent.name == ".bin" and self._relocate_shim(path)

    def _relocate_link(self, link: Path) -> bool:
        """A relative link that stays within the checkout already leads into the snapshot."""
        written = os.readlink(link)
        name = link.relative_to(self._target)
        meant = Path(os.path.normpath(self._place / name.parent / written))
        if not os.path.isabs(written) and meant.is_relative_to(self._checkout):
            return False
        target = self._in_snapshot((self._source / name).resolve())
        link.unlink()
        link.symlink_to(target)
        return target.is_relative_to(self._root)

    def _relocate_shim(self, shim: Path) -> bool:
        """pnpm's scripts in `.bin` hold absolute paths, and may climb out to a global store."""
        text = shim.read_bytes()
        if not text.startswith(b"#!/bin/sh"):
            return False
        outside = self._checkout.parent
        way_out = os.path.relpath(outside, self._source / shim.parent.relative_to(self._target))
        text = text.replace(os.fsencode(f'"$basedir/{way_out}/'), os.fsencode(f'"{outside}/'))
        for old in (self._source, self._checkout):
            new = self._in_snapshot(old)
            text = text.replace(os.fsencode(f"{old}/"), os.fsencode(f"{new}/"))
        shim.write_bytes(text)
        return os.fsencode(f"{self._root}/") in text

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


def below(folder: str, paths: Iterable[str]) -> list[str]:
    """Those of the paths that lie in the folder."""
    prefix = f"{folder}/"
    return [path for path in paths if path.startswith(prefix)]


def inside(folder: str, paths: Iterable[str]) -> set[str]:
    """The same, as paths from that folder."""
    return {path.removeprefix(f"{folder}/") for path in below(folder, paths)}


def _is_real_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
