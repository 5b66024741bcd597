"""Installs the programs that the tests and benchmarks drive, at pinned versions.

`python -m scripts.toolchain` installs them and prints the entries to put before `PATH`.
Everything goes under `$TRUEGREEN_DEV`, or else `~/.cache/truegreen-dev`.
"""

import fcntl
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PROGRAMS = ["nodejs==24.16.0", "deno==2.8.0", "git-lfs==3.7.1"]
_LINUX_PROGRAMS = ["bubblewrap==0.11.1"]
_OLDEST_NODE = ["nodejs==20.20.2"]
# The newest release of each line that is in use. conda-forge lags behind these, so they come from npm.
NEWEST_NODES = {24: "24.24.0", 26: "26.15.1"}
_NEWEST_PYTHON = "3.15.1"
_NEWEST_GIT = "git==2.56.0"
_NPM_FOLDERS = {
    "vitest3": ["vitest@3.2.7"],
    "vitest4": ["vitest@4.1.12", "@vitest/coverage-v8@4.1.12"],
    "vitest5": ["vitest@5.1.2"],
    "vue": ["vitest@4.1.12", "vue@3.5.49", "@vitejs/plugin-vue@6.1.2", "@tailwindcss/postcss@4.3.5"],
    "jest27": ["jest@27.5.1"],
    "jest28": ["jest@28.1.3"],
    "jest29": ["jest@29.7.0"],
    "jest30": ["jest@30.5.2"],
    "ts-jest": ["jest@29.7.0", "ts-jest@29.4.16", "typescript@5.9.3"],
    "mocha10": ["mocha@10.0.0"],
    "mocha12": ["mocha@12.0.3"],
    "playwright": ["@playwright/test@1.66.1"],
    "tools": ["pnpm@10.34.11", "oxlint@1.100.0"],
}
_PYTEST = ["pytest==9.2.0", "pytest-xdist==3.9.0", "pytest-cov==7.1.0", "pytest-rerunfailures==16.7"]
_DJANGO = ["django==6.1.4", "pytest==9.2.0", "pytest-django==4.14.0"]
_OLDEST_PYTEST = ["pytest==7.0.1"]
_OLDEST_PYTHON, _NEW_PYTHON = "python==3.9.23", "python==3.13.5"


@dataclass(frozen=True)
class Toolchain:
    # Folders to put before `PATH`: node, npm, deno, git-lfs, bwrap, pnpm and oxlint.
    path: list[Path]
    pytest_venv: Path
    # The oldest pytest on the oldest Python that are supported, with no plugins.
    oldest_python_venv: Path
    # pytest and its plugins on a Python that has `sys.monitoring`.
    new_python_venv: Path
    # The folder that holds the oldest `node` that is supported.
    oldest_node: Path
    _npm_folders: dict[str, Path]

    def node_modules(self, name: str) -> Path:
        """The shared install of a runner, by its name in `_NPM_FOLDERS`."""
        return self._npm_folders[name] / "node_modules"


@cache
def toolchain() -> Toolchain:
    """Install whatever is missing. A tool that cannot be installed raises."""
    npm = {name: npm_folder(name, packages) for name, packages in _NPM_FOLDERS.items()}
    return Toolchain(
        path=[_programs() / "bin", npm["tools"] / "node_modules" / ".bin"],
        pytest_venv=python_venv("pytest", _PYTEST),
        oldest_python_venv=_conda_venv("oldest-python", _OLDEST_PYTHON, _OLDEST_PYTEST),
        new_python_venv=_new_python_venv("python-3.13", _PYTEST),
        oldest_node=_conda_prefix("oldest-node", _OLDEST_NODE) / "bin",
        _npm_folders=npm,
    )


def workflow_linters() -> Path:
    """The folder of actionlint, and of the shellcheck that it hands each script to."""
    return _conda_prefix("workflow-linters", ["actionlint==1.7.12", "shellcheck==0.11.0"]) / "bin"


def checkers() -> Path:
    """A `node_modules` with linters and type checkers."""
    packages = ["eslint@10.17.0", "typescript-eslint@8.79.0", "prettier@3.10.3", "typescript@6.0.3"]
    return npm_folder("checkers", [*packages, "vue@3.5.49", "vue-tsc@3.4.5"]) / "node_modules"


def native_typescript() -> Path:
    """A `node_modules` with the compiler that is written in Go."""
    return npm_folder("native-typescript", ["typescript@7.1.2"]) / "node_modules"


def seaweedfs() -> Path:
    """The program of an object store that speaks S3."""
    return _conda_prefix("seaweedfs", ["seaweedfs==4.18"]) / "bin" / "weed"


def databases() -> Path:
    """The folder of PostgreSQL's and Redis's programs."""
    return _conda_prefix("databases", ["postgresql==18.6", "redis-server==8.8.0"]) / "bin"


def hook_managers() -> Path:
    """The folder of pre-commit, prek and lefthook."""
    return python_venv("hook-peers", ["pre-commit==4.7.0", "prek==0.6.2", "lefthook==2.2.2"]) / "bin"


def husky() -> Path:
    """The folder of its program."""
    return npm_folder("husky", ["husky@9.1.7"]) / "node_modules" / ".bin"


def greenlet_venv() -> Path:
    return python_venv("greenlet", ["pytest==9.2.0", "greenlet==3.5.6"])


