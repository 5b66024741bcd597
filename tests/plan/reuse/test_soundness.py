"""No pass is reused where a real run of the test would do anything else. Set SEEDS for a longer search."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from scripts.toolchain import toolchain
from tests.graph.trees import Repository
from tests.plan.reuse.judging import TreeUnderTest
from tests.plan.reuse.programs import Python, PythonClasses, Script
from truegreen.ledger.passes import FilePass
from truegreen.model import suite
from truegreen.model.usage import Usage
from truegreen.syntax.languages import language_of

SEEDS = range(*map(int, os.environ.get("SEEDS", "0 80").split()))
EDITS = 8


def observe(kind, programs, versions):
    """For each program, what each of its tests did."""
    node = shutil.which("node", path=os.pathsep.join(map(str, toolchain().path)))
    here = Path(__file__).parent
    command = [node, here / "observe.mjs"] if kind is Script else [sys.executable, "-I", here / "observe.py"]
    runs = [
        {"files": files, "test": test}
        for program, files in zip(programs, versions, strict=True)
        for test in program.tests
    ]
    output = subprocess.run(command, input=json.dumps(runs), capture_output=True, text=True, check=True).stdout
    return {run["test"]: result for run, result in zip(runs, json.loads(output), strict=True)}


def usage_of(result, files):
    def indexes(path, ran):
        spans = language_of(path).function_spans(files[path].encode())
        called = [at for at, span in enumerate(spans) if list(span.end) in ran or [span.first_line, span.name] in ran]
        described = [at for at, span in enumerate(spans) if [span.first_line, span.name, "described"] in ran]
        return (*called, *(len(spans) + at for at in described))

    return Usage({path: indexes(path, ran) for path, ran in result["ran"].items()})


def together(versions):
    return {path: text for files in versions for path, text in files.items()}


def within(folder, differences):
    return {
        tree: {path: how for path, how in found.items() if path.startswith(f"{folder}/")}
        for tree, found in differences.items()
    }


@pytest.mark.parametrize("kind", [Script, Python, PythonClasses])
def test_a_pass_holds_only_where_the_test_would_do_the_same(kind, tmp_path):
    repository, programs = Repository(tmp_path), [kind(seed) for seed in SEEDS]
    originals = [program.files() for program in programs]
    files = together(originals)
    before, tree = observe(kind, programs, originals), repository.tree(files).id
    passes = {
        test: FilePass(suite.TestFile(test), tree, 1, 0, 0.0, usage_of(result, files))
        for test, result in before.items()
        if not result["failed"]
    }
    counts = Counter()
    for _ in range(EDITS):
        versions = [program.edited() for program in programs]
        after, now = observe(kind, programs, versions), TreeUnderTest(repository, together(versions), before)
        differences = now.tree.changes_from([tree])
        for program, old, new in zip(programs, originals, versions, strict=True):
            own = [passes[test] for test in program.tests if test in passes]
            now.loaded = {path for found in own for path in found.usage.modules}
            judge = now.judge(lambda _trees, folder=program.folder, found=differences: within(folder, found))
            for found in own:
                test, unproved = found.test.file, judge.unproved_loads(found, [], lambda _other: False)
                is_same = after[test]["trace"] == before[test]["trace"] and not after[test]["failed"]
                counts[judge.holds(found), is_same] += bool(unproved)
                if judge.holds(found) and not is_same:
                    assert any(no_longer_loads(path, own, after) for path in unproved), report(test, old, new)
    assert counts[False, False] > len(SEEDS), "too few edits changed what a test does"
    assert counts[True, True] > len(SEEDS), "too few harmless edits were told from the others"


def no_longer_loads(path, passes, after):
    """Then whichever test is run to load it fails."""
    return all(after[found.test.file]["failed"] for found in passes if path in found.usage.modules)


def report(test, old, new):
    texts = (
        f"== {path}\n{old[path]}" + (f"== is now\n{text}" if text != old[path] else "") for path, text in new.items()
    )
    return f"{test} would be reused\n{''.join(texts)}"
