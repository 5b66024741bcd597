"""Lends dependencies as copies, where they cannot be overlaid.

A link to the user's `node_modules` would lead, through workspace links, to the working tree's code.
"""

import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.installed_files import STORES
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.codec import digest, dumps, loads
from truegreen.state.files import copy_into, place_for, remove, stamp, walk, write_atomically

_COPY = ["cp", "-cpR"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_BATCH = 500


def lend_copies(setting: SandboxSpec, folders: Iterable[str], root: Path) -> None:
    """Put the lent files, and a copy of each of `folders`, into the slot. Children see it at `root`."""
    for file in setting.toolset.dependencies.files:
        copy_into(setting.repository.root, file, setting.slot.files)
    mirror(setting, setting.repository.root, folders, root)


def mirror(setting: SandboxSpec, checkout: Path, folders: Iterable[str], root: Path) -> None:
    slot = setting.slot
    for folder in folders:
        caches = [path for path in setting.caches if path.startswith(f"{folder}/")]
        for path in caches:
            slot.park(path, "aside")
        slot.unpark(folder, "lent")
        target = place_for(slot.files, folder)
        withheld = {
            path.removeprefix(f"{folder}/")
            for path in setting.withheld
            if path.startswith(f"{folder}/")
        }
        _Mirror(checkout, folder, target, root, withheld).update(
            slot.folder / "lent" / f"{digest(folder)}.json"
        )
        for path in caches:
            slot.unpark(path, "aside")


def take_back_copies(setting: SandboxSpec, folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):  # One may lie in another.
        setting.slot.park(folder, "lent")


class _Mirror:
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
        try:
            before = loads(record.read_bytes(), dict[str, str])
        except (OSError, ValueError):
            before = {}
        if self._target.is_symlink() or not self._target.is_dir():
            remove(self._target)
            self._target.mkdir()
        sources = {
            name: self._source_state(name)
            for name in self._parts(self._source)
            if name not in self._withheld
        }
        now = {name: self._state(name, source) for name, source in sources.items()}
        stale = [name for name in sources if before.get(name) != now[name]]
        for name in {*os.listdir(self._target), *self._parts(self._target)}.difference(
            sources
        ).union(stale):
            if not any(part.startswith(f"{name}/") for part in sources):
                remove(place_for(self._target, name))
        self._copy(stale)
        now |= {name: self._state(name, sources[name]) for name in stale}
        write_atomically(record, dumps(now))

    def _parts(self, folder: Path) -> list[str]:
        """The entries that are copied one by one. pnpm and Deno keep every package under one of them."""
        parts: list[str] = []
        for name in os.listdir(folder):
            if name in STORES and not (folder / name).is_symlink() and (folder / name).is_dir():
                parts += (f"{name}/{inner}" for inner in os.listdir(folder / name))
            else:
                parts.append(name)
        return parts

    def _source_state(self, name: str) -> str:
        return digest(str(self._root), stamp(self._source / name), self._withheld_in(name))

    def _withheld_in(self, name: str) -> list[str]:
        return sorted(path for path in self._withheld if path.startswith(f"{name}/"))

    def _state(self, name: str, source: str) -> str:
        return digest(source, stamp(self._target / name))

    def _copy(self, names: list[str]) -> None:
        for folder in sorted({os.path.dirname(name) for name in names}):
            (self._target / folder).mkdir(exist_ok=True)
            group = [str(self._source / name) for name in names if os.path.dirname(name) == folder]
            for start in range(0, len(group), _BATCH):
                argv = [*_COPY, *group[start : start + _BATCH], str(self._target / folder)]
                if (result := subprocess.run(argv, capture_output=True)).returncode:
                    message = f"{self._place} cannot be copied: {result.stderr.decode(errors='replace').strip()}"
                    raise Refusal(
                        Diagnostic("lend-failed", message, "`truegreen gc` frees disk space.")
                    )
        for name in names:
            for withheld in self._withheld_in(name):
                remove(self._target / withheld)
            copy = self._target / name
            plain = copy.is_symlink() or not copy.is_dir()
            for path in (
                [str(copy)]
                if plain
                else [e.path for e in walk(copy) if e.is_symlink() or "/.bin/" in e.path]
            ):
                self._relocate(Path(path))

    def _relocate(self, path: Path) -> None:
        """Make a link or one of pnpm's shims lead into the snapshot, and no longer into the checkout."""
        if path.is_symlink():
            written = os.readlink(path)
            original = os.path.normpath(
                self._place / path.parent.relative_to(self._target) / written
            )
            if not os.path.isabs(written) and Path(original).is_relative_to(self._checkout):
                return
            real = (self._source / path.relative_to(self._target)).resolve()
            path.unlink()
            path.symlink_to(self._moved(real))
        elif path.parent.name == ".bin" and (text := path.read_bytes()).startswith(b"#!/bin/sh"):
            for old in (self._source, self._checkout):
                text = text.replace(os.fsencode(f"{old}/"), os.fsencode(f"{self._moved(old)}/"))
            path.write_bytes(text)

    def _moved(self, path: Path) -> Path:
        if path.is_relative_to(self._source):
            path = self._place / path.relative_to(self._source)
        return (
            self._root / path.relative_to(self._checkout)
            if path.is_relative_to(self._checkout)
            else path
        )
