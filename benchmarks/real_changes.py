"""The test time that the ledger chooses for real changes, against what the graph alone chooses.

`python -m benchmarks.real_changes [NAME...]`. A package is taken to a release and checked. Then each source file
that the next release changed is put in place, one at a time. A test weighs what it took when it last ran.
"""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from benchmarks.corpora import RECIPES, release
from benchmarks.replay.choosers import ISOLATED, Ours
from benchmarks.replay.edits import Edit
from benchmarks.replay.subjects import SUBJECTS, Subject, git, restore, working_copy
from benchmarks.timing import compile_truegreen
from truegreen.config.globs import matching

# Consecutive releases, and the paths that hold the package's code and tests.
_SERIES = {
    "zod": ([f"zod@4.6.{n}" for n in range(2, 8)], ("src",)),
    "fastify": ([f"fastify@5.12.{n}" for n in range(6, 11)], ("lib", "test", "fastify.js")),
    "click": (["click==8.4.1", "click==8.4.2", "click==8.5.0", "click==8.5.1"], ("src", "tests")),
}


def take_to(folder: Path, name: str, package: str) -> None:
    restore(folder)
    for part in _SERIES[name][1]:
        source = release(package) / part
        git(folder, "rm", "-r", "--quiet", part)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / part)
    for pattern in RECIPES[name].delete:
        for path in folder.glob(pattern):
            path.unlink()
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", package)


def changes(subject: Subject, old: Path, new: Path) -> Iterator[Edit]:
    for path in matching(subject.sources, sorted(str(file.relative_to(new)) for file in new.rglob("*"))):
        if (old / path).is_file() and (old / path).read_bytes() != (new / path).read_bytes():
            yield Edit("release", path, {path: (new / path).read_text()})


def compare(name: str, homes: Path, config: str) -> None:
    folder = working_copy(SUBJECTS[name], "releases")
    graph = Ours(folder, homes / "cold", by_graph=True)
    ledger = Ours(folder, homes / "warm", by_graph=False, config=config)
    count, by_graph, by_reason = 0, 0.0, Counter[str]()
    for old, new in pairwise(_SERIES[name][0]):
        take_to(folder, name, old)
        seconds = ledger.check()
        for edit in changes(SUBJECTS[name], release(old), release(new)):
            count += 1
            by_graph += sum(seconds.get(file, 0) for file in graph.reasons(edit) or ())
            for file, kind in (ledger.reasons(edit) or {}).items():
                by_reason[kind] += seconds.get(file, 0)
    reasons = ", ".join(f"{kind} {spent / by_reason.total():.0%}" for kind, spent in by_reason.most_common(5))
    name += ", isolated" * bool(config)
    print(f"{name}: {count} changed files; the ledger chooses {by_reason.total() / by_graph:.0%} of the graph's time")
    print(f"  by reason: {reasons}", flush=True)


if __name__ == "__main__":
    compile_truegreen()
    for wanted in sys.argv[1:] or _SERIES:
        for settings in ("", ISOLATED) if SUBJECTS[wanted].runner == "pytest" else ("",):
            with tempfile.TemporaryDirectory() as scratch:
                compare(wanted, Path(scratch), settings)
