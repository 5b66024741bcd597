"""Finds the distributions in a site-packages folder, and what there acts on every program."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

from truegreen.model.packages import (
    METADATA_FOLDERS,
    distribution_name,
    name_beside_site,
    site_entry_name,
)
from truegreen.project.installed.origins import ORIGIN_FILE, parse_origin
from truegreen.project.installed.stock import Package

# What only an extra asks for is not among them, since code must look for it before it can use it.
_REQUIREMENT = re.compile(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)", re.MULTILINE)
_ENTRY_POINT_GROUP = re.compile(r"^(?=\s*\[)", re.MULTILINE)
_SCRIPT_GROUPS = ("[console_scripts]", "[gui_scripts]")
# Python imports these before any probe can see it.
_IMPORTED_AT_START = ("sitecustomize", "usercustomize")


def site_packages(site: Path) -> Iterator[Package]:
    """All that is installed in one folder."""
    entries = sorted(name for name in os.listdir(site) if not _is_cache(name))
    unowned = set(entries)
    for entry in entries:
        if entry.endswith(METADATA_FOLDERS):
            files = _recorded_files(site / entry)
            unowned -= {path.partition("/")[0] for path in files}
            yield _distribution(site / entry, files)
            yield from _plugins(site / entry)
        elif entry.endswith(".pth"):
            yield _start_up_file(site / entry)
    # Nothing says which release these belong to. A distribution without a RECORD is among them.
    for entry in unowned:
        yield Package([site_entry_name(entry)], entry, is_for_all=True)


def _distribution(folder: Path, files: dict[str, str]) -> Package:
    own_name = site_entry_name(folder.name)
    names = {own_name}
    checksums = []
    for path, checksum in files.items():
        top = path.partition("/")[0]
        if top == "..":
            names.add(name_beside_site(path))
        elif not _is_cache(top):
            names.add(site_entry_name(top))
        # Scripts and metadata hold local paths.
        if checksum and top not in ("..", folder.name):
            checksums.append((path, checksum))
    required = _REQUIREMENT.findall(_text(folder / "METADATA"))
    return Package(
        names=names,
        identity=[folder.name, sorted(checksums)],
        # Each of its modules leads to the name under which a lockfile lists it.
        requires=[own_name, *map(distribution_name, required)],
        is_for_all=not names.isdisjoint(_IMPORTED_AT_START),
    )


def _plugins(folder: Path) -> Iterator[Package]:
    """Any library may search all distributions for entry points, and a project for its scripts."""
    entry_points = _text(folder / "entry_points.txt")
    groups = [group.strip() for group in _ENTRY_POINT_GROUP.split(entry_points)]
    if not _is_local(folder):
        groups = [group for group in groups if not group.startswith(_SCRIPT_GROUPS)]
    if text := "\n".join(filter(None, groups)):
        yield Package([f"{site_entry_name(folder.name)}/entry_points.txt"], text, is_for_all=True)


def _start_up_file(file: Path) -> Package:
    """Where an absolute path leads is in the gate's key."""
    lines = [line for line in _text(file).splitlines() if not line.startswith("/")]
    return Package(["*.pth"], lines, is_for_all=True)


def _is_local(folder: Path) -> bool:
    origin = parse_origin(_text(folder / ORIGIN_FILE))
    return origin is not None and origin.is_folder


def _is_cache(entry: str) -> bool:
    return entry == "__pycache__" or (entry.startswith(".") and entry != "..")


def _recorded_files(folder: Path) -> dict[str, str]:
    """The checksum of each file that a distribution installed, by its path from site-packages."""
    rows = csv.reader(_text(folder / "RECORD").splitlines())
    return {row[0]: row[1] for row in rows if len(row) > 1}


def _text(file: Path) -> str:
    if not file.is_file():
        return ""
    return file.read_text("utf-8", errors="surrogateescape")
