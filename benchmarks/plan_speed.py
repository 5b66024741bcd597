"""Times a warm `plan`: on zod beside `vitest list --changed`, and on generated repositories of growing size.

`python -m benchmarks.plan_speed [ROUNDS]`. Each round makes a new edit to one module.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.replay.edits import Editor
from benchmarks.replay.subjects import SUBJECTS, environment, git, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, peak_megabytes, timed

_PLAN = (TRUEGREEN, "plan", "--base", "HEAD")
_LIST = ("vitest", "list", "--filesOnly", "--changed")
_SIZES = (2_500, 5_000, 10_000, 20_000)


def on_zod(home: Path, rounds: int) -> None:
    folder = working_copy(SUBJECTS["zod"], "plan")
    env = environment(folder) | {"TRUEGREEN_HOME": str(home)}
    edits = Editor(SUBJECTS["zod"], folder, 2).edits(("function",))

    def after_an_edit(*argv: str) -> Callable[[], float]:
        def measure() -> float:
            restore(folder)
            next(edits).apply(folder)
            return timed(argv, folder, env)

        return measure

    found = medians({"truegreen plan": after_an_edit(*_PLAN), "peer": after_an_edit(*_LIST)}, rounds)
    print(f"zod: plan {found['truegreen plan']:.2f} s, `{' '.join(_LIST)}` {found['peer']:.2f} s")
    print(f"{found['peer'] / found['truegreen plan']:.1f} times as fast, by the medians of {rounds}")
    for _ in range(rounds):
        restore(folder)
        (edit := next(edits)).apply(folder)
        [gate] = json.loads(subprocess.check_output([*_PLAN, "--format", "json"], cwd=folder, env=env))["gates"]
        chosen = {test["file"]: test["reasons"][0]["kind"] for test in gate["tests"] if test["action"] == "run"}
        closed = {file for file, kind in chosen.items() if kind != "open"}
        theirs = set(offline(folder, *_LIST).stdout.split())
        counts = f"{len(closed)} by an edge and {len(chosen) - len(closed)} as open; vitest {len(theirs)}"
        print(f"  {edit.where}: we choose {counts}; by an edge and not by vitest: {sorted(closed - theirs)}")


def generate(folder: Path, modules: int) -> None:
    """Each module imports up to five earlier ones, and every tenth has a test."""
    dice = Random(modules)
    for number in range(modules):
        imported = dice.sample(range(number), min(number, 5))
        lines = [f'import {{ f{other} }} from "../d{other // 100}/m{other}.js";' for other in imported]
        lines.append(f"export function f{number}(x) {{ return [{', '.join(f'f{o}' for o in imported)}].length + x; }}")
        path = folder / f"src/d{number // 100}/m{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines))
        if number % 10 == 0:
            imports = f'import test from "node:test";\nimport {{ f{number} }} from "./m{number}.js";\n'
            path.with_suffix(".test.js").write_text(f'{imports}test("f", () => f{number}(1));')
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "truegreen.toml").write_text('gates.unit.runner = "node"')
    for arguments in (("init",), ("config", "gc.auto", "0"), ("add", "--all"), ("commit", "-m", "Start"), ("gc",)):
        git(folder, *arguments)


def at_scale(folder: Path, modules: int, rounds: int) -> None:
    generate(folder / "repository", modules)
    env, numbers = environment(folder) | {"TRUEGREEN_HOME": str(folder / "home")}, count()

    def measure() -> float:
        (folder / "repository/src/d0/m50.js").write_text(f"export const f50 = {next(numbers)};")
        return timed(_PLAN, folder / "repository", env)

    seconds = medians({"plan": measure}, rounds)["plan"]
    megabytes = peak_megabytes(_PLAN, folder / "repository", env)
    print(f"{modules:7,} modules: {seconds:5.2f} s, {seconds / modules * 1e6:4.0f} µs a module, {megabytes:4.0f} MB")


def main(rounds: int = 7) -> None:
    compile_truegreen()
    with tempfile.TemporaryDirectory() as scratch:
        on_zod(Path(scratch, "home"), rounds)
        for modules in _SIZES:
            at_scale(Path(scratch, str(modules)), modules, 3)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
