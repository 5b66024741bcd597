import os

from truegreen.graph.workers import Workers

JOBS = [(b"a" * (50_000 + number), b"a") for number in range(30)]


def test_answers_keep_the_order_of_their_jobs():
    assert Workers().map(bytes.count, JOBS) == [len(content) for content, _ in JOBS]


def test_what_a_dead_worker_leaves_is_worked_out_here(monkeypatch):
    monkeypatch.setitem(os.environ, "PYTHONHOME", "/nonexistent")
    assert Workers().map(bytes.count, JOBS) == [len(content) for content, _ in JOBS]