def django_venv() -> Path:
    """Django on a Python that has `sys.monitoring`."""
    return _new_python_venv("django", _DJANGO)


def pyfakefs_venv() -> Path:
    """Its plugin nearly doubles the time that pytest takes to start, so no other environment has it."""
    return _new_python_venv("pyfakefs", ["pytest==9.2.0", "pyfakefs==6.3.2"])


def python_312_venv() -> Path:
    """pytest and its plugins on the first Python that has `sys.monitoring`, which reports more than later ones."""
    python = python_release("3.12.15")
    return build_once("venv/python-3.12", [str(python), *_PYTEST], lambda folder: make_venv(folder, _PYTEST, python))


def newest_node(line: int) -> Path:
    """The folder that holds the newest `node` of a line in `NEWEST_NODES`, to put before `PATH`."""
    processor = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
    package = f"node-linux-{processor}"
    folder = npm_folder(f"node-{line}", [f"{package}@{NEWEST_NODES[line]}"])
    return folder / "node_modules" / package / "bin"


def newest_python_venv() -> Path:
    """pytest and its plugins on the newest Python."""
    python = python_release(_NEWEST_PYTHON)
    return build_once("venv/newest-python", [str(python), *_PYTEST], lambda folder: make_venv(folder, _PYTEST, python))


def newest_git() -> Path:
    """The folder that holds the newest `git`, to put before `PATH`."""
    return _conda_prefix("newest-git", [_NEWEST_GIT]) / "bin"


def python_release(version: str) -> Path:
    """That release's `python`."""
    return _conda_prefix(f"python-{version}", [f"python=={version}"]) / "bin" / "python"


def npm_folder(name: str, packages: Sequence[str]) -> Path:
    """A folder whose `node_modules` holds `packages`. No install script is run."""

    def build(folder: Path) -> None:
        (folder / "package.json").write_text('{"private": true}\n')
        npm("install", "--save-exact", *packages, cwd=folder)

    return build_once(f"npm/{name}", list(packages), build)


def python_venv(name: str, packages: Sequence[str]) -> Path:
    """A virtual environment that holds `packages`."""
    place = f"venv/{name}-{sys.version_info.major}.{sys.version_info.minor}"
    return build_once(place, [sys.version, *packages], lambda folder: make_venv(folder, packages))


def make_venv(folder: Path, pip_arguments: Sequence[str], python: str | Path = sys.executable) -> None:
    run(python, "-m", "venv", folder, cwd=folder.parent)
    run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", *pip_arguments, cwd=folder.parent)
    if (folder / "bin" / "pytest").exists():
        # pytest compiles its plugins in its own way, and in a gate it cannot keep the result.
        run(folder / "bin" / "pytest", "--markers", "-c", os.devnull, cwd=folder, PYTHONDONTWRITEBYTECODE="")


def npm(*arguments: str, cwd: Path) -> None:
    """Run the pinned npm on the pinned Node, with install scripts off."""
    path = f"{_programs() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    quiet = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    run("npm", *arguments, *quiet, cwd=cwd, PATH=path)


def run(*argv: str | Path, cwd: Path, **variables: str) -> None:
    """Run a step of a build, clear of git's variables, and show its output only if it fails."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(argv, cwd=cwd, env=env | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, argv))} failed in {cwd}:\n{done.stdout}{done.stderr}")


def build_once(name: str, recipe: object, build: Callable[[Path], None]) -> Path:
    """Return the folder `name`, having `build` fill it unless it was completed from the same recipe.

    Concurrent callers wait for one build. It happens in place, since installs record their own path.
    """
    home = Path(os.environ.get("TRUEGREEN_DEV") or Path.home() / ".cache" / "truegreen-dev").resolve()
    folder, stamp, wanted = home / name, home / f"{name}.recipe", json.dumps(recipe)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with stamp.open("a+") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        if stamp.read_text() != wanted or not folder.is_dir():
            print(f"Installing {name} into {home}", file=sys.stderr)
            held.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            held.write(wanted)
    return folder


def _programs() -> Path:
    return _conda_prefix("programs", _PROGRAMS + (_LINUX_PROGRAMS if sys.platform == "linux" else []))


def _conda_venv(name: str, python: str, packages: Sequence[str]) -> Path:
    program = _conda_prefix(name, [python]) / "bin" / "python"
    return build_once(f"venv/{name}", [python, *packages], lambda folder: make_venv(folder, packages, program))


def _new_python_venv(name: str, packages: Sequence[str]) -> Path:
    program = _conda_prefix("new-python", [_NEW_PYTHON]) / "bin" / "python"
    return build_once(f"venv/{name}", [_NEW_PYTHON, *packages], lambda folder: make_venv(folder, packages, program))


def _conda_prefix(name: str, specs: list[str]) -> Path:
    # In a child, so that no caller inherits the installer's threads.
    install = (sys.executable, __file__, "--conda-forge", *specs)
    return build_once(name, specs, lambda folder: run(*install, cwd=folder))


async def _install_here(specs: list[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, Path.cwd(), show_progress=False)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--conda-forge"]:
        import asyncio

        asyncio.run(_install_here(sys.argv[2:]))
        os._exit(0)  # The installer's threads can crash an interpreter that shuts down in the usual way.
    else:
        print(os.pathsep.join(map(str, toolchain().path)))
