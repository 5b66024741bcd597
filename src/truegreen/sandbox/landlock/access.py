"""The files that a gate may open. Landlock can only allow, and a rule covers all below its path."""

import os
import site
import sys
from collections.abc import Iterator
from pathlib import Path

from truegreen.project.installed.toolchain import SYSTEM_FOLDERS, installations
from truegreen.sandbox.landlock.ruleset import CHANGE, LIST, OVERWRITE, READ
from truegreen.sandbox.process import SUPERVISOR
from truegreen.sandbox.protocol import SandboxSpec

# A path, and the rights to it.
Rule = tuple[Path, int]

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")
# Semaphores and shared memory have no other place.
_SHARED_MEMORY = Path("/dev/shm")


def gate_rules(spec: SandboxSpec) -> Iterator[Rule]:
    """The host's tools to read, and the gate's own folders to change."""
    checkout = spec.repository.root
    # Some tools open every folder above their own. Names are no secret anyway, given `stat`.
    yield Path("/"), LIST
    for folder, rights in _host_rules(spec):
        for path in all_but(checkout, folder.resolve()):
            yield path, rights
    for path in _installed(spec):
        if not checkout.is_relative_to(path.resolve()):
            yield path, READ
    yield spec.slot.folder, READ
    for path in (spec.slot.files.parent, spec.private_folder, spec.temp, *spec.writable):
        yield path, CHANGE


def all_but(checkout: Path, path: Path) -> Iterator[Path]:
    """The fewest paths that cover all at or below `path`, apart from the checkout."""
    if path.is_relative_to(checkout):
        return
    if not checkout.is_relative_to(path):
        yield path
    elif os.access(path, os.R_OK):
        for entry in path.iterdir():
            if not entry.is_symlink():  # What it leads to is allowed in its own right, or not.
                yield from all_but(checkout, entry)


def _host_rules(spec: SandboxSpec) -> Iterator[Rule]:
    readable = {
        *map(Path, (*SYSTEM_FOLDERS, "/snap", "/proc", "/etc/resolv.conf")),
        *spec.toolset.readable(),
        *spec.toolset.tool_caches.values(),
        *installations(Path(sys.executable)),
    }
    for path in readable:
        yield path, READ
    for name in _DEVICES:
        yield Path("/dev", name), READ | OVERWRITE
    yield _SHARED_MEMORY, CHANGE
    if os.getuid() != 0:
        # Chromium's own sandbox writes to its entry. Root could set the kernel's parameters there.
        yield Path("/proc"), OVERWRITE


def _installed(spec: SandboxSpec) -> Iterator[Path]:
    """What must be readable even if it lies in the checkout. None of it is the tree's code."""
    toolset = spec.toolset
    for python in (toolset.python, *toolset.dependencies.environments.values()):
        if python:
            yield from (Path(python.prefix), Path(python.base_prefix), *python.sites)
    yield from spec.repository.store.chained_objects()
    # The supervisor is bound by the rules too.
    yield from (SUPERVISOR, Path(sys.prefix), Path(sys.base_prefix))
    if site.ENABLE_USER_SITE:
        yield Path(site.getusersitepackages())
