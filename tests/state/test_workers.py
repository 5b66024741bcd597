import os
from pathlib import Path

import pytest

from truegreen.state import workers
from truegreen.state.workers import Workers

JOBS = [(b"a" * (50_000 + number), b"a") for number in range(30)]
COUNTS = [len(content) for content, _ in JOBS]


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    # So that a worker can import this module's function.
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)


def count_and_tell_where(content, word):
    return content.count(word), os.getpid()


def run(jobs):
    counts, processes = zip(*Workers().map(count_and_tell_where, jobs), strict=True)
    return list(counts), set(processes)


def test_workers_answer_and_keep_the_order_of_their_jobs():
    counts, processes = run(JOBS)
    assert counts == COUNTS
    assert os.getpid() not in processes


def test_a_little_work_is_done_here():
    assert run(JOBS[:3]) == (COUNTS[:3], {os.getpid()})


def test_what_a_dead_worker_leaves_is_worked_out_here(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "/nonexistent")
    assert run(JOBS) == (COUNTS, {os.getpid()})
