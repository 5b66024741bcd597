"""Times each command on a generated project, at a small size, a usual one, and ten times that.

`python -m benchmarks.command_speed [ROUNDS [MODULES...]]`. There is a node:test file for every hundred modules, so the
times are mostly truegreen's own. The projects have a rule, a control, a guard and a coverage target.
With `BESIDE` set to another build's `truegreen`, the two take turns, and each time is followed by their ratio.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.replay.subjects import git
from benchmarks.timing import BESIDE, TRUEGREEN, compile_truegreen, medians, timed
from scripts.toolchain import toolchain

_GROUP = 100
_CONFIG = """
[gates.unit]
runner = "node"
[coverage]
sources = ["src/**"]
functions = 1
[rules.no-timers]
in = ["src/**"]
forbid = { call = "setInterval" }
[controls.sign]
file = "src/g0/m0.mjs"
replace = "n < 0"
with = "n > 0"
caught_by = ["test/g0.test.mjs"]
[guards.rate]
kind = "band"
call = "guard.mjs#apply"
baseline = { rate = 40 }
good = { rate = 42 }
range = { rate = [30, 60] }
"""
_GUARD = """
export const apply = (baseline, { rate } = {}) =>
  typeof rate === "number" && rate >= 30 && rate <= 60 ? { ...baseline, rate } : { ...baseline };
"""
_MODULE = "export function sign{}(n) {{\n  if (n < 0) return -1;\n  return n ? 1 : {};\n}}\n"
_TEST = """
import assert from "node:assert";
import test from "node:test";
import * as all from "../src/g{}/index.mjs";
test("sign", () => assert.equal(all.sign0(-2), -1));
"""


def make_project(root: Path, modules: int) -> None:
    files = {"truegreen.toml": _CONFIG, "guard.mjs": _GUARD}
    for group in range(modules // _GROUP):
        files |= {f"src/g{group}/m{number}.mjs": _MODULE.format(number, group) for number in range(_GROUP)}
        files[f"src/g{group}/index.mjs"] = "".join(f'export * from "./m{number}.mjs";\n' for number in range(_GROUP))
        files[f"test/g{group}.test.mjs"] = _TEST.format(group)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "-m", "Start")


def prepare(base: Path, modules: int, program: str) -> tuple[dict[str, float], dict[str, Callable[[], float]]]:
    """The times of the commands that can be run only once, and the others, ready to be timed."""
    root, edits = base / "project", count(1)
    make_project(root, modules)
    path = os.pathsep.join(map(str, [*toolchain().path, os.defpath]))
    env = {"PATH": path, "HOME": str(base), "TRUEGREEN_HOME": str(base / "state")}

    def run(*words: str | Path) -> float:
        return timed([program, *words], root, env)

    def after_an_edit(*words: str) -> float:
        (root / "src/g0/m0.mjs").write_text(_MODULE.format(0, next(edits)))
        git(root, "add", "--all")
        return run(*words)

    once = {"`check`, cold": run("check"), "`coverage`": run("coverage")}
    shards = [base / f"shard{index}" for index in (1, 2)]
    for index, folder in enumerate(shards, 1):
        run("check", "--shard", f"{index}/2", "--run-dir", folder)
    commands: dict[str, Callable[[], float]] = {
        "`check`, after an edit": partial(after_an_edit, "check"),
        "`check`, with nothing to do": partial(run, "check"),
        "The hook, on a tree that has passed": partial(run, "hook", "run", "pre-commit"),
        "`show`": partial(run, "show"),
        "`show --html`": partial(run, "show", "--html"),
        "`plan`, after an edit": partial(after_an_edit, "plan"),
        "`why`": partial(run, "why", "src/g0/m1.mjs"),
        "`rules`": partial(run, "rules"),
        "`controls --all`": partial(run, "controls", "--all"),
        "`guards`": partial(run, "guards"),
        "`run -- true`": partial(run, "run", "--", "true"),
        "`merge` of two shards": partial(run, "merge", *shards),
    }
    return once, commands


def measure(base: Path, modules: int, rounds: int) -> dict[str, str]:
    """Each command's cell of the table."""
    once, commands = prepare(base / "ours", modules, TRUEGREEN)
    if not BESIDE:
        return {name: f"{seconds:.2f}" for name, seconds in (once | medians(commands, rounds)).items()}
    their_once, their_commands = prepare(base / "them", modules, BESIDE)
    contenders = {}
    for name in commands:
        contenders[name] = commands[name]
        contenders[f"their {name}"] = their_commands[name]
    times = once | {f"their {name}": seconds for name, seconds in their_once.items()} | medians(contenders, rounds)
    return {name: f"{times[name]:.2f} ({times[name] / times[f'their {name}']:.2f})" for name in (*once, *commands)}


def main(rounds: int = 3, *sizes: int) -> None:
    compile_truegreen()
    columns = {}
    for modules in sizes or (100, 1000, 10_000):
        base = Path(tempfile.mkdtemp()).resolve()
        try:
            columns[modules] = measure(base, modules, rounds)
        finally:
            shutil.rmtree(base)
    print("| Seconds | " + " | ".join(f"{modules:,} modules" for modules in columns) + " |")
    print("|---" * (len(columns) + 1) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} | " + " | ".join(cells[name] for cells in columns.values()) + " |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
