"""The commit hook, started in the virtual environment that pre-commit or prek made for truegreen alone.

They activate that environment, and a gate would take it for the project's.
"""

import os
import sys
from pathlib import Path

from truegreen.cli import main

if __name__ == "__main__":
    own = Path(sys.prefix).resolve()
    if Path(os.environ.get("VIRTUAL_ENV", "/")).resolve() == own:
        del os.environ["VIRTUAL_ENV"]
    entries = os.environ.get("PATH", os.defpath).split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(
        entry for entry in entries if Path(entry).resolve() != own / "bin"
    )
    sys.argv[1:] = ["hook", "run", "pre-commit"]
    main()
