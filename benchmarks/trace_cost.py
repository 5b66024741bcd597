"""Times what the trace saves on a commit to the README, and what it adds to each gate.

`python -m benchmarks.trace_cost CLONE`. The clone needs its dependencies installed, and is only read.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.history.copies import Clone, Copy
from benchmarks.replay.subjects import git
from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed

_HOOK = ("git", "hook", "run", "pre-commit")


def report_of(*arguments: str) -> dict:
    done = subprocess.run([TRUEGREEN, *arguments, "--format", "json"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"truegreen {arguments[0]} does not pass here:\n{done.stderr}{done.stdout[-2000:]}")
    return json.loads(done.stdout)


def commit_all() -> None:
    git(Path.cwd(), "add", "--all")
    git(Path.cwd(), "commit", "--no-verify", "--allow-empty", "-m", "Change")


def stage_readme_edit() -> None:
    commit_all()
    with Path("README.md").open("a") as readme:
        readme.write("\nOne more sentence.\n")
    git(Path.cwd(), "add", "README.md")


def time_hook() -> float:
    return timed(_HOOK, Path.cwd(), os.environ)


def time_readme_commit() -> float:
    stage_readme_edit()
    return time_hook()


def time_gate(name: str, trace: str) -> float:
    return timed([TRUEGREEN, "check", "--all", name], Path.cwd(), os.environ | {"TRUEGREEN_TRACE": trace})


def compared(one: float, other: float) -> str:
    return f"{one:.3f} s and {other:.3f} s, {one / other:.3f} times"


def measure_here(options: argparse.Namespace) -> None:
    """The current folder is a copy, which this changes."""
    git(Path.cwd(), "config", "core.hooksPath", ".git/hooks")
    if not Path("truegreen.toml").exists():
        timed([TRUEGREEN, "init"], Path.cwd(), os.environ)
    timed([TRUEGREEN, "hook", "install"], Path.cwd(), os.environ)
    commit_all()
    gates = [gate["name"] for gate in report_of("check")["gates"]]

    stage_readme_edit()
    running = [gate["name"] for gate in report_of("plan", "--staged")["gates"] if gate["action"] == "run"]
    print(f"Gates: {', '.join(gates)}. A README commit runs: {', '.join(running) or 'none'}.")
    if not running:
        found = medians({"readme": time_readme_commit, "unchanged": time_hook}, options.hook_rounds)
        print(f"The hook for it, beside that on a tree that has passed: {compared(*found.values())}")
    if not options.gate_rounds:
        return
    for name in gates:
        found = medians({trace: partial(time_gate, name, trace) for trace in ("on", "off")}, options.gate_rounds)
        print(f"{name} with the trace, beside it without: {compared(*found.values())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--config", type=Path, help="in place of the clone's own, or the one that `init` writes")
    parser.add_argument("--hook-rounds", type=int, default=21)
    parser.add_argument("--gate-rounds", type=int, default=5)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inside:
        measure_here(options)
        return
    compile_truegreen()
    clone = Clone(options.clone.resolve(), install=None)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Copy(clone, Path(scratch, "copy"), options.config and options.config.read_text())
        copy.start_at(clone.last_commits(1)[0])
        command = [sys.executable, "-P", "-m", "benchmarks.trace_cost", *sys.argv[1:], "--inside"]
        project = str(Path(__file__).parents[1])
        done = copy.run(*command, sandboxes=True, TRUEGREEN_HOME=f"{scratch}/copy/home", PYTHONPATH=project)
    print(done.out + done.err, end="")
    sys.exit(done.status)


if __name__ == "__main__":
    main()
