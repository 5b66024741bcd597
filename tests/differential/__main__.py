"""Compares `truegreen check` with the project's own command on a fresh clone, over random edits to random projects.

Exits with 1 after a false pass or an error. False blocks are counted and shown.
"""

import argparse
import compileall
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from random import Random

import truegreen
from tests.differential.history import Recipe
from tests.differential.report import describe, play, table
from tests.differential.runners import RUNNERS, RUNTIMES
from tests.support.project import COMMAND


def main():
    options = _parser().parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    compileall.compile_dir(Path(truegreen.__file__).parent, quiet=2)
    command = (options.truegreen.absolute(),) if options.truegreen else COMMAND
    mode = _search if options.replay is None else _replay
    totals = mode(options, command)
    return int(totals["false passes"] + totals["errors"] > 0)


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--edits", type=int, default=200, help="how many edits in all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="how many projects at once")
    parser.add_argument("--history", type=int, default=16, help="how many edits to each project")
    parser.add_argument("--runner", action="append", choices=RUNNERS, help="only this one; may be repeated")
    parser.add_argument("--runtime", action="append", choices=RUNTIMES, help="only this one; may be repeated")
    parser.add_argument("--replay", type=int, metavar="SEED", help="play one project again, and keep its folder")
    parser.add_argument("--truegreen", type=Path, metavar="PROGRAM", help="test this program, such as an older release")
    return parser


def _recipes(options):
    """Each project goes to the runner that is furthest behind its share, so that a stopped run has tried them all."""
    runtimes = defaultdict(list)
    for runner in options.runner or RUNNERS:
        for name in options.runtime or RUNTIMES:
            if RUNTIMES[name].language == RUNNERS[runner].language:
                runtimes[runner] += [name] * RUNTIMES[name].weight
    if not runtimes:
        sys.exit("None of these runners runs on any of these runtimes.")
    random, projects = Random(options.seed), Counter()
    for done in range(0, options.edits, options.history):
        runner = min(runtimes, key=lambda name: projects[name] / RUNNERS[name].weight)
        projects[runner] += 1
        edits = min(options.history, options.edits - done)
        yield Recipe(runner, random.choice(runtimes[runner]), random.randrange(10**9), edits)


def _search(options, command):
    totals, by_kind = defaultdict(Counter), defaultdict(Counter)
    stopped = threading.Event()

    def play_and_clean_up(recipe):
        with tempfile.TemporaryDirectory(prefix="differential-") as folder:
            return recipe, play(recipe, folder, command, goes_on=lambda step: not stopped.is_set())

    pool = ThreadPoolExecutor(options.jobs)
    try:
        for played in as_completed([pool.submit(play_and_clean_up, recipe) for recipe in _recipes(options)]):
            recipe, outcome = played.result()
            totals[recipe.runner].update(outcome.counts)
            for kind, counts in outcome.by_kind.items():
                by_kind[kind].update(counts)
            print(*outcome.findings, f"After {recipe}:\n{table('runner', totals)}\n", sep="\n\n")
    except KeyboardInterrupt:
        print(f"Stopped. Only whole projects count:\n{table('runner', totals)}")
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    print(table("kind of edit", dict(sorted(by_kind.items()))))
    return sum(totals.values(), Counter())


def _replay(options, command):
    if len(options.runner or ()) != 1 or len(options.runtime or ()) != 1:
        sys.exit("--replay takes one --runner and one --runtime, as in the command that a finding shows.")

    def show(step):
        print(describe(step))
        return True

    recipe = Recipe(options.runner[0], options.runtime[0], options.replay, options.edits)
    folder = tempfile.mkdtemp(prefix="differential-")
    outcome = play(recipe, folder, command, goes_on=show)
    print(*outcome.findings, table("runner", {recipe.runner: outcome.counts}), sep="\n\n")
    print(f"Kept in {folder}: project/, state/ (its TRUEGREEN_HOME), and the last fresh clone in bare/project/")
    return outcome.counts


if __name__ == "__main__":
    sys.exit(main())
