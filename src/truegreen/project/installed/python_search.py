"""Finds the Python that a project's own commands would use, when it has no venv of its own."""

import binascii
import hashlib
import os
from pathlib import Path

from truegreen.project.installed.toolchain import which
from truegreen.project.managers import POETRY
from truegreen.state.folders import user_folder

# What a Python that is set up for testing usually has, as a package and as a program.
USUAL_TEST_TOOL = "pytest"


def outer_python(project: Path, path: list[Path]) -> Path | None:
    """An active virtual environment's, then Poetry's, then an active conda one's, then PATH's."""
    environments = (
        os.environ.get("VIRTUAL_ENV"),
        _poetry_environment(project),
        os.environ.get("CONDA_PREFIX"),
    )
    for environment in filter(None, environments):
        if program := which("python", [Path(environment, "bin")]):
            return program
    # The one beside that tool is likelier to have the project's packages.
    if test_program := which(USUAL_TEST_TOOL, path):
        return which("python3", [test_program.parent, *path])
    return which("python3", path)


def _poetry_environment(project: Path) -> str | None:
    """The newest that Poetry has made for the project. Asking Poetry would take a second."""
    if not any((project / name).exists() for name in POETRY.lockfiles):
        return None
    cache = os.environ.get("POETRY_CACHE_DIR") or user_folder("cache") / "pypoetry"
    folder = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    if not os.path.isdir(folder):
        return None
    environments = [str(path) for path in folder.glob(f"*-{_poetry_tag(project)}-py*")]
    return max(environments, key=os.path.getmtime, default=None)


def _poetry_tag(project: Path) -> str:
    """Poetry names an environment after a hash of the project's path, in URL-safe Base64."""
    hashed = hashlib.sha256(os.fsencode(project)).digest()
    encoded = binascii.b2a_base64(hashed).decode()
    return encoded[:8].replace("+", "-").replace("/", "_")
