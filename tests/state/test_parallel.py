import signal
from threading import Barrier, Event, main_thread

import pytest

from truegreen.state.parallel import Task, in_background, map_parallel, run_after_needs, run_together

PATIENCE = 30


def fail(*_):
    raise ValueError("first")


def test_background_work_gives_its_result_or_its_error():
    assert in_background(lambda: 7)() == 7
    with pytest.raises(ValueError, match="first"):
        in_background(fail)()


def test_a_wait_can_end_before_the_work():
    release = Event()
    task = Task(release.wait)
    assert not task.wait(0)
    release.set()
    assert task.wait(PATIENCE)


def test_lanes_work_at_once_and_results_keep_their_order():
    together = Barrier(3, timeout=PATIENCE)

    def work(item, lane):
        together.wait()
        return item, lane

    results = map_parallel(work, range(9), 3)
    assert [item for item, _ in results] == list(range(9))
    assert {lane for _, lane in results} == {0, 1, 2}
    assert map_parallel(work, [], 3) == []


def test_no_item_starts_after_a_stop():
    stop = Event()

    def work(item, _lane):
        if item == 1:
            stop.set()
        return item

    assert map_parallel(work, range(5), 1, stop) == [0, 1]


def test_the_first_error_is_raised_once_all_have_ended():
    stop, ended = Event(), []

    def heed():
        ended.append(stop.wait(PATIENCE))
        raise KeyError("second")

    with pytest.raises(ValueError, match="first"):
        run_together([heed, fail], stop)
    assert ended == [True]


def test_an_interrupt_is_raised_once_all_have_ended():
    stop, ended = Event(), []
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)

    def works():
        yield lambda: ended.append(stop.wait(PATIENCE))
        signal.pthread_kill(main_thread().ident, signal.SIGUSR1)

    try:
        with pytest.raises(KeyboardInterrupt):
            run_together(works(), stop)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert ended == [True]


def test_what_needs_a_failure_begins_after_it_and_sees_the_stop():
    stop, seen = Event(), {}

    def work(name):
        seen[name] = stop.is_set()
        if name == "build":
            fail()

    with pytest.raises(ValueError, match="first"):
        run_after_needs({"test": ["build"], "build": ["install"], "install": []}, work, stop)
    assert list(seen.items()) == [("install", False), ("build", False), ("test", True)]


def test_what_is_needed_starts_first_so_that_an_interrupt_leaves_nobody_waiting(monkeypatch):
    started = []
    monkeypatch.setattr(
        "truegreen.state.parallel.run_together", lambda works, stop: started.extend(one.args[0] for one in works)
    )
    run_after_needs({"test": ["build"], "lint": [], "build": ["types"], "types": []}, print, Event())
    assert started == ["types", "build", "test", "lint"]
