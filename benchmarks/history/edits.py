"""What an edit to one function runs, in a clone that uses pytest: `python -m benchmarks.history.edits CLONE`.

It checks the clone's HEAD once, and then plans an edit to each function in turn. It runs none of those plans, so it
shows their first rounds. An edit that changes what a case leaves behind needs a second.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.history.checks import check_with_ledger, variables_for
from benchmarks.history.copies import CannotReplay, Clone, Copy
from benchmarks.history.runners import Runner, Unit

_PROJECT = Path(__file__).parents[2]


def share_of(plan: dict[str, list[str]], seconds: dict[Unit, float]) -> float:
    """`plan` has each file that runs, with the cases that it leaves out."""
    running = [unit for unit in seconds if unit.file in plan and unit.case not in plan[unit.file]]
    return sum(seconds[unit] for unit in running) / sum(seconds.values())


def measure(options: argparse.Namespace, scratch: Path) -> dict[str, float]:
    clone = Clone(options.clone.resolve(), None)
    copy = Copy(clone, scratch, options.config and options.config.read_text())
    copy.start_at(clone.last_commits(1)[0])
    seconds = _least_seconds(copy)
    if check_with_ledger(copy).verdict != "pass":
        raise CannotReplay("The clone's HEAD does not pass.")
    planner = (sys.executable, "-P", "-m", "benchmarks.history.edit_plans", str(options.most), *options.source)
    variables = variables_for(copy, str(copy.scratch / "home")) | {"PYTHONPATH": str(_PROJECT)}
    done = copy.run(*planner, sandboxes=True, **variables)
    if done.status:
        raise CannotReplay(f"The edits could not be planned:\n{done.last_words}")
    plans = json.loads(done.out)
    if not plans:
        raise CannotReplay(f"There is no function in {', '.join(options.source)}.")
    return {function: share_of(plan, seconds) for function, plan in plans.items()}


def _least_seconds(copy: Copy) -> dict[Unit, float]:
    """Each case's time in the quicker of two bare runs, of which the first may have to compile."""
    seconds: dict[Unit, float] = {}
    for _ in range(2):
        run = Runner("pytest", ".", ()).run_all(copy)
        if run.report is None:
            raise CannotReplay(f"pytest does not run:\n{run.process.last_words}")
        for unit, taken in run.report.times:
            seconds[unit] = min(taken, seconds.get(unit, taken))
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history.edits", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("source", nargs="+", help="the folders of the clone whose functions are edited")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a truegreen.toml to put into the commit")
    parser.add_argument("--most", type=int, default=200, metavar="N", help="a seeded sample's size (default: 200)")
    parser.add_argument("--each", action="store_true", help="print each function's share too")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="edits-") as scratch:
            shares = measure(options, Path(scratch))
    except CannotReplay as error:
        print(error, file=sys.stderr)
        return 2
    if options.each:
        for function in sorted(shares, key=shares.get):
            print(f"{shares[function]:6.1%}  {function}")
    median = statistics.median(shares.values())
    mean = statistics.mean(shares.values())
    print(f"Edits to {len(shares)} functions. Share of test time: median {median:.1%}, mean {mean:.1%}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
