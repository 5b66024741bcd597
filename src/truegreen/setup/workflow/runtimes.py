"""The steps that install Node and Python, and the versions of the programs on this machine.

The tree's own version file counts for more than this machine does.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.toolchain import user_path, which
from truegreen.project.manifests import NODE_VERSION_FILES, PYTHON_VERSION_FILES, nearest_file
from truegreen.setup.workflow.parts import Step, plain_text, uses
from truegreen.state import log

_SETUP_NODE = "actions/setup-node@v6"
_SETUP_PYTHON = "actions/setup-python@v6"
# corepack must not download or pin anything when it is only asked for a version.
_PASSIVE_COREPACK = {"COREPACK_ENABLE_NETWORK": "0", "COREPACK_ENABLE_AUTO_PIN": "0"}


def node_step(tree: Tree, folder: str, version: str) -> Step:
    """Installs the Node that the folder's version file names, or else `version`."""
    if file := nearest_file(tree, folder, NODE_VERSION_FILES):
        return uses(_SETUP_NODE, node_version_file=plain_text(file))
    return uses(_SETUP_NODE, node_version=version)


def interpreter_steps(tree: Tree, folder: str, python: Python, step_id: str) -> Iterator[Step]:
    """Installs the wanted Python, or the newest of its series if the runner has no such build."""
    if file := nearest_file(tree, folder, PYTHON_VERSION_FILES):
        wanted = uses(_SETUP_PYTHON, python_version_file=plain_text(file))
    else:
        wanted = uses(_SETUP_PYTHON, python_version=python.version)
    yield wanted | {"id": step_id, "continue-on-error": True}
    has_failed = f"steps.{step_id}.outcome == 'failure'"
    yield uses(_SETUP_PYTHON, has_failed, python_version=python.series, allow_prereleases=True)


def version_here(program: str, folder: Path) -> str | None:
    """The version of a program on PATH. Version managers choose by the folder that it runs in."""
    found = which(program, user_path())
    if found is None:
        return None
    argv = [str(found), "--version"]
    log.command(argv)
    try:
        answer = subprocess.check_output(
            argv,
            cwd=folder,
            env=os.environ | _PASSIVE_COREPACK,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=60,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    if number := re.search(rb"\d+\.\d+\.\d+", answer):
        return number[0].decode()
    return None
