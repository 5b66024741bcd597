"""Replays a clone's last first-parent commits through truegreen, a peer and a full run of the test runner.

The clone needs its dependencies installed, in node_modules or .venv, and is only read. Exits with 1
if truegreen misses a failure, and with 2 if nothing could be compared.
"""

import argparse
import shlex
import sys
from itertools import pairwise
from pathlib import Path

from benchmarks.history.checks import Check, check_from_base, check_with_ledger
from benchmarks.history.copies import CannotReplay, Clone, Commit, Copy
from benchmarks.history.references import Reference, References
from benchmarks.history.runners import BUILT_IN, PROGRAMS, Runner, installed_runner
from benchmarks.history.scores import Score, least_times, missed_by_us, score
from benchmarks.history.scratch import replay_folder
from benchmarks.history.text import describe, summarize
from truegreen.state.machine import usable_cores


class Replay:
    """Takes the full run and the peer through the commits, and then truegreen."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self._options = options
        self._scratch = scratch
        self._clone = Clone(options.clone.resolve(), options.install)
        self._commits = self._clone.last_commits(options.commits + 1)
        if len(self._commits) < 2:
            raise CannotReplay("The clone has fewer than two commits.")
        name = options.runner or installed_runner(self._clone.root)
        self._runner = Runner(name, options.dir, tuple(shlex.split(options.args)))
        self._references = References(self._clone, self._runner, options.peer, scratch, options.keep)

    def collect(self) -> dict[Commit, Reference]:
        first = self._commits[0]
        references = {first: self._references.first(first)}
        for parent, commit in pairwise(self._commits):
            references[commit] = self._references.next(parent, commit, references[parent].failures)
            if not references[commit].is_kept:
                print(f"Ran all tests and the peer at {commit.id[:8]}", file=sys.stderr)
        return references

    def compare(self, references: dict[Commit, Reference]) -> list[Score]:
        config = None
        if self._options.config:
            config = self._options.config.read_text()
        ours = Copy(self._clone, self._scratch / "ours", config)
        first = self._commits[0]
        ours.start_at(first)
        self._warm_up(ours, first, references[first])
        weights = least_times(list(references.values()))
        scores = []
        for parent, commit in pairwise(self._commits):
            ours.stage(commit)
            check = self._check(ours, from_base=self._options.base)
            ours.commit()
            failed = self._to_be_found(commit, check, references[commit], references[parent])
            scores.append(score(commit, check, references[commit], weights, failed))
            print(describe(scores[-1]), flush=True)
        return scores

    def _check(self, ours: Copy, *, from_base: bool) -> Check:
        if from_base:
            return check_from_base(ours, plan_only=self._options.plan_only)
        return check_with_ledger(ours)

    def _warm_up(self, ours: Copy, commit: Commit, reference: Reference) -> None:
        """Check the first commit, untimed, and say where truegreen and the runner do not start out alike."""
        check = self._check(ours, from_base=self._options.plan_only)
        engines = sorted({gate["engine"] for gate in check.gates if gate["engine"]})
        print(f"Warmed up at {commit.id[:8]}: {self._runner.name}, {usable_cores()} cores, engine {', '.join(engines)}")
        print(f"  the first check: {check.verdict}")
        for diagnostic in check.diagnostics:
            print(f"  {diagnostic['id']}: {diagnostic['message']}")
        in_gates = {test["file"] for test in check.tests}
        in_full_run = reference.full.report.files
        if check.verdict == "pass" and not in_gates & in_full_run:
            raise CannotReplay("No test gate has any of the runner's files, so there is no share to give.")
        _name_some("failing already", reference.failures)
        _name_some("in no gate", in_full_run - in_gates)
        _name_some("not in the full run, so in no share", in_gates - in_full_run)

    def _to_be_found(self, commit: Commit, check: Check, reference: Reference, parent: Reference) -> frozenset[str]:
        """The failures that both sides must find. Before one counts against truegreen, it must fail once more."""
        failed = reference.failures
        if self._options.base:
            failed -= parent.failures  # `--base` vouches for the parent.
        if not missed_by_us(check, failed):
            return failed
        again = self._references.failing_now(commit, failed)
        _name_some(f"flaky at {commit.id[:8]}", failed - again)
        return again


def _name_some(label: str, files: set[str] | frozenset[str]) -> None:
    if files:
        print(f"  {label} ({len(files)}): {', '.join(sorted(files)[:5])}", flush=True)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=30, metavar="N", help="how many, up to HEAD (default: 30)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a truegreen.toml to put into every commit")
    parser.add_argument("--base", action="store_true", help="check with no ledger, and with the parent as --base")
    parser.add_argument("--plan-only", action="store_true", help="with --base, only plan, and run none of the tests")
    parser.add_argument("--install", metavar="COMMAND", help="a shell command for when the dependencies change")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the full runs and the peer's here, for reuse")
    parser.add_argument("--runner", choices=[*PROGRAMS, *BUILT_IN], help="default: the one that is installed")
    parser.add_argument("--dir", default=".", help="the folder of the clone in which the runner and the peer start")
    parser.add_argument("--args", default="", help="more arguments for the bare runner, as in --args='--project a'")
    parser.add_argument("--peer", metavar="COMMAND", help="a shell command; {tests} is the runner's own selection")
    options = parser.parse_args()
    if options.commits < 1:
        parser.error("--commits must be at least 1")
    if options.plan_only and not options.base:
        parser.error("--plan-only needs --base, since a plan leaves no ledger")
    if options.config and not options.config.is_file():
        parser.error(f"{options.config} is not a file")
    return options


def main() -> int:
    options = _parse_options()
    with replay_folder() as scratch:
        replay = Replay(options, scratch)
        scores = replay.compare(replay.collect())
    print(summarize(scores, plan_only=options.plan_only))
    if any(one.ours.missed for one in scores):
        return 1
    if all(one.unfit for one in scores):
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
