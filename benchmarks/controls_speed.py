"""What a declared control costs beside its tests' own run, and `controls --change` beside Stryker.

`python -m benchmarks.controls_speed [declared | change]` works on copies of real packages, and exits 1 if a target is
missed. Run it on a quiet machine.

A control's cost is what three more of them add to `truegreen controls`, which leaves out the shared baseline.
The bare runner gets the same edit and the same test file.
For the change, some lines of zod are taken to be new. Both tools get the same lines, test files and cores. Each time is
given whole, with the first run of the tests, and for the faults alone.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from benchmarks.corpora import npm_tools
from benchmarks.replay.subjects import SUBJECTS, git, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN, compile_truegreen

_MOST_PER_CONTROL, _LEAST_SPEEDUP = 1.3, 2.0
_MORE_CONTROLS = 3
_STRYKER = ("@stryker-mutator/core@10.3.0", "@stryker-mutator/vitest-runner@10.3.0", "vitest@4.1.12")


@dataclass(frozen=True)
class Declared:
    # The runner's own command, to which the test file is added.
    bare: tuple[str, ...]
    test: str
    file: str
    replace: str
    # `{}` stands for the control's number, so that no cache knows the edited file.
    with_: str


DECLARED = {
    "zod": Declared(
        ("vitest", "run"),
        "src/v4/classic/tests/string.test.ts",
        "src/v4/core/regexes.ts",
        "_-]{21}$/;",
        "_-]{{3{}}}$/;",
    ),
    "jsx-ast-utils": Declared(
        ("jest",),
        "__tests__/src/getPropValue-babelparser-test.js",
        "src/getPropValue.js",
        "      return true;",
        "      return -{};",
    ),
    "click": Declared(
        ("python3", "-m", "pytest", "-q"),
        "tests/test_options.py",
        "src/click/core.py",
        "self.multiple = multiple",
        "self.multiple = {} < 0",
    ),
}
# A file, and the first of its new lines: the check of a minimum length.
_CHANGED = ("src/v4/core/checks.ts", 613)


def _timed(folder: Path, *argv: str | Path, status: int = 0) -> tuple[float, str]:
    started = time.perf_counter()
    done = offline(folder, *argv)
    assert done.returncode == status, f"{argv} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return time.perf_counter() - started, done.stdout


def declared(name: str, rounds: int) -> bool:
    subject, race = SUBJECTS[name], DECLARED[name]
    folder = working_copy(subject, "controls")
    count = 1 + rounds * (_MORE_CONTROLS + 2)
    tables = [f'[gates.unit]\nrunner = "{subject.runner}"\n']
    for number in range(count):
        keys = {"file": race.file, "replace": race.replace, "with": race.with_.format(number), "caught_by": [race.test]}
        tables += [f"[controls.c{number}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "truegreen.toml").write_text("\n".join(tables))
    fresh = (f"c{number}" for number in range(count))

    def controls(number: int) -> float:
        return _timed(folder, TRUEGREEN, "controls", "--serial", *(next(fresh) for _ in range(number)))[0]

    def own_run(number: int) -> float:
        source = (folder / race.file).read_text()
        (folder / race.file).write_text(source.replace(race.replace, race.with_.format(number)))
        seconds, _ = _timed(folder, *race.bare, race.test, status=1)
        (folder / race.file).write_text(source)
        return seconds

    controls(1)
    own_run(0)
    turns = [(own_run(turn + 1), controls(1), controls(1 + _MORE_CONTROLS)) for turn in range(rounds)]
    bare, one, more = map(statistics.median, zip(*turns, strict=True))
    each = (more - one) / _MORE_CONTROLS
    print(
        f"| {name} | {subject.runner} | {bare:.2f} | {each:.2f} | {each / bare:.2f} | {_MOST_PER_CONTROL} |", flush=True
    )
    restore(folder)
    return each / bare <= _MOST_PER_CONTROL


def change(size: int, tests: str) -> bool:
    folder, (path, start) = working_copy(SUBJECTS["zod"], "controls"), _CHANGED
    lines = (folder / path).read_text().splitlines(keepends=True)
    first = start - 1
    config = folder / "vitest.config.ts"
    config.write_text(config.read_text().replace("src/**/*.test.ts", tests))
    (folder / "truegreen.toml").write_text('[gates.unit]\nrunner = "vitest"\n')
    # In the base these lines end in a comment, so that they alone differ.
    marked = [f"{line.rstrip()} // before\n" for line in lines[first : first + size]]
    (folder / path).write_text("".join([*lines[:first], *marked, *lines[first + size :]]))
    git(folder, "commit", "--no-verify", "--all", "--message", "The base")
    try:
        (folder / path).write_text("".join(lines))
        rows = {"Stryker": _stryker(folder, f"{path}:{first + 1}-{first + size}"), "truegreen": _truegreen(folder)}
    finally:
        git(folder, "reset", "--hard", "HEAD~")
        restore(folder)
    print("| Tool | Faults | Caught | Whole, s | Per fault, s | Faults alone, s | Per fault, s |\n" + "|---" * 7 + "|")
    for tool, (faults, caught, whole, alone) in rows.items():
        times = (f"{seconds:.1f} | {seconds / faults:.2f}" for seconds in (whole, alone))
        print(f"| {tool} | {faults} | {caught} | {' | '.join(times)} |")
    theirs, ours = ([seconds / faults for seconds in times] for faults, _, *times in rows.values())
    print(f"\nTimes as fast per fault: {theirs[0] / ours[0]:.2f} whole, {theirs[1] / ours[1]:.2f} for the faults alone")
    print(f"With a ledger that a check has filled, against Stryker's whole run: {theirs[0] / ours[1]:.2f}")
    return theirs[1] / ours[1] >= _LEAST_SPEEDUP


def _truegreen(folder: Path) -> tuple[int, int, float, float]:
    whole, printed = _timed(folder, TRUEGREEN, "controls", "--change", "--faults=1000", "--format=json")
    record = json.loads(printed)
    steps = map(json.loads, Path(record["run_dir"], "timings.jsonl").read_text().splitlines())
    [alone] = (step["seconds"] for step in steps if step["step"] == "faults")
    outcomes = [fault["outcome"] for fault in record["change"]["faults"]]
    return len(outcomes), outcomes.count("caught"), whole, alone


def _stryker(folder: Path, lines: str) -> tuple[int, int, float, float]:
    modules = npm_tools("stryker", _STRYKER) / "node_modules"
    with tempfile.TemporaryDirectory() as name:
        report, config = Path(name, "report.json"), Path(name, "stryker.json")
        settings = {
            "testRunner": "vitest",
            "plugins": [str(modules / "@stryker-mutator/vitest-runner/dist/src/index.js")],
            "mutate": [lines],
            "concurrency": len(os.sched_getaffinity(0)),
            "reporters": ["json"],
            "jsonReporter": {"fileName": str(report)},
            "allowConsoleColors": False,
        }
        config.write_text(json.dumps(settings))
        whole, log = _timed(folder, modules / ".bin/stryker", "run", config)
        statuses = [
            one["status"] for file in json.loads(report.read_text())["files"].values() for one in file["mutants"]
        ]
    began, ended = (
        datetime.strptime(re.findall(rf"(\d\d:\d\d:\d\d).*{words}", log)[0], "%H:%M:%S")
        for words in ("Initial test run succeeded", "Done in")
    )
    return len(statuses), statuses.count("Killed"), whole, (ended - began).seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["declared", "change"], help="both by default")
    parser.add_argument("--package", action="append", choices=list(DECLARED), help="for `declared`; all by default")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each side of `declared`")
    parser.add_argument("--lines", type=int, default=20, help="the size of the change")
    parser.add_argument("--tests", default="src/v4/mini/**/*.test.ts", help="zod's tests for the change, as a glob")
    options = parser.parse_args()
    compile_truegreen()
    within = []
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRUEGREEN_HOME"] = home
        if options.part != "change":
            print("| Package | Runner | Bare, s | A control, s | Ratio | Budget |\n" + "|---" * 6 + "|")
            within += (declared(name, options.rounds) for name in options.package or DECLARED)
        if options.part != "declared":
            within.append(change(options.lines, options.tests))
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
