"""What a guard contract costs, beside the bare start-up of its runtime.

`python -m benchmarks.guards_speed [--rounds N]` runs each contract of `examples/guards` alone. The check's own
overhead is what a gate that does nothing takes. It exits 1 if a contract is over twice the start-up plus that.
"""

import argparse
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed
from scripts.toolchain import run, toolchain

EXAMPLE = Path(__file__).parent.parent / "examples" / "guards"
KINDS = ("band", "grounding", "refresh", "spend", "publication")
BARE = {"js": ("node", "-e", ""), "py": ("python3", "-c", "")}
# An `each` gate, so that it is planned and recorded file by file as contracts are.
IDLE_GATE = '\n[gates.idle]\neach = [".gitignore"]\nrun = ["true", "{file}"]\n'


def measure(folder: Path, rounds: int) -> bool:
    project = shutil.copytree(EXAMPLE, folder / "project")
    with (project / "truegreen.toml").open("a") as config:
        config.write(IDLE_GATE)
    run("git", "init", "--quiet", cwd=project)
    run("git", "add", "--all", cwd=project)
    path = os.pathsep.join(map(str, [*toolchain().path, Path(sys.executable).parent, os.defpath]))
    env = {"PATH": path, "HOME": str(folder), "TRUEGREEN_HOME": str(folder / "state")}
    names = [f"{language}-{kind}" for language in BARE for kind in KINDS]
    commands = {
        **BARE,
        "overhead": (TRUEGREEN, "check", "idle", "--all"),
        **{name: (TRUEGREEN, "guards", name) for name in names},
        "all": (TRUEGREEN, "guards"),
    }
    times = medians({name: partial(timed, argv, project, env) for name, argv in commands.items()}, rounds)
    print(f"the check's own overhead: {times['overhead'] * 1000:.0f} ms; all ten at once: {times['all'] * 1000:.0f} ms")
    print(f"{'contract':<16}{'took':>9}{'start-up':>10}{'budget':>9}{'ratio':>7}")
    ratios = []
    for name in names:
        bare = times[name.partition("-")[0]]
        budget = 2 * bare + times["overhead"]
        ratios.append(times[name] / budget)
        print(f"{name:<16}{times[name] * 1000:6.0f} ms{bare * 1000:7.0f} ms{budget * 1000:6.0f} ms{ratios[-1]:7.2f}")
    return max(ratios) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    compile_truegreen()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(Path(folder).resolve(), rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
