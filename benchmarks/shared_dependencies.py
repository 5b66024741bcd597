"""Measures what ten gates cost without overlays: the disk that they take, and a warm check beside one with overlays.

`python -m benchmarks.shared_dependencies [MEGABYTES [ROUNDS]]` generates a `node_modules` with as many files and
folders for its size as real ones have. Each gate only starts Node and loads one package, so most of the time is
truegreen's own. It exits 1 if a target is missed.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed
from tests.support.project import Project
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.engines import try_preferred_engine
from truegreen.state.machine import usable_cores

_GATES = 10
_WITH_OVERLAYS = "bubblewrap"
_WITHOUT_OVERLAYS = ("landlock", "none")
_MOST_DISK = 1.2
_MOST_TIME = 2.0
# A package has 50 files in 7 folders, and takes about 0.7 MB of disk.
_PACKAGES_IN_A_MEGABYTE = 1.43
_FOLDERS = ("dist", "dist/cjs", "dist/esm", "dist/types", "lib", "lib/rules")
_FILE_SIZES = (300, 900, 2_000, 3_500, 6_000, 11_000, 20_000, 50_000)


def install(modules: Path, megabytes: int) -> None:
    for number in range(round(megabytes * _PACKAGES_IN_A_MEGABYTE)):
        package = modules / f"package-{number}"
        for folder in _FOLDERS:
            (package / folder).mkdir(parents=True)
            for size in _FILE_SIZES:
                (package / folder / f"{size}.js").write_bytes(b"/" * size)
        (package / "package.json").write_text(f'{{"name": "package-{number}", "version": "1.0.0"}}')
        (package / "index.js").write_text('require("./lib/300.js");')
    (modules / ".package-lock.json").write_text("{}")


def megabytes_on_disk(folder: Path) -> float:
    """du counts a file once, however many names it has."""
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) * 1024 / 1e6


def main(megabytes: int = 500, rounds: int = 7) -> int:
    engine = try_preferred_engine()
    if isinstance(engine, Diagnostic) or not engine.has_overlays:
        sys.exit("The comparison needs a bubblewrap that has overlays: 0.11 or later.")
    compile_truegreen()
    with tempfile.TemporaryDirectory() as base:
        project = Project(base)
        gates = [f'gates.g{n}.run = ["node", "-e", "require(\'package-{n}\')"]\n' for n in range(_GATES)]
        project.configure("".join(gates)).commit({".gitignore": "node_modules", "package.json": "{}"})
        install(project.root / "node_modules", megabytes)
        installed = megabytes_on_disk(project.root / "node_modules")
        checks = {}
        for name in (_WITH_OVERLAYS, *_WITHOUT_OVERLAYS):
            env = project.env | {"TRUEGREEN_ENGINE": name, "TRUEGREEN_HOME": str(project.base / name)}
            checks[name] = partial(timed, [TRUEGREEN, "check", "--all"], project.root, env)
        first = {name: check() for name, check in checks.items()}
        warm = medians(checks, rounds)
        disk = {name: megabytes_on_disk(project.base / name) / installed for name in checks}

    print(f"{installed:.0f} MB of node_modules, {_GATES} gates, {usable_cores()} cores, median of {rounds} rounds")
    is_met = True
    for name in checks:
        slower = warm[name] / warm[_WITH_OVERLAYS]
        print(
            f"  {name:11} disk {disk[name]:.2f} times that, first check {first[name]:.2f} s,"
            f" warm check {warm[name]:.2f} s, which is {slower:.2f} times that with overlays"
        )
        is_met &= disk[name] < _MOST_DISK and slower <= _MOST_TIME
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
