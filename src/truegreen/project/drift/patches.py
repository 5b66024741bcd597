"""A changed patch against the package that it is for: those of patch-package, pnpm, Yarn and Bun."""

import re
from pathlib import Path

from truegreen.model.paths import ancestors, basename, parent
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import Drift
from truegreen.project.drift.js import installed_version

# Such as `@scope__name@1.0.0.patch`, or Yarn's `name-npm-1.0.0-0123456789.patch`.
_PATCH_NAME = re.compile(
    r"(@?[^@]+?)(?:@(\d+\.\d+\.\d+)|@.*|-npm-(\d+\.\d+\.\d+)-\w+|-npm-.*)?\.patch"
)
# pnpm shows the dependencies of dependencies only in the second.
_MODULES = ("node_modules", "node_modules/.pnpm/node_modules")
_HEADING = re.compile(r"^(?=diff --git |--- a/|@@ )", re.MULTILINE)


def patch_drift(root: Path, path: str, before: str, now: str) -> list[Drift]:
    """What the patch now says must be in the installed files, and what it no longer says must not."""
    wanted = _hunks(now)
    for file, text, original in sorted(wanted | _hunks(before)):
        installed = _installed(root, path, file)
        if installed is None:
            continue
        content = "\n".join(installed.read_text(errors="replace").splitlines())
        if (file, text, original) in wanted:
            is_right = text in content
        else:
            is_replaced = any(file == other[0] and original == other[2] for other in wanted)
            is_right = is_replaced or text not in content or original in content
        if not is_right:
            message = f"the installed {file} is not patched as this says"
            return [
                Drift(
                    Diagnostic("dependency-drift", message, "Install the package again.", path),
                    True,
                )
            ]
    return []


def _hunks(patch: str) -> set[tuple[str, str, str]]:
    """Each one's file, its lines after the change, and its lines before."""
    hunks, file = set(), ""
    for part in _HEADING.split(patch):
        lines = part.splitlines()
        if part.startswith("@@ "):
            after = "\n".join(
                line[1:] for line in lines[1:] if line.startswith(("+", " ")) or not line
            )
            before = "\n".join(
                line[1:] for line in lines[1:] if line.startswith(("-", " ")) or not line
            )
            hunks.add((file, after.strip(), before.strip()))
        else:
            file = next(
                (line.removeprefix("+++ b/") for line in lines if line.startswith("+++ b/")), ""
            )
    return hunks


def _installed(root: Path, patch: str, file: str) -> Path | None:
    name = _PATCH_NAME.fullmatch(basename(patch))
    folders = [root / folder for folder in ancestors(parent(patch))]
    if name and not file.startswith("node_modules/"):
        package, version = re.sub(r"__|%2F", "/", name[1]), name[2] or name[3]
        folders = [folder / modules / package for folder in folders for modules in _MODULES]
        folders = [folder for folder in folders if version in (None, installed_version(folder))]
    return next((folder / file for folder in folders if (folder / file).is_file()), None)
