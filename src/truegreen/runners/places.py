"""Turns the paths that a runner names into paths of the tree."""

import os
import posixpath
from collections.abc import Iterable, Iterator

from truegreen.config.globs import matching
from truegreen.model.texts import text_of
from truegreen.runners.protocol import Job, RunnerJob

_INSTALLED = frozenset({"node_modules", "site-packages", ".venv", ".git"})


def tree_path(job: Job, path: str) -> str | None:
    """Where a child's `path` is in the tree, with "" for the root; None if outside it or installed."""
    relative = posixpath.relpath(job.root / job.gate.dir / path, job.root)
    parts = relative.split("/")
    if parts[0] == ".." or _INSTALLED.intersection(parts):
        return None
    return "" if relative == "." else relative


def tree_paths(job: Job, paths: Iterable[str]) -> tuple[str, ...]:
    """Those of `paths` that lie in the tree, in order and once each, whether or not they exist."""
    return tuple(
        dict.fromkeys(found for path in paths if (found := tree_path(job, path)) is not None)
    )


def tree_files(job: Job, paths: Iterable[str]) -> tuple[str, ...]:
    """Those of `paths` that are files of the tree."""
    return tuple(path for path in tree_paths(job, paths) if os.path.isfile(job.files / path))


def gate_folder(job: Job) -> str:
    return tree_path(job, ".") or ""


def listed_tests(job: RunnerJob, paths: Iterable[str]) -> tuple[str, ...]:
    """The test files that a runner found, narrowed by the gate's `tests`."""
    found = sorted(tree_paths(job, paths))
    return tuple(matching(job.gate.tests, found) if job.gate.tests else found)


def defined_tests(job: RunnerJob, by_default: Iterable[str]) -> tuple[str, ...]:
    """The files that the gate's `tests` name, or if these only exclude, what they leave of the default."""
    globs = job.gate.tests or ()
    found = sorted(by_default if all(glob.startswith("!") for glob in globs) else walk(job, ""))
    return tuple(matching(globs, found) if globs else found)


def walk(job: Job, folder: str) -> Iterator[str]:
    """Every file of the tree under `folder`, apart from installed dependencies."""
    for parent, folders, files in os.walk(job.files / folder):
        folders[:] = [name for name in folders if name not in _INSTALLED]
        prefix = f"{parent}/"[len(str(job.files)) + 1 :]
        yield from (prefix + name for name in files)


def read_text(job: Job, path: str) -> str:
    return text_of((job.files / path).read_bytes())


def is_hidden(path: str) -> bool:
    return "/." in f"/{path}"
