"""Installs truegreen and its development tools into `.venv`, using only the standard library."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def development_venv() -> Path:
    """Return the environment's `bin` folder. It is installed again whenever `pyproject.toml` changes."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("truegreen needs Python 3.11 or later.")
    folder = ROOT / ".venv"
    stamp, wanted = folder / "installed-from", f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing truegreen into {folder}", file=sys.stderr)
        if not (folder / "bin" / "pip").exists():
            venv.create(folder, symlinks=True, with_pip=True)
        install = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--editable", ".[dev]"]
        subprocess.run(install, cwd=ROOT, check=True)
        stamp.write_text(wanted)
    return folder / "bin"


if __name__ == "__main__":
    print(development_venv())
