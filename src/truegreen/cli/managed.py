"""The commit hook, for the virtual environment that pre-commit or prek made for truegreen alone.

They activate that environment, and a gate would take it for the project's.
"""

import os
import sys
from pathlib import Path

from truegreen.cli import main


def _deactivate_own_environment() -> None:
    own = Path(sys.prefix).resolve()
    if Path(os.environ.get("VIRTUAL_ENV", "/")).resolve() == own:
        del os.environ["VIRTUAL_ENV"]
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    others = [entry for entry in entries if Path(entry).resolve() != own / "bin"]
    os.environ["PATH"] = os.pathsep.join(others)


if __name__ == "__main__":
    _deactivate_own_environment()
    sys.argv[1:] = ["hook", "run", "pre-commit"]
    main()
