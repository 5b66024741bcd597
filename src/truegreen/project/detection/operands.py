"""Turns the paths and patterns of a command line into a gate's globs."""

import posixpath
import re
from collections.abc import Collection, Sequence

from truegreen.config.globs import literal, unmatched
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell


def operand_globs(
    layout: Layout, folder: str, operands: Sequence[str], in_folder: Sequence[str]
) -> tuple[str, ...] | None:
    """Globs from the root for a command's paths. `in_folder` is what a folder stands for.

    Raises `NeedsShell` for a path that no glob can stand for.
    """
    globs = []
    for operand in operands:
        glob = posixpath.normpath(posixpath.join(literal(folder), with_braces(operand)))
        if glob.startswith(("..", "/")):
            raise NeedsShell
        if names_folder(layout, folder, operand):
            globs += [f"{glob}/{ending}".removeprefix("./") for ending in in_folder]
        else:
            globs.append(glob)
    return tuple(globs) or None


def names_folder(layout: Layout, folder: str, operand: str) -> bool:
    """Whether a path, in a command that runs in `folder`, is a folder of the tree."""
    path = posixpath.normpath(posixpath.join(folder, operand))
    return path == "." or layout.is_folder(path)


def matching_globs(globs: Sequence[str], paths: Collection[str]) -> tuple[str, ...] | None:
    """The same globs in a form that a gate accepts, which is that each matches some file.

    None if they match none at all.
    """
    distinct = tuple(dict.fromkeys(globs))
    if not unmatched(distinct, paths):
        return distinct
    exclusions = [glob for glob in distinct if glob.startswith("!")]
    including = [glob for glob in distinct if not glob.startswith("!")]
    joined = ("{" + ",".join(including) + "}", *exclusions)
    if unmatched(joined, paths):
        return None
    return joined


def with_braces(pattern: str) -> str:
    """Rewrites the extended globs `@(a|b)`, `(a|b)` and `?(a|b)`.

    Raises `NeedsShell` for the other kinds, which have no equivalent.
    """
    if re.search(r"[+*!]\(", pattern):
        raise NeedsShell
    return re.sub(r"([@?]|(?=\([^()]*\|))\(([^()]*)\)", _as_braces, pattern)


def _as_braces(extended: re.Match[str]) -> str:
    choices = extended[2].split("|")
    if extended[1] == "?":
        choices.append("")
    if len(choices) == 1:
        return choices[0]
    return "{" + ",".join(choices) + "}"
