import os
import random
import sqlite3
import subprocess
import sys
import time

import pytest

from truegreen.ledger.passes import PASSES_PER_TEST, FilePass, GatePass, LastRun, Ledger
from truegreen.model import suite
from truegreen.model.shards import Timing
from truegreen.model.usage import Usage

A, B = suite.TestFile("a.test.js"), suite.TestFile("b.test.js")


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path, tmp_path)


def passing(test, tree, read="data.txt"):
    usage = Usage(modules={"a.js": (0, 2), "b.js": None}, read=(read,))
    return FilePass(test, tree, 1, 0, 0.5, usage, {"node_modules/a.js": 2**63})


def stored(ledger, key="key"):
    wanted = [(test, tree) for test, trees in ledger.passed_trees(key).items() for tree in trees]
    return ledger.file_passes(key, wanted)


@pytest.mark.parametrize("name", ["data.txt", os.fsdecode(b"caf\xe9.txt")])
def test_a_pass_comes_back_whole_under_its_own_key_only(ledger, name):
    ledger.add_file_passes("key", [passing(A, "t", name)])
    assert stored(ledger) == [passing(A, "t", name)]
    assert stored(ledger, "other") == []


def test_each_test_keeps_the_passes_that_were_last_of_use(ledger):
    for number in range(PASSES_PER_TEST + 3):
        ledger.add_file_passes("key", [passing(A, f"t{number}")])
        ledger.renew_file_passes("key", [passing(A, "t0")])
    trees = [found.tree for found in stored(ledger)]
    assert trees == ["t0", *(f"t{number}" for number in range(PASSES_PER_TEST + 2, 3, -1))]


def test_voiding_spares_other_tests_and_trees(ledger):
    ledger.add_file_passes("key", [passing(test, tree) for test in (A, B) for tree in ("1", "f")])
    ledger.void_file_passes("key", [A])
    ledger.void_file_passes("key", [B], "1")
    assert stored(ledger) == [passing(B, "f")]


@pytest.mark.parametrize("name", ["café.py", os.fsdecode(b"caf\xe9.py"), "caf\xc3\xa9.py", 'a"\\ b.py', "1"])
def test_a_test_may_have_any_name(ledger, name):
    test = suite.TestFile(name, name)
    ledger.add_file_passes("key", [passing(test, "1")])
    ledger.add_history("unit", {test: LastRun(True, 1.0)})
    assert stored(ledger) == [passing(test, "1")]
    assert ledger.history("unit") == {test: LastRun(True, 1.0)}
    ledger.void_file_passes("key", [test])
    assert stored(ledger) == []


def test_the_latest_pass_gives_way_to_one_on_the_preferred_tree(ledger):
    ledger.add_file_passes("key", [passing(A, "old")])
    ledger.add_file_passes("key", [passing(A, "new")])
    assert ledger.latest_passes("key") == ledger.latest_passes("key", "other") == [passing(A, "new")]
    assert ledger.latest_passes("key", "old") == [passing(A, "old")]


def test_times_from_elsewhere_keep_what_failed_here(ledger):
    ledger.set_last_run("lint", LastRun(True, 1.0))
    ledger.add_history("unit", {A: LastRun(True, 1.0)})
    times = {"lint": [Timing("lint", "", "", 2.0)], "unit": [Timing("unit", A.file, "", 3.0)]}
    for gate, own in times.items():
        ledger.add_times(gate, own)
        assert ledger.times(gate) == own
    assert (ledger.last_run("lint"), ledger.history("lint")) == (LastRun(True, 2.0), {})
    assert (ledger.last_run("unit"), ledger.history("unit")) == (None, {A: LastRun(True, 3.0)})


def test_pruning_removes_the_unused_ledgers_of_other_versions(ledger, tmp_path):
    ledger.add_gate_pass("key", ["tree"], GatePass())
    unused, used = tmp_path / "ledger-1.sqlite", tmp_path / "ledger-2.sqlite"
    unused.touch()
    used.touch()
    os.utime(unused, (0, 0))
    ledger.prune(time.time() - 60)
    assert set(tmp_path.iterdir()) == {used, ledger.path}
    assert ledger.gate_passes("key", ["tree"])


def test_a_value_under_another_name_is_not_believed(ledger):
    ledger.add_gate_pass("key", ["green"], GatePass())
    with sqlite3.connect(ledger.path) as connection:
        connection.execute("UPDATE gate_passes SET inputs = 'red'")
    assert ledger.gate_passes("key", ["green", "red"]) == {}


def test_flipped_bytes_never_give_another_pass_or_an_error(ledger, tmp_path):
    passes = [passing(test, f"t{number}") for test in (A, B) for number in range(8)]
    ledger.add_file_passes("key", passes)
    whole, chance, losses = ledger.path.read_bytes(), random.Random(0), 0
    places = [at for at, byte in enumerate(whole) if byte]
    for attempt in range(200):
        damaged, folder = bytearray(whole), tmp_path / str(attempt)
        for at in chance.sample(places, 3):
            damaged[at] = chance.randrange(256)
        folder.mkdir()
        (folder / ledger.path.name).write_bytes(damaged)
        opened = Ledger(folder, folder)
        found = stored(opened)
        assert all(one in passes for one in found)
        losses += len(found) < len(passes)
        opened.add_file_passes("key", passes[:1])
        opened.trim()
    assert losses > 100


def test_its_size_is_bounded(ledger):
    for number in range(60):
        ledger.add_file_passes(f"key{number}", [passing(A, "t", os.urandom(20_000).hex())])
        ledger.trim(200_000)
    assert ledger.path.stat().st_size < 300_000
    assert stored(ledger, "key59") and not stored(ledger, "key0")


def test_a_writer_that_is_killed_leaves_whole_batches(ledger, tmp_path):
    writer = f"""
import itertools, pathlib
from truegreen.ledger.passes import GatePass, Ledger
ledger = Ledger(pathlib.Path({str(tmp_path)!r}), pathlib.Path())
for number in itertools.count():
    ledger.add_gate_pass(str(number), map(str, range(500)), GatePass())
    print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-E", "-c", writer], stdout=subprocess.PIPE) as child:
        for _ in range(3):
            child.stdout.readline()
        child.kill()
    sizes = [len(ledger.gate_passes(str(number), map(str, range(500)))) for number in range(40)]
    assert sizes[0] == 500 and set(sizes) <= {0, 500}
