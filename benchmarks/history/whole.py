"""Replays a clone's last commits through truegreen, and through lint-staged, a type check and the runner's selection.

The whole-project commands are the truth. Exits with 1 if truegreen misses a failure of one of them,
and with 2 if nothing could be compared.
"""

import argparse
import json
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.history.checks import Check, check_with_ledger
from benchmarks.history.copies import CannotReplay, Clone, Commit, Copy, side_by_side
from benchmarks.history.references import References
from benchmarks.history.runners import Runner, installed_runner
from benchmarks.history.scratch import replay_folder
from benchmarks.history.whole_sides import Stack, StackRun, WholeCommands


@dataclass(frozen=True)
class Row:
    commit: Commit
    check: Check
    stack: StackRun
    # The gates whose whole-project command fails, and the test files that fail.
    failures: frozenset[str]
    missed: frozenset[str]


class Replay:
    """Takes both sides through each commit in turn, so that a machine's load weighs on them alike."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        clone = Clone(options.clone.resolve(), options.install)
        runner = Runner(options.runner or installed_runner(clone.root), ".", tuple(shlex.split(options.args)))
        self._commits = clone.last_commits(options.commits + 1, options.last)
        if len(self._commits) < 2:
            raise CannotReplay("The clone has fewer than two commits.")
        self._ours = Copy(clone, scratch / "ours", options.config.read_text())
        self._stack = Stack(Copy(clone, scratch / "stack"), options.lint_staged, options.staged, options.types, runner)
        self._whole = WholeCommands(clone, dict(options.whole), scratch / "whole", options.keep)
        self._tests = References(clone, runner, None, scratch, options.keep)
        self._has_truth = not options.only_times

    def rows(self) -> list[Row]:
        first, *commits = self._commits
        side_by_side(first, self._stack.warm_up, self._ours.start_at)
        check = check_with_ledger(self._ours)
        print(f"Warmed up at {first.id[:8]}: {describe_check(check)}", flush=True)
        if unknown := set(self._whole.commands) - {gate["name"] for gate in check.gates}:
            raise CannotReplay(f"--whole names no gate: {', '.join(sorted(unknown))}")
        rows = []
        for commit in commits:
            rows.append(self._row(commit))
            print(describe(rows[-1]), flush=True)
            print(f"  So far, {_times(rows)}", flush=True)
        return rows

    def _row(self, commit: Commit) -> Row:
        side_by_side(commit, self._stack.stage, self._ours.stage)
        stack = self._stack.run()
        check = check_with_ledger(self._ours)
        self._ours.commit()
        if not self._has_truth:
            return Row(commit, check, stack, frozenset(), frozenset())
        gates = self._whole.failing(commit)
        tests = self._tests.first(commit).failures
        missed = missed_by(check, gates, tests, self._whole.commands)
        if missed & tests:
            tests = self._tests.failing_now(commit, tests)
            missed = missed_by(check, gates, tests, self._whole.commands)
        return Row(commit, check, stack, gates | tests, missed)


def missed_by(check: Check, gates: frozenset[str], tests: frozenset[str], commands: dict[str, str]) -> frozenset[str]:
    """The failing gates and test files that the check let through, even if something else blocked the commit."""
    green = {gate["name"] for gate in check.gates if gate["status"] not in ("fail", "incomplete")}
    others = [gate for gate in check.gates if gate["name"] not in commands]
    of_tests = replace(check, gates=others, tests=[test for gate in others for test in gate["tests"]])
    return (gates & green) | {file for file in tests if of_tests.lets_through(file)}


def describe_check(check: Check) -> str:
    parts = [check.verdict]
    for gate in check.gates:
        if gate["action"] == "run":
            files = sum(test["action"] == "run" for test in gate["tests"])
            count = f" ({files} files)" if gate["tests"] else ""
            parts.append(f"{gate['name']} {gate['seconds']:.1f}{count}")
    parts.extend(f"{diagnostic['id']}: {diagnostic['message']}" for diagnostic in check.diagnostics)
    return "; ".join(parts)


def describe(row: Row) -> str:
    steps = "; ".join(f"{name} {seconds:.1f}" for name, seconds in row.stack.steps.items())
    lines = [
        f"{row.commit.id[:8]} {row.commit.subject[:80]!r}",
        f"  truegreen {row.check.seconds:5.1f} s  {describe_check(row.check)}",
        *(f"  {line}" for line in row.check.costliest_reasons()),
        f"  the stack {row.stack.seconds:5.1f} s  {'fail' if row.stack.has_failed else 'pass'}; {steps}",
    ]
    if row.failures:
        lines.append(f"  failing in the whole project: {', '.join(sorted(row.failures))}")
    if row.missed:
        lines.append(f"  MISSED by truegreen: {', '.join(sorted(row.missed))}")
    return "\n".join(lines)


def _times(rows: list[Row]) -> str:
    """An incomplete check may have run less than it should, so its commit is left out of both sums."""
    fit = [row for row in rows if row.check.verdict != "incomplete"]
    if not fit:
        return "every check was incomplete"
    ours = sum(row.check.seconds for row in fit)
    theirs = sum(row.stack.seconds for row in fit)
    times = f"truegreen {ours:.1f} s, the stack {theirs:.1f} s, ratio {ours / theirs:.2f}"
    return f"{len(fit)} of {len(rows)} commits: {times}"


def summarize(rows: list[Row], *, has_truth: bool) -> str:
    if all(row.check.verdict == "incomplete" for row in rows):
        raise CannotReplay("Every check was incomplete.")
    text = _times(rows)
    if not has_truth:
        return text
    broken = [row for row in rows if row.failures]
    by_us = sum(bool(row.missed) for row in broken)
    by_stack = sum(not row.stack.has_failed for row in broken)
    return (
        f"{text}\ncommits that fail: {len(broken)}; with a miss by truegreen: {by_us}; passed by the stack: {by_stack}"
    )


def _pair(text: str) -> tuple[str, str]:
    name, command = text.split("=", 1)
    return name, command


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history.whole", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--config", type=Path, required=True, metavar="FILE", help="the truegreen.toml of every commit")
    parser.add_argument("--lint-staged", required=True, metavar="PROGRAM", help="where lint-staged is installed")
    parser.add_argument("--staged", type=json.loads, required=True, metavar="JSON", help="the config of lint-staged")
    parser.add_argument("--types", required=True, metavar="COMMAND", help="the stack's type check")
    parser.add_argument("--whole", type=_pair, action="append", default=[], metavar="GATE=COMMAND", help="its truth")
    parser.add_argument("--commits", type=int, default=30, metavar="N", help="how many (default: 30)")
    parser.add_argument("--last", default="HEAD", metavar="COMMIT", help="the newest of them (default: HEAD)")
    parser.add_argument("--install", metavar="COMMAND", help="a shell command for when the dependencies change")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the truth here, for reuse")
    parser.add_argument("--only-times", action="store_true", help="do not look for misses")
    parser.add_argument("--runner", help="default: the one that is installed")
    parser.add_argument("--args", default="", help="more arguments for the bare runner")
    options = parser.parse_args()
    if not options.config.is_file():
        parser.error(f"{options.config} is not a file")
    return options


def main() -> int:
    options = _parse_options()
    with replay_folder() as scratch:
        rows = Replay(options, scratch).rows()
        print(summarize(rows, has_truth=not options.only_times))
    return int(any(row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
