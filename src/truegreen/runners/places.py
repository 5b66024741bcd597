"""Turns the paths that a runner names into paths of the tree."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence

from truegreen.config.globs import matching
from truegreen.model.texts import text_of
from truegreen.runners.protocol import Job, RunnerJob

_INSTALLED = frozenset({"node_modules", "site-packages", ".venv", ".git"})


def tree_path(job: Job, path: str) -> str | None:
    """Where a child's `path` is in the tree, with "" for the root.

    None if it lies outside the tree, or among installed dependencies.
    """
    relative = posixpath.relpath(job.root / job.gate.dir / path, job.root)
    if relative == ".":
        return ""
    parts = relative.split("/")
    if parts[0] == ".." or _INSTALLED.intersection(parts):
        return None
    return relative


def tree_paths(job: Job, paths: Iterable[str]) -> tuple[str, ...]:
    """Those of `paths` that lie in the tree, in order and once each, whether or not they exist."""
    found = dict.fromkeys(tree_path(job, path) for path in paths)
    return tuple(path for path in found if path is not None)


def tree_files(job: Job, paths: Iterable[str]) -> tuple[str, ...]:
    """Those of `paths` that are files of the tree."""
    return tuple(path for path in tree_paths(job, paths) if os.path.isfile(job.files / path))


def gate_folder(job: Job) -> str:
    """The folder of the tree in which children start."""
    return tree_path(job, ".") or ""


def listed_tests(job: RunnerJob, paths: Iterable[str]) -> tuple[str, ...]:
    """The test files that a runner found, narrowed by the gate's `tests`."""
    return _narrowed(job, tree_paths(job, paths))


def listed_in_order(job: RunnerJob, paths: Sequence[str]) -> tuple[str, ...]:
    """The same, in the order in which the runner found them."""
    wanted = set(listed_tests(job, paths))
    return tuple(path for path in tree_paths(job, paths) if path in wanted)


def defined_tests(job: RunnerJob, by_default: Iterable[str]) -> tuple[str, ...]:
    """The files that the gate's `tests` name, for a runner that runs any file that it is given.

    If those globs only exclude, it is what they leave of `by_default`, which is read only then.
    """
    if all(glob.startswith("!") for glob in job.gate.file_globs):
        return _narrowed(job, by_default)
    return _narrowed(job, walk(job, ""))


def walk(job: Job, folder: str) -> Iterator[str]:
    """Every file of the tree under `folder`, apart from installed dependencies."""
    top = f"{job.files}/"
    for parent, folders, files in os.walk(job.files / folder):
        folders[:] = [name for name in folders if name not in _INSTALLED]
        prefix = f"{parent}/".removeprefix(top)
        for name in files:
            yield prefix + name


def read_text(job: Job, path: str) -> str:
    """The text of a file of the tree, whatever its encoding."""
    return text_of((job.files / path).read_bytes())


def is_hidden(path: str) -> bool:
    """Whether some part of the path begins with a dot."""
    return "/." in f"/{path}"


def _narrowed(job: RunnerJob, paths: Iterable[str]) -> tuple[str, ...]:
    found = sorted(paths)
    if not job.gate.tests:
        return tuple(found)
    return tuple(matching(job.gate.tests, found))
