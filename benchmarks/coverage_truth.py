"""Compares what `truegreen coverage` proves of real packages with what istanbul's instrumentation counts.

`python -m benchmarks.coverage_truth [NAME...]` runs each package's tests twice, once for each. It exits 1 if anything
is credited that never ran, if the totals differ, or if the branches are more than 2 points under istanbul's.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import msgspec

from benchmarks.replay.subjects import SUBJECTS, Subject, environment, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN
from tests.support.istanbul import METRICS, Comparison, oracle_modules
from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import Measurement
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.model.captures import LAYER, Layer
from truegreen.state.cache import Cache

_POINTS = 2
_SAVE = """\
const { writeFileSync } = process.getBuiltinModule("node:fs");
const save = () => {
  const counts = Object.entries(globalThis.__coverage__ ?? {}).map(([file, { s, f, b }]) => [file, { s, f, b }]);
  writeFileSync(`OUT/counts-${process.pid}-${Math.random()}.json`, JSON.stringify(Object.fromEntries(counts)));
};
"""
# For each runner: a file that has each process or test file save its counts, and the command that loads it.
_RUNS = {
    "node": (
        {"save.cjs": _SAVE + 'process.on("exit", save);'},
        ("env", "NODE_OPTIONS=--require=FOLDER/save.cjs", "npm", "test"),
    ),
    "jest": ({"save.cjs": _SAVE + "afterAll(save);"}, ("jest", "--setupFilesAfterEnv=./save.cjs")),
    "vitest": (
        {
            "save.mjs": _SAVE + 'import { afterAll } from "vitest";\nafterAll(save);',
            "saving.config.ts": 'import base from "./vitest.config";\n'
            'export default { ...base, test: { ...base.test, setupFiles: ["./save.mjs"], testTimeout: 120000 } };',
        },
        ("vitest", "run", "--config=saving.config.ts"),
    ),
}


def ours(subject: Subject, folder: Path, kept: Path) -> Measurement:
    run = kept / "run"
    if not run.exists():
        tests = 'tests = ["test/**/*.test.{js,mjs}"]\n' if subject.name == "fastify" else ""
        config = (
            f'[gates.tests]\nrunner = "{subject.runner}"\n{tests}[coverage]\nsources = {json.dumps(subject.sources)}\n'
        )
        (folder / "truegreen.toml").write_text(config)
        done = offline(folder, TRUEGREEN, "coverage", "--report-only", "--keep-going", "--run-dir", run)
        (kept / "output.txt").write_text(done.stdout + done.stderr)
        assert (run / "coverage").is_dir(), done.stdout + done.stderr
        restore(folder)
    paths = [file["path"] for file in json.loads((run / "coverage/coverage-summary.json").read_text())["files"]]
    layer = msgspec.json.decode((run / "captures/tests" / LAYER).read_bytes(), type=Layer)
    git = Git(folder, environment(folder))
    tree = Tree(git, git.run("rev-parse", "HEAD^{tree}").decode().strip())
    return measure(tree, paths, [(run / "captures/tests", layer)], cache=Cache(kept / "cache.sqlite"))


def theirs(subject: Subject, folder: Path, kept: Path, paths: list[str]) -> dict[str, dict]:
    out = kept / "istanbul"
    if not out.exists():
        out.mkdir()
        files, command = _RUNS[subject.runner]
        for name, text in files.items():
            (folder / name).write_text(text.replace("OUT", str(out)))
        instrument = ("env", f"NODE_PATH={oracle_modules()}", "node", Path(__file__).with_name("istanbul.cjs"))
        done = offline(folder, *instrument, out, *paths)
        assert done.returncode == 0, done.stderr
        done = offline(folder, *(word.replace("FOLDER", str(folder)) for word in command))
        (out / "output.txt").write_text(done.stdout + done.stderr)
        if done.returncode:
            print(f"Some of {subject.name}'s tests fail once it is instrumented.", file=sys.stderr)
        restore(folder)
    truth = json.loads((out / "empty.json").read_text())
    for saved in out.glob("counts-*.json"):
        for path, counts in json.loads(saved.read_text()).items():
            for kind in ("s", "f"):
                truth[path][kind] = {id: count + counts[kind][id] for id, count in truth[path][kind].items()}
            for id, arms in counts["b"].items():
                truth[path]["b"][id] = list(map(sum, zip(truth[path]["b"][id], arms, strict=True)))
    return truth


def compare(name: str, kept: Path) -> bool:
    subject = SUBJECTS[name]
    folder = working_copy(subject, "coverage")
    kept.mkdir(parents=True, exist_ok=True)
    measured = ours(subject, folder, kept)
    truth, found = theirs(subject, folder, kept, [file.path for file in measured.files]), Comparison()
    for file in measured.files:
        found.add(file, truth[file.path])
    false, gaps = Counter(credit[1] for credit in found.false_credits), {}
    for metric in METRICS:
        proven, covered = (
            100 * found.proven[metric] / found.ours[metric],
            100 * found.covered[metric] / found.theirs[metric],
        )
        gaps[metric] = covered - proven
        totals = f"{found.ours[metric]} / {found.theirs[metric]}"
        print(f"| {name} | {metric} | {totals} | {proven:.2f} | {covered:.2f} | {gaps[metric]:.2f} | {false[metric]} |")
    for problem in (*found.false_credits[:20], *found.unmatched[:20], *measured.faults):
        print(problem, file=sys.stderr)
    (kept / "misses.json").write_text(json.dumps(found.misses))
    return not (found.false_credits or found.unmatched or measured.faults) and gaps["branches"] <= _POINTS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["fastify", "zod"], help="also jsx-ast-utils")
    parser.add_argument("--keep", type=Path, help="keep the two runs in this folder, and use those that it has")
    options = parser.parse_args()
    print("| Package | Metric | Total, ours / istanbul's | Proven, % | istanbul, % | Gap | False credits |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        results = [compare(name, (options.keep or Path(scratch)).resolve() / name) for name in options.names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
