"""Turns what code writes as a path into a path in the tree."""

import posixpath

from truegreen.model.paths import child, parent
from truegreen.syntax.facts import CWD, FILE, GAP


def join(folder: str, relative: str) -> str:
    """Normalise `folder/relative`. A path outside the tree starts with `..`, so is never found."""
    if GAP in relative:
        known, _, rest = relative.partition(GAP)
        # The gap may be empty, so what climbs out of it may climb that far from its start.
        if climbs := rest.split("/").count(".."):
            return join(folder, child(parent(known), "../" * climbs + GAP))
    path = posixpath.normpath(f"./{folder}/{relative}")
    if path == ".":
        return ""
    return path


def anchored(value: str, file: str, cwd: str) -> str | None:
    """The path that a value names, if it starts at its own file or at the working folder."""
    if value.startswith(FILE):
        return join("", file + value[1:])
    if value.startswith(CWD):
        return join(cwd, value[1:])
    return None


def is_relative(specifier: str) -> bool:
    """Whether a JavaScript specifier starts at its importer's folder."""
    return specifier.startswith(("./", "../")) or specifier in (".", "..")
