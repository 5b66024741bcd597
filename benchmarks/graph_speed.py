"""Times a cold graph of three against dependency-cruiser's, as whole processes that take turns.

`python -m benchmarks.graph_speed [ROUNDS]` exits 1 unless ours is at least twice as fast.
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import truegreen
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.graph.build import GraphBuilder
from truegreen.state.cache import Cache
from truegreen.syntax.dialects import is_module

_FOLDERS = ("src/", "examples/jsm/")
_TARGET = 2
# Without this it leaves three's imports of itself unresolved, and so builds a smaller graph than ours.
_CRUISER_CONFIG = {
    "options": {
        "enhancedResolveOptions": {
            "exportsFields": ["exports"],
            "conditionNames": ["import", "require", "node", "default"],
        }
    }
}


def print_cold_graph(repository: Path) -> None:
    """Our side of the race: start from git objects and an empty cache, and print the modules."""
    git = Git(repository)
    tree = Tree(git, git.text("rev-parse", "HEAD^{tree}"))
    entries = [path for path in tree.blobs if path.startswith(_FOLDERS) and is_module(path)]
    with tempfile.TemporaryDirectory() as folder:
        graph = GraphBuilder(tree, Cache(Path(folder) / "cache")).build(entries)
    print(json.dumps({"modules": list(graph.edges)}))


def timed(argv: Sequence[str | Path], cwd: Path) -> tuple[float, int]:
    """The seconds that a process took, and how many modules it found."""
    start = time.perf_counter()
    output = subprocess.check_output(argv, cwd=cwd)
    return time.perf_counter() - start, len(json.loads(output)["modules"])


def race(rounds: int) -> bool:
    # Imported here, so that the timed process doesn't pay for them.
    from benchmarks.corpora import corpus, npm_tools
    from scripts.toolchain import toolchain

    repository = corpus("three")
    tools = npm_tools("dependency-cruiser", ["dependency-cruiser@18.9.1"])
    cruiser, config = tools / "node_modules/.bin/depcruise", tools / "follow-exports.json"
    config.write_text(json.dumps(_CRUISER_CONFIG))
    compileall.compile_dir(Path(truegreen.__file__).parent, quiet=1)
    commands: dict[str, list[str | Path]] = {
        "truegreen": [sys.executable, Path(__file__).resolve(), "--ours"],
        "dependency-cruiser": [toolchain().path[0] / "node", cruiser, "-c", config, "-T", "json", *_FOLDERS],
    }
    runs = [{name: timed(argv, repository) for name, argv in commands.items()} for _ in range(rounds)]
    medians = {name: statistics.median(run[name][0] for run in runs) for name in commands}
    for name, seconds in medians.items():
        print(f"{name:20} {seconds:6.2f} s  {runs[0][name][1]:,} modules")
    ratio = medians["dependency-cruiser"] / medians["truegreen"]
    print(f"{ratio:.1f} times as fast, by the medians of {rounds}; the target is {_TARGET}")
    return ratio >= _TARGET


if __name__ == "__main__":
    if sys.argv[1:] == ["--ours"]:
        print_cold_graph(Path.cwd())
    else:
        sys.exit(not race(int(sys.argv[1]) if sys.argv[1:] else 5))
