"""How evenly shards divide a suite, and what a shared ledger saves a fresh clone.

`python -m benchmarks.shards_and_store [CORPUS [SHARDS]]`. Every step has a clone and a state folder of its own, and the
fresh clone its own `npm ci`. The store is a SeaweedFS on loopback. The shards take turns, so each has every core.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import corpus
from benchmarks.replay.subjects import environment, git
from benchmarks.timing import TRUEGREEN, compile_truegreen, timed
from scripts.object_store import BUCKET, ObjectStore, object_store
from scripts.toolchain import npm

_RUNNERS = {"zod": "vitest", "jsx-ast-utils": "jest"}
# On a busy machine, some cases take longer than their runner allows.
_PATIENT = 'gates.unit.args = ["--testTimeout=600000"]\n'


class Machine:
    def __init__(self, origin: Path, name: str, variables: dict[str, str], modules: Path | None) -> None:
        self._root, self.run_dir = origin.parent / name, origin.parent / "runs" / name
        git(origin, "clone", "--depth=1", origin.as_uri(), str(self._root))
        if modules:
            shutil.copytree(modules, self._root / "node_modules", symlinks=True)
        else:
            npm("ci", "--prefer-offline", cwd=self._root)
        own = {name: value for name, value in environment(self._root).items() if not name.startswith("AWS_")}
        self._env = own | variables | {"TRUEGREEN_HOME": str(origin.parent / f"{name}-state")}

    def check(self, *options: str | Path) -> float:
        return timed([TRUEGREEN, "check", "--run-dir", self.run_dir, *options], self._root, self._env)

    def json(self, *arguments: str | Path) -> str:
        argv = [TRUEGREEN, *arguments, "--format", "json"]
        return subprocess.run(argv, cwd=self._root, env=self._env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def result(self) -> str:
        return (self.run_dir / "result.json").read_text()


def main(name: str = "zod", shards: str = "4") -> None:
    compile_truegreen()
    with tempfile.TemporaryDirectory() as folder, object_store(Path(folder, "store")) as store:
        origin = Path(folder, "origin")
        git(corpus(name), "clone", ".", str(origin))
        config = f'gates.unit.runner = "{_RUNNERS[name]}"\nledger.url = "s3://{BUCKET}/{name}"\n'
        (origin / "truegreen.toml").write_text(config + _PATIENT)
        git(origin, "add", "--all")
        git(origin, "commit", "-m", "Share the ledger")
        whole = Machine(origin, "main", store.variables("writer"), corpus(name) / "node_modules")
        full = whole.check("--all", "--publish")
        [size] = (found["size"] for found in store.client().list(name).collect())
        print(f"a full run of {len(_tests(whole.result()))} files: {full:.1f} s, and its object is {size / 1e3:.0f} kB")
        _fresh_clone(origin, store, full)
        _shards(origin, store, int(shards), whole)


def _fresh_clone(origin: Path, store: ObjectStore, full: float) -> None:
    fresh = Machine(origin, "fresh", store.variables("reader"), None)
    store.requests.clear()
    seconds = fresh.check()
    assert {test["action"] for test in _tests(fresh.result())} == {"reuse"}
    print(f"a fresh clone: {seconds:.2f} s, 1/{full / seconds:.0f} of that, with the requests {store.requests}")


def _shards(origin: Path, store: ObjectStore, count: int, whole: Machine) -> None:
    plan, alike = origin.parent / "plan.json", (store.variables("reader"), origin.parent / "main/node_modules")
    planner = Machine(origin, "planner", *alike)
    plan.write_text(planner.json("plan", "--all"))
    machines = [Machine(origin, f"shard{index}", *alike) for index in range(count)]
    times = [one.check("--plan", plan, "--shard", f"{index}/{count}") for index, one in enumerate(machines, 1)]
    merged = planner.json("merge", *(one.run_dir for one in machines))
    ours, theirs = ({(test["file"], test["passed"]) for test in _tests(text)} for text in (merged, whole.result()))
    assert ours == theirs
    over = max(times) / statistics.mean(times) - 1
    print(
        f"{count} shards: {', '.join(f'{seconds:.1f}' for seconds in times)} s; the longest is {over:.0%} over the mean"
    )


def _tests(document: str) -> list[dict[str, object]]:
    return [test for gate in json.loads(document)["gates"] for test in gate["tests"]]


if __name__ == "__main__":
    main(*sys.argv[1:])
