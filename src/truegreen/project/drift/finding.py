"""One disagreement between the tree and the machine."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic

_NAMED = 4


class Drift(Struct, frozen=True):
    diagnostic: Diagnostic
    # Tests would run other code than the tree names. What is merely absent makes them fail by itself.
    substitutes: bool


def against_lockfile(
    lockfile: str, wrong: list[str], missing: list[str], command: str
) -> list[Drift]:
    problems = (
        (wrong, "installed packages disagree with it"),
        (missing, "packages in it are not installed"),
    )
    return [
        Drift(
            Diagnostic(
                "dependency-drift", f"{text}: {_some(items)}", f"Run `{command}`.", lockfile
            ),
            items is wrong,
        )
        for items, text in problems
        if items
    ]


def least(found: list[list[Drift]]) -> list[Drift]:
    """With several lockfiles in one folder, the installation need only agree with one."""
    return min(
        found,
        key=lambda drifts: (any(drift.substitutes for drift in drifts), len(drifts)),
        default=[],
    )


def stale_copy(tree: Tree, name: str, copies: Mapping[str, Path], hint: str) -> list[Drift]:
    """`copies` gives, for paths in the tree, the installed files that were copied from them."""
    for path, content in tree.read_files(
        path for path in copies if path in tree.blobs and copies[path].is_file()
    ):
        if copies[path].read_bytes() != content:
            message = f"{name} is installed as a copy, which differs from this file and would be tested in its place"
            return [Drift(Diagnostic("stale-copy", message, hint, path), True)]
    return []


def _some(items: list[str]) -> str:
    more = f", and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return ", ".join(items[:_NAMED]) + more
