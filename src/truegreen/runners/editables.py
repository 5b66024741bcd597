"""What the import hooks of editable installs mean for the import graph.

A mapping leads from a module's name to its path, or to None if its hook does not say.
"""

import posixpath
from collections.abc import Mapping

from truegreen.runners.places import tree_path
from truegreen.runners.protocol import RunnerJob


def mapped_folders(editable: Mapping[str, str | None]) -> list[str]:
    """The folders that a search path needs in order to find the same modules."""
    return [posixpath.dirname(path) for path in editable.values() if path]


def why_not_followed(job: RunnerJob, editable: Mapping[str, str | None]) -> str | None:
    """Why no search path can stand in for the hooks. None if one can."""
    for name, path in editable.items():
        if not _can_follow(job, name, path):
            return f"the editable install of {name} finds modules in a way that cannot be followed"
    return None


def _can_follow(job: RunnerJob, module: str, path: str | None) -> bool:
    """Whether a search path does what an editable install's import hook does for this module."""
    if path is None:
        return False
    if not tree_path(job, path):
        return True
    return posixpath.basename(path).removesuffix(".py") == module
