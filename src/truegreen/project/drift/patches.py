"""Compares a changed patch with the package that it is for.

It knows the patches of patch-package, pnpm, Yarn and Bun.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from truegreen.model.paths import ancestors, basename, parent
from truegreen.model.words import in_folder
from truegreen.project.drift.finding import Drift, dependency_drift
from truegreen.project.installed.node_packages import installed_version

# Such as `@scope__name@1.0.0.patch`, or Yarn's `name-npm-1.0.0-0123456789.patch`.
_PATCH_NAME = re.compile(
    r"(@?[^@]+?)(?:@(\d+\.\d+\.\d+)|@.*|-npm-(\d+\.\d+\.\d+)-\w+|-npm-.*)?\.patch"
)
# pnpm shows the dependencies of dependencies only in the second.
_MODULES = ("node_modules", "node_modules/.pnpm/node_modules")
_HEADING = re.compile(r"^(?=diff --git |--- a/|@@ )", re.MULTILINE)


class _Hunk(NamedTuple):
    file: str
    patched: str
    original: str


def patch_drift(root: Path, path: str, before: str, now: str) -> list[Drift]:
    """What the patch now says must be in the installed files, and what it has dropped must not."""
    wanted = _hunks(now)
    for hunk in sorted(wanted | _hunks(before)):
        installed = _installed_file(root, path, hunk.file)
        if installed is None:
            continue
        content = "\n".join(installed.read_text(errors="replace").splitlines())
        if not _agrees(content, hunk, wanted):
            message = f"the installed {hunk.file} is not patched as this says"
            project = re.split(r"/?node_modules/", os.path.relpath(installed, root))[0]
            hint = f"Install the package again {in_folder(project)}."
            return [dependency_drift(path, message, hint)]
    return []


def _agrees(content: str, hunk: _Hunk, wanted: set[_Hunk]) -> bool:
    if hunk in wanted:
        return hunk.patched in content
    for other in wanted:
        if other.file == hunk.file and other.original == hunk.original:
            return True  # The hunk that replaces it is judged by itself.
    return hunk.patched not in content or hunk.original in content


def _hunks(patch: str) -> set[_Hunk]:
    hunks = set()
    file = ""
    for part in _HEADING.split(patch):
        lines = part.splitlines()
        if part.startswith("@@ "):
            hunks.add(_Hunk(file, _one_side(lines[1:], "+"), _one_side(lines[1:], "-")))
        else:
            file = _file_named_in(lines)
    return hunks


def _one_side(lines: list[str], sign: str) -> str:
    """A hunk's text after the change, for `+`, or before it, for `-`."""
    kept = [line[1:] for line in lines if line[:1] in (sign, " ", "")]
    return "\n".join(kept).strip()


def _file_named_in(heading: list[str]) -> str:
    for line in heading:
        if line.startswith("+++ b/"):
            return line.removeprefix("+++ b/")
    return ""


def _installed_file(root: Path, patch: str, file: str) -> Path | None:
    """patch-package names a file from the project's folder, and the others from the package's."""
    folders = [root / folder for folder in ancestors(parent(patch))]
    name = _PATCH_NAME.fullmatch(basename(patch))
    if name and not file.startswith("node_modules/"):
        package = re.sub(r"__|%2F", "/", name[1])
        folders = _package_folders(folders, package, version=name[2] or name[3])
    for folder in folders:
        if (folder / file).is_file():
            return folder / file
    return None


def _package_folders(projects: list[Path], package: str, version: str | None) -> list[Path]:
    folders = []
    for project in projects:
        for modules in _MODULES:
            folder = project / modules / package
            if version is None or version == installed_version(folder):
                folders.append(folder)
    return folders
