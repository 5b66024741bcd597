"""Installs all that the tests need, and runs them. Arguments go to pytest."""

import subprocess
import sys

from bootstrap import ROOT, development_venv

if __name__ == "__main__":
    python = development_venv() / "python"
    subprocess.run([python, "-m", "scripts.toolchain"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    sys.exit(
        subprocess.run(
            [python, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *sys.argv[1:]], cwd=ROOT
        ).returncode
    )
