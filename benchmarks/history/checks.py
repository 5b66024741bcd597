"""truegreen's side: a check of the staged commit, and what its record says."""

import json
import os
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass

from benchmarks.history.copies import CannotReplay, Copy

_TRUEGREEN = (sys.executable, "-P", "-m", "truegreen")
_CHECK = ("check", "--keep-going")
# Stands for the verdict where there is only a plan.
_PLANNED = "planned"


@dataclass(frozen=True)
class Check:
    seconds: float
    verdict: str
    # The check's entries for its gates, and for the test files of them all.
    gates: list[dict]
    tests: list[dict]
    diagnostics: list[dict]

    def reasons(self) -> dict[str, str]:
        """Why each test file ran, for those that did."""
        return {test["file"]: _first_reason(test) for test in self.tests if test["action"] == "run"}

    def parts(self) -> dict[str, float]:
        """For each file that ran only some of its cases, what share of them that was."""
        found = {}
        for test in self.tests:
            cases = test["cases"]
            if cases and cases["run"] and cases["reused"]:
                found[test["file"]] = cases["run"] / (cases["run"] + cases["reused"])
        return found

    def openings(self) -> dict[str, str]:
        """What makes each test file open, for those that ran because the graph cannot list all that they use."""
        found = {}
        for test in self.tests:
            for reason in test["reasons"]:
                if test["action"] == "run" and reason["kind"] == "open":
                    found[test["file"]] = reason["detail"]
        return found

    def commands(self) -> list[str]:
        """The gates without test files that ran, such as lint, each with its time."""
        ran = []
        for gate in self.gates:
            if gate["action"] == "run" and gate["status"] != "incomplete" and not gate["tests"]:
                ran.append(f"{gate['name']} {gate['seconds']:.1f} s")
        return ran

    def costliest_reasons(self) -> list[str]:
        """A line for each of the reasons for which gates took the most time."""
        seconds: Counter[str] = Counter()
        for gate in self.gates:
            if gate["action"] == "run":
                seconds[_why_it_ran(gate)] += gate["seconds"] or 0
        return [f"  {spent:6.1f} s  {why}" for why, spent in seconds.most_common(4)]

    def lets_through(self, file: str) -> bool:
        """Whether a failure of this file would have gone unseen, even if something else blocked the commit."""
        if self.verdict == "pass":
            return True
        entries = [test for test in self.tests if test["file"] == file]
        if not entries:
            return not self._stopped_early()
        return all(_is_accepted(test) for test in entries)

    def _stopped_early(self) -> bool:
        """Whether the check, or a gate that any file may belong to, gave up before listing its files."""
        if not self.gates:
            return True
        return any(gate["status"] == "incomplete" for gate in self.gates if not gate["tests"])


def check_with_ledger(copy: Copy) -> Check:
    return _check(copy, str(copy.scratch / "home"), *_CHECK)


def check_everything(copy: Copy) -> Check:
    return _check(copy, str(copy.scratch / "home"), *_CHECK, "--all")


def check_from_base(copy: Copy, *, plan_only: bool) -> Check:
    """A check as CI makes it: it has no ledger and no caches, and takes the parent as green."""
    command = _CHECK
    if plan_only:
        command = ("plan",)
    with tempfile.TemporaryDirectory(dir=copy.scratch) as home:
        return _check(copy, home, *command, "--base", "HEAD")


def variables_for(copy: Copy, home: str) -> dict[str, str]:
    # The probes' self-tests run once on a machine, so no commit is charged for them.
    self_tests = os.environ.get("TRUEGREEN_SELF_TESTS", str(copy.scratch / "self-tests"))
    return {"TRUEGREEN_HOME": home, "TRUEGREEN_LEDGER": "off", "TRUEGREEN_SELF_TESTS": self_tests}


def _check(copy: Copy, home: str, *command: str) -> Check:
    variables = variables_for(copy, home)
    done = copy.run(*_TRUEGREEN, *command, "--staged", "--format", "json", sandboxes=True, **variables)
    try:
        record = json.loads(done.out)
    except ValueError as error:
        raise CannotReplay(f"truegreen gave no record, and exited with {done.status}:\n{done.last_words}") from error
    tests = []
    diagnostics = list(record["diagnostics"])
    for gate in record["gates"]:
        tests.extend(gate["tests"])
        diagnostics.extend(gate["diagnostics"])
    return Check(done.seconds, record.get("verdict", _PLANNED), record["gates"], tests, diagnostics)


def _why_it_ran(gate: dict) -> str:
    reasons = [reason for test in gate["tests"] if test["action"] == "run" for reason in test["reasons"]]
    for reason in reasons or gate["reasons"]:
        return " ".join(filter(None, (reason["kind"], reason["path"], reason["detail"])))
    return "no reason given"


def _first_reason(test: dict) -> str:
    reason = test["reasons"][0]
    if reason["path"]:
        return f"{reason['kind']} {reason['path']}"
    return reason["kind"]


def _is_accepted(test: dict) -> bool:
    if test["status"]:
        return test["status"] == "pass"
    return test["action"] in ("reuse", "skip")
