"""Replays a clone's last first-parent commits through truegreen, a peer and a full run of the test runner.

The clone needs its dependencies installed, in node_modules or .venv, and is only read. Nothing is
installed again when a commit changes them. Exits with 1 if truegreen misses a failure, and with 2
if nothing could be compared.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.history.checks import run_check
from benchmarks.history.copies import CannotReplay, Commit, Copy
from benchmarks.history.runners import PROGRAMS, Runner, installed_runner
from benchmarks.history.scores import Score, describe, failures, missed_by_us, score, summarize
from benchmarks.timing import compile_truegreen
from truegreen.state.machine import usable_cores


class Replay:
    """Three copies that go through the same commits, so that no side warms another's caches."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        clone = options.clone.resolve()
        config = None
        if options.config:
            config = options.config.read_text()
        name = options.runner or installed_runner(clone)
        self._runner = Runner(name, options.dir, tuple(shlex.split(options.args)))
        self._peer_command = options.peer
        self._from_base = options.base
        self._ours = Copy(clone, scratch / "ours", config)
        self._peer = Copy(clone, scratch / "peer", config)
        self._truth = Copy(clone, scratch / "truth", config)
        self._copies = (self._ours, self._peer, self._truth)
        self._failed_before: set[str] = set()

    def run(self, count: int) -> list[Score]:
        first, *commits = self._truth.last_commits(count + 1)
        if not commits:
            raise CannotReplay("The clone has only one commit.")
        self._warm_up(first)
        scores = []
        for commit in commits:
            scores.append(self._replay(commit))
            print(describe(scores[-1]), flush=True)
        return scores

    def _warm_up(self, commit: Commit) -> None:
        """Run every side in full, untimed, and say where truegreen and the runner do not start out alike."""
        for copy in self._copies:
            copy.start_at(commit)
        full = self._runner.run_all(self._truth)
        if full.report is None:
            raise CannotReplay(f"{self._runner.name} does not run at {commit.id[:8]}:\n{full.process.last_words}")
        self._failed_before = failures(full)
        self._runner.warm_peer(self._peer, self._peer_command)
        check = run_check(self._ours, from_base=False)
        engines = sorted({gate["engine"] for gate in check.gates if gate["engine"]})
        print(f"Warmed up at {commit.id[:8]}: {self._runner.name}, {usable_cores()} cores, engine {', '.join(engines)}")
        print(f"  the first check: {check.verdict}")
        for diagnostic in check.diagnostics:
            print(f"  {diagnostic['id']}: {diagnostic['message']}")
        ours = {test["file"] for test in check.tests}
        if check.verdict == "pass" and not ours & full.report.files:
            raise CannotReplay("No test gate has any of the runner's files, so there is no share to give.")
        _name_some("failing already", self._failed_before)
        _name_some("in no gate", full.report.files - ours)
        _name_some("not in the full run, so in no share", ours - full.report.files)

    def _replay(self, commit: Commit) -> Score:
        for copy in self._copies:
            copy.stage(commit)
        check = run_check(self._ours, from_base=self._from_base)
        peer = self._runner.run_selected(self._peer, self._peer_command)
        full = self._runner.run_all(self._truth)
        failed = failures(full)
        if self._from_base:
            failed -= self._failed_before  # `--base` vouches for the parent.
        self._failed_before = failures(full)
        if missed_by_us(check, failed):
            failed = self._failing_again(commit, failed)
        for copy in self._copies:
            copy.commit()
        return score(commit, check, peer, full, failed)

    def _failing_again(self, commit: Commit, failed: set[str]) -> set[str]:
        """A file that passes a second full run is flaky, not broken."""
        self._truth.stage(commit)
        again = failures(self._runner.run_all(self._truth))
        _name_some(f"flaky at {commit.id[:8]}", failed - again)
        self._failed_before -= failed - again
        return failed & again


def _name_some(label: str, files: set[str]) -> None:
    if files:
        print(f"  {label} ({len(files)}): {', '.join(sorted(files)[:5])}", flush=True)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=30, metavar="N", help="how many, up to HEAD (default: 30)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a truegreen.toml to put into every commit")
    parser.add_argument("--base", action="store_true", help="check with no ledger, and with the parent as --base")
    parser.add_argument("--runner", choices=PROGRAMS, help="default: the one that is installed")
    parser.add_argument("--dir", default=".", help="the folder of the clone in which the runner and the peer start")
    parser.add_argument("--args", default="", help="more arguments for the bare runner, as in --args='--project a'")
    parser.add_argument("--peer", metavar="COMMAND", help="a shell command; {tests} is the runner's own selection")
    options = parser.parse_args()
    if options.commits < 1:
        parser.error("--commits must be at least 1")
    if options.config and not options.config.is_file():
        parser.error(f"{options.config} is not a file")
    return options


def main() -> int:
    options = _parse_options()
    compile_truegreen()
    try:
        with tempfile.TemporaryDirectory(prefix="history-") as scratch:
            scores = Replay(options, Path(scratch)).run(options.commits)
    except CannotReplay as error:
        print(error, file=sys.stderr)
        return 2
    print(summarize(scores))
    if any(one.ours.missed for one in scores):
        return 1
    if all(one.unfit for one in scores):
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
