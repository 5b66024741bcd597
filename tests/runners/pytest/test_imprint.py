"""Two runs have the same imprint if they leave the same, and only then."""

import collections
import dataclasses
import datetime
import decimal
import functools
import importlib
import pathlib
import random
import re
import socket
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

from truegreen.runners.protocol import PROBES


@dataclasses.dataclass
class Box:
    held: object


@dataclasses.dataclass(slots=True)
class Slotted:
    held: object


class Listing(list):
    def __reduce_ex__(self, protocol):
        raise AssertionError("the probe ran the project's code")

    __iter__ = __eq__ = __repr__ = __reduce_ex__


LEAVES = [
    int,
    float,
    str,
    decimal.Decimal,
    datetime.timedelta,
    lambda number: {"a", str(number)},
    lambda number: datetime.date(2020, 1, number),
    lambda number: re.compile(str(number)),
    lambda number: pathlib.Path(str(number)),
    lambda number: eval(f"lambda: {number}", {}),
    lambda number: (Box, Slotted)[number - 1],
]
HOLDERS = [
    Box,
    Slotted,
    lambda held: [held],
    lambda held: (0, held),
    lambda held: Listing([held]),
    lambda held: {"key": held},
    lambda held: collections.OrderedDict(a=held),
    lambda held: collections.defaultdict(list, a=held),
    lambda held: collections.deque([held]),
    lambda held: types.SimpleNamespace(a=held),
    lambda held: functools.partial(print, held),
    lambda held: lambda: held,
    lambda held: lambda default=held: None,
    lambda held: type("Local", (), {"a": held})(),
    lambda held: [held].append,
]


@pytest.fixture
def imprint_of(monkeypatch):
    """The digest of what a function does to a module that has two lists."""
    monkeypatch.syspath_prepend(PROBES / "python-path")
    state_module = importlib.import_module("truegreen_state")

    def imprint_of(change):
        module = types.ModuleType("app")
        module.first = []
        module.second = []
        state = state_module.State(lambda name: state_module.OWN if name == "app" else None)
        state.add_module(module, state_module.OWN)
        imprint = state_module.Imprint()
        change(module)
        assert state.step(imprint)
        return imprint.digest()

    return imprint_of


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_shows_however_deep_it_lies(imprint_of, seed):
    choices = random.Random(seed)

    def leaving(number, leaf, holders):
        value = functools.reduce(lambda held, holder: holder(held), holders, leaf(number))
        return imprint_of(lambda module: module.first.append(value))

    for leaf in LEAVES * 5:
        holders = choices.choices(HOLDERS, k=choices.randrange(4))
        once, again, other = (leaving(number, leaf, holders) for number in (1, 1, 2))
        assert once == again
        assert None not in (once, other)
        assert once != other


def test_it_tells_places_and_identities_apart(imprint_of):
    changes = [
        "app.first.append(1)",
        "app.second.append(1)",
        "app.third = app.first",
        "app.third = app.second",
        "app.third = []",
        "app.third = [[]] * 2",
        "app.third = [[], []]",
        "app.first, app.second = [app.second], [app.first]",
        "app.first, app.second = [app.first], [app.second]",
        "del app.first",
    ]
    imprints = {imprint_of(lambda app, change=change: exec(change, {"app": app})) for change in changes}
    assert len(imprints - {None}) == len(changes)


def test_what_cannot_be_read_has_none(imprint_of):
    with socket.socket() as connection:
        for value in (connection, iter([1]), list(range(50_000))):
            assert imprint_of(lambda module, value=value: module.first.append(value)) is None


def test_a_pools_thread_holds_state_only_while_it_has_a_job(monkeypatch):
    monkeypatch.syspath_prepend(PROBES / "python-path")
    threads_at_work = importlib.import_module("truegreen_callers").threads_at_work
    begun, released = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(threading.get_ident).result()
        pool.submit(lambda: (begun.set(), released.wait()))
        begun.wait()
        was_at_work = worker in threads_at_work()
        released.set()
        deadline = time.monotonic() + 10
        while worker in threads_at_work() and time.monotonic() < deadline:
            time.sleep(0.001)
        assert (was_at_work, worker in threads_at_work()) == (True, False)
