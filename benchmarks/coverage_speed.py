"""Times the report on fastify's captures beside c8's and monocart's, and its memory at ten times the captures.

`python -m benchmarks.coverage_speed` exits 1 unless truegreen takes at most half the time and half the memory of the
better peer, and its memory stays flat. The first run also runs fastify's tests, to capture them.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.corpora import RECIPES, npm_tools
from benchmarks.replay.subjects import SUBJECTS, environment, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN, compile_truegreen, medians, timed
from scripts.toolchain import build_once

_SHARE, _FLAT = 0.5, 1.25
# Each peer writes LCOV and istanbul's JSON. truegreen also writes Cobertura and HTML.
_MONOCART = """
const [captures, outputDir] = process.argv.slice(1);
const root = `file://${process.cwd()}`;
const report = require("monocart-coverage-reports").MCR({
  outputDir, logging: "error", reports: ["lcovonly", "json"],
  entryFilter: ({ url }) => url.startsWith(`${root}/lib/`) || url === `${root}/fastify.js`,
});
report.addFromDir(captures).then(() => report.generate());
"""
# A process's peak counts the memory of the one that started it, so that one must be small.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def captures_of(folder: Path) -> Path:
    def build(captures: Path) -> None:
        offline(folder, "env", f"NODE_V8_COVERAGE={captures}", "sh", "-c", RECIPES["fastify"].test_script)

    return build_once("captures/fastify", [repr(RECIPES["fastify"]), str(folder)], build)


def linked(captures: Path, target: Path, megabytes: float) -> Path:
    """As many of the captures as make that size, over again if need be, each as if from another process."""
    files, size, count = sorted(captures.glob("*.json")), 0, 0
    target.mkdir()
    while size < megabytes * 1e6:
        file = files[count % len(files)]
        (target / f"coverage-{count}-0-0.json").symlink_to(file)
        size, count = size + file.stat().st_size, count + 1
    return target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=210, help="how much of the captures; all are about 220")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    compile_truegreen()
    folder = working_copy(SUBJECTS["fastify"], "coverage-speed")
    captures = captures_of(folder)
    c8 = npm_tools("c8", ["c8@12.0.0"]) / "node_modules/c8/bin/c8.js"
    monocart = npm_tools("monocart", ["monocart-coverage-reports@3.3.1"]) / "node_modules"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        env = environment(folder) | {"TRUEGREEN_HOME": str(scratch / "state"), "NODE_PATH": str(monocart)}
        (folder / "truegreen.toml").write_text('[coverage]\nsources = ["lib/*.js", "fastify.js"]\n')
        once = linked(captures, scratch / "once", options.megabytes)
        ours = [TRUEGREEN, "coverage", "--report-only", "--captures"]
        commands = {
            "truegreen": [*ours, once],
            "c8": [
                *("node", c8, "report", f"--temp-directory={once}", f"--reports-dir={scratch}/c8"),
                *("--include=lib/*.js", "--include=fastify.js", "--reporter=lcovonly", "--reporter=json"),
                f"--config={scratch}/empty.json",
            ],
            "monocart": ["node", "-e", _MONOCART, once, scratch / "monocart"],
        }
        (scratch / "empty.json").write_text("{}")

        def peak(argv: list[str | Path]) -> float:
            return int(subprocess.check_output([sys.executable, "-S", "-c", _PEAK, *argv], cwd=folder, env=env)) / 1024

        cold = timed(commands["truegreen"], folder, env)
        seconds = medians({name: partial(timed, argv, folder, env) for name, argv in commands.items()}, options.rounds)
        memory = {name: peak(argv) for name, argv in commands.items()}
        tenfold = peak([*ours, linked(captures, scratch / "tenfold", 10 * options.megabytes)])
        assert all("SF:" in (scratch / peer / "lcov.info").read_text() for peer in ("c8", "monocart"))
    restore(folder)
    print(f"| {options.megabytes:g} MB of captures | Seconds | Peak MB |\n|---|---|---|")
    for name in commands:
        print(f"| {name} | {seconds[name]:.2f} | {memory[name]:.0f} |")
    time_share, memory_share = (of["truegreen"] / min(of["c8"], of["monocart"]) for of in (seconds, memory))
    growth = tenfold / memory["truegreen"]
    print(f"Of the better peer: {time_share:.2f} of the time, and {memory_share:.2f} of the memory.")
    print(f"With nothing cached: {cold:.2f} s. At ten times the captures: {tenfold:.0f} MB, or {growth:.2f} times.")
    return 0 if max(time_share, memory_share) <= _SHARE and growth <= _FLAT else 1


if __name__ == "__main__":
    sys.exit(main())
