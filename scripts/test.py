"""Installs all that the tests need, and runs them. Arguments go to pytest."""

import os
import subprocess
import sys

from bootstrap import ROOT, development_venv

if __name__ == "__main__":
    python = development_venv() / "python"
    subprocess.run([python, "-m", "scripts.toolchain"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    subprocess.run([python, "-m", "scripts.bytecode"], cwd=ROOT, check=True)
    # Many tests wait for a daemon or a timeout, so two more workers than cores keep those busy.
    workers = (os.cpu_count() or 1) + 2
    command = [python, "-m", "pytest", "-n", str(workers), "--dist", "worksteal", *sys.argv[1:]]
    sys.exit(subprocess.run(command, cwd=ROOT).returncode)
