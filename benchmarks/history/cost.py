"""What a full recorded run of a clone's HEAD costs beside its bare runner: `python -m benchmarks.history.cost CLONE`.

The two take turns, each in its own copy, after a turn to warm up. Run it on a quiet machine.
"""

import argparse
import json
import shlex
import statistics
import sys
from pathlib import Path

from benchmarks.history.checks import check_everything
from benchmarks.history.copies import CannotReplay, Clone, Copy
from benchmarks.history.runners import Runner, installed_runner
from benchmarks.history.scratch import replay_folder


def measure(options: argparse.Namespace, scratch: Path) -> list[dict[str, float]]:
    """The seconds of each turn."""
    clone = Clone(options.clone.resolve(), None)
    runner = Runner(options.runner or installed_runner(clone.root), ".", tuple(shlex.split(options.args)))
    bare = Copy(clone, scratch / "bare")
    ours = Copy(clone, scratch / "ours", options.config and options.config.read_text())
    for copy in (bare, ours):
        copy.start_at(clone.last_commits(1)[0])
    turns = [{"bare": _bare_seconds(runner, bare), **_our_seconds(ours)} for _ in range(options.rounds + 1)]
    return turns[1:]


def _bare_seconds(runner: Runner, copy: Copy) -> float:
    process = runner.run_all(copy).process
    if process.status:
        raise CannotReplay(f"The bare runner does not pass:\n{process.last_words}")
    return process.seconds


def _our_seconds(copy: Copy) -> dict[str, float]:
    check = check_everything(copy)
    if check.verdict != "pass":
        raise CannotReplay(f"The check's verdict is {check.verdict}.")
    latest = max((copy.scratch / "home").glob("state/runs/*/*/timings.jsonl"))
    steps = [json.loads(line) for line in latest.read_text().splitlines()]
    children = [step["seconds"] for step in steps if step["step"] == "child"]
    # `--all` starts the runner a second time, to list the tests. That is no part of recording.
    listing = sum(step["seconds"] for step in steps if step["step"] == "plan")
    return {
        "whole check": check.seconds,
        "less the listing": check.seconds - listing,
        "the watched runner alone": max(children),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history.cost", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--config", type=Path, metavar="FILE", help="a truegreen.toml with only the test gate")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default: 3)")
    parser.add_argument("--runner", help="default: the one that is installed")
    parser.add_argument("--args", default="", help="more arguments for the bare runner")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    with replay_folder() as scratch:
        turns = measure(options, scratch)
    medians = {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}
    for name, seconds in medians.items():
        print(f"{name:26}{seconds:6.2f} s  {seconds / medians['bare']:.2f} times")
    return 0


if __name__ == "__main__":
    sys.exit(main())
