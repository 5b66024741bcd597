"""Compiles truegreen as an installer would, and its probes for each Python that the tests run them in."""

import compileall
import subprocess
from pathlib import Path

from scripts.toolchain import toolchain

SOURCE = Path(__file__).resolve().parents[1] / "src" / "truegreen"


def compile_source() -> None:
    compileall.compile_dir(SOURCE, quiet=2)


def compile_probes() -> None:
    probes = list(SOURCE.glob("runners/**/python-path"))
    for venv in (toolchain().oldest_python_venv, toolchain().new_python_venv):
        subprocess.run([venv / "bin" / "python", "-m", "compileall", "-qq", *probes], check=False)


if __name__ == "__main__":
    compile_source()
    compile_probes()
