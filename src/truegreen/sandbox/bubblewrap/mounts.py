"""The file system that a gate sees, as bubblewrap's options. A later mount covers an earlier."""

import os
from collections.abc import Iterable
from pathlib import Path

from truegreen.project.installed.toolchain import SYSTEM_FOLDERS, installations
from truegreen.sandbox.bubblewrap.network import ADDRESS, write_hosts_file, write_resolver_file
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.codec import digest
from truegreen.state.files import place_for

Options = list[str | Path]


def system_mounts() -> Options:
    """The system's folders, read-only. Binding `/` would leave the host's Unix sockets in reach."""
    mounts: Options = []
    for folder in SYSTEM_FOLDERS:
        if os.path.islink(folder):
            mounts += ["--symlink", os.readlink(folder), folder]
        elif os.path.isdir(folder):
            mounts += ["--ro-bind", folder, folder]
    return [*mounts, "--proc", "/proc", "--dev", "/dev"]


def gate_mounts(spec: SandboxSpec, python: Path, *, has_overlays: bool) -> Options:
    """All the mounts of one gate, whose supervisor runs on `python`."""
    mounts = system_mounts()
    mounts += ["--bind", spec.temp, "/tmp", "--dir", "/var/tmp"]
    for path in _readable(spec, python):
        mounts += ["--ro-bind-try", path, path]
    mounts += _name_lookup(spec)
    for path in spec.toolset.tool_caches.values():
        mounts += _protected(path, path, has_overlays)
    for path in (spec.home, *spec.writable):
        mounts += ["--bind", path, path]
    for spelling in spec.toolset.dependencies.other_spellings:
        mounts += ["--symlink", spec.repository.root, spelling]
    mounts += _tree(spec, has_overlays)
    return mounts


def _readable(spec: SandboxSpec, python: Path) -> list[Path]:
    """What the gate needs of the host, outside the system's folders and the checkout."""
    paths = [
        *spec.toolset.readable(),
        *installations(python),
        *spec.repository.store.chained_objects(),
    ]
    if spec.network == "host":
        paths.append(Path("/etc/resolv.conf").resolve())
    return _outermost(path for path in paths if not path.is_relative_to(spec.repository.root))


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """Those of `paths` that no other, and no system folder, already shows."""
    shown = [f"{folder}/" for folder in SYSTEM_FOLDERS]
    outermost = []
    for prefix in sorted({f"{path}/" for path in paths}):
        if not prefix.startswith(tuple(shown)):
            shown.append(prefix)
            outermost.append(Path(prefix))
    return outermost


def _name_lookup(spec: SandboxSpec) -> Options:
    mounts: Options = []
    if spec.network == "private":
        resolver = write_resolver_file(spec.private_folder)
        mounts += ["--ro-bind", resolver, Path("/etc/resolv.conf").resolve()]
    if spec.hostname:
        address = ADDRESS
        if spec.network == "host":
            address = "127.0.0.1"
        hosts = write_hosts_file(spec.private_folder, spec.hostname, address)
        mounts += ["--ro-bind", hosts, Path("/etc/hosts").resolve()]
    return mounts


def _tree(spec: SandboxSpec, has_overlays: bool) -> Options:
    """The slot at the checkout's path, where workspace links and editable installs lead."""
    root = spec.repository.root
    dependencies = spec.toolset.dependencies
    # Without overlays, the slot already holds copies of these.
    overlaid: tuple[str, ...] = ()
    if has_overlays:
        overlaid = tuple(dependencies.folders)

    mounts: Options = ["--bind", spec.slot.files, root]
    for folder in (*overlaid, *dependencies.environments):
        place = root / folder
        mounts += _protected(place.resolve(), place, has_overlays)
        for path in spec.withheld:
            if path.startswith(f"{folder}/"):
                mounts += _hidden(spec, path)
    for cache in spec.caches:
        if any(cache.startswith(f"{folder}/") for folder in overlaid):
            kept = place_for(spec.slot.files, cache)
            kept.mkdir(exist_ok=True)
            mounts += ["--bind", kept, root / cache]
    return mounts


def _hidden(spec: SandboxSpec, path: str) -> Options:
    """Cover a withheld path with an empty folder or file."""
    place = spec.repository.root / path
    if place.is_symlink():
        return []  # What it leads to is either shown in its own right, or not at all.
    if place.is_dir():
        return ["--tmpfs", place]
    empty = spec.private_folder / f"empty-{digest(path)}"
    empty.touch()
    return ["--bind", empty, place]


def _protected(source: Path, target: Path, has_overlays: bool) -> Options:
    """Show a folder so that no write reaches it: under a throwaway overlay, or else read-only."""
    if has_overlays:
        return ["--overlay-src", source, "--tmp-overlay", target]
    return ["--ro-bind", source, target]
