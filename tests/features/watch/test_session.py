"""When a watch checks, with workers and a clock that the test plays itself."""

import random

import pytest

from truegreen.features.watch.messages import Began, Ended, Order, Superseded, Unchanged
from truegreen.features.watch.session import Session
from truegreen.features.watch.workers import Exited
from truegreen.model.verdict import Verdict


class Worker:
    def __init__(self):
        self.order = None
        self.tree = None
        self.superseded_by = []

    def send(self, message):
        if isinstance(message, Order):
            assert self.order is None
            self.order = message
        elif isinstance(message, Superseded):
            self.superseded_by.append(message.tree)

    def dismiss(self):
        pass


class World:
    """A working tree, and the display. A verdict's line is the tree that it is about."""

    def __init__(self, idle_seconds=None):
        self.now = 0.0
        self.tree = "0"
        self.workers = []
        self.orders = []
        self.shown = []
        self.session = Session(Order(), idle_seconds, self._new_worker, self, lambda: self.now)
        self.session.saved()

    def _new_worker(self):
        self.workers.append(Worker())
        return self.workers[-1]

    def begin(self, *, is_idle):
        pass

    def end(self, ended):
        self.shown.append(ended and ended.line)

    @property
    def busy(self):
        return [worker for worker in self.workers if worker.order]

    def step(self, worker, verdict=Verdict.PASS):
        if worker.tree is None and worker.order.unless_tree != self.tree:
            worker.tree = self.tree
            self.orders.append(worker.order)
            self.session.hear(worker, Began(self.tree))
            return
        ended = Ended(verdict=verdict, line=worker.tree, details=[], json="", has_run=True)
        self.session.hear(worker, ended if worker.tree else Unchanged())
        self.end_worker(worker)

    def end_worker(self, worker):
        self.workers.remove(worker)
        self.session.hear(worker, Exited(""))

    def settle(self, verdict=Verdict.PASS):
        while self.busy or self.session.seconds_until_due() is not None:
            if self.busy:
                self.step(self.busy[0], verdict)
            else:
                self.now += self.session.seconds_until_due()
                self.session.do_what_is_due()


@pytest.mark.parametrize("seed", range(40))
def test_the_last_verdict_is_of_the_last_tree_however_things_interleave(seed):
    chance = random.Random(seed)
    world = World(idle_seconds=3)
    for _ in range(60):
        move = chance.choice(["save", "save", "step", "step", "step", "time", "install", "key"])
        if move == "save":
            world.tree = chance.choice("0123")
            world.session.saved()
        elif move == "step" and world.busy:
            world.step(chance.choice(world.busy))
        elif move == "install":
            world.session.installing()
        elif move == "key":
            world.session.rerun()
        world.now += chance.random()
        world.session.do_what_is_due()
        unsuperseded = [worker for worker in world.busy if worker.tree and not worker.superseded_by]
        assert len(unsuperseded) <= 1
    world.settle()
    assert world.shown[-1] == world.tree
    assert len(world.workers) == 1


@pytest.mark.parametrize(("verdict", "idle_checks"), [(Verdict.PASS, 1), (Verdict.FAIL, 0)])
def test_one_idle_check_follows_a_pass_and_then_nothing_is_due(verdict, idle_checks):
    world = World(idle_seconds=60)
    world.settle(verdict)
    assert sum(order.idle_since is not None for order in world.orders) == idle_checks


def test_a_worker_that_is_killed_gives_no_pass_and_the_same_tree_is_checked_again():
    world = World()
    world.step(world.busy[0])
    world.end_worker(world.busy[0])
    world.settle()
    assert world.shown == ["INCOMPLETE | not checked: check-lost"]
    world.session.saved()
    world.settle()
    assert world.shown[-1] == "0"
