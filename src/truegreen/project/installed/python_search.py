"""Finds the Python that a project's own commands would use, when it has no venv of its own."""

import hashlib
import os
from pathlib import Path

from truegreen.project.installed.toolchain import which
from truegreen.state.folders import user_folder


def outer_python(project: Path, path: list[Path]) -> Path | None:
    """An active virtual environment, then Poetry's, then an active conda one, then PATH's."""
    active, conda = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    for environment in (active, _poetry(project), conda):
        if environment and (program := which("python", [Path(environment, "bin")])):
            return program
    pytest = which("pytest", path)
    return (pytest and which("python3", [pytest.parent])) or which("python3", path)


def _poetry(project: Path) -> str | None:
    """Poetry names an environment after a hash of the project's path. Asking it would take a second."""
    if not (project / "poetry.lock").exists():
        return None
    import base64

    cache = os.environ.get("POETRY_CACHE_DIR") or user_folder("cache") / "pypoetry"
    folder = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    tag = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest()).decode()[:8]
    newest = max(folder.glob(f"*-{tag}-py*"), key=os.path.getmtime, default=None)
    return str(newest) if newest else None
