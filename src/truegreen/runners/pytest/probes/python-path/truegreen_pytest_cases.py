"""Tells what each case called, and whether it left something that a later case could meet."""

from __future__ import annotations

import inspect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import pytest
from truegreen_imprint import Imprint
from truegreen_journal import Journal
from truegreen_sharing import Sharing
from truegreen_state import NAMED, State
from truegreen_watch import Watcher

# With more shared objects than this, a look after each case would cost more than it saves.
_MOST_OBJECTS = 150_000

Fact = tuple[object, ...]
# Sends an event about a case.
Teller = Callable[..., None]


def name_of(item: pytest.Item) -> str:
    """What a case goes by from run to run. A method that is newly overridden makes another case."""
    function = getattr(item, "function", None)
    module = getattr(function, "__module__", "")
    return f"{item.nodeid.partition('::')[2]} {module}.{getattr(function, '__qualname__', '')}"


def _as_followed(fact: Fact) -> Fact:
    """An imprint stands for what a function did, but not for the declarations that it handed on."""
    if fact[0] == "called":
        return ("followed", *fact[1:])
    return fact


class Cases:
    """The cases of a file take turns, as the files do. If that is too costly, the file has one.

    What a module's or a class's fixture calls counts for the whole file.
    """

    def __init__(self, watcher: Watcher, sharing: Sharing, tell: Teller) -> None:
        self._watcher = watcher
        self._calls = watcher.calls
        self._sharing = sharing
        self._tell = tell
        self.is_on = False
        # Whether another run can tell by name and order which case left what.
        self.takes_imprints = False
        self._imprint = Imprint()
        # Some case of the file has left one.
        self.has_imprints = False
        self._has_leavers = False
        # Each function is written down once, and events give its place among those facts.
        self._functions = Journal(watcher.settings["folder"], f"{watcher.journal.name}-functions")
        self._numbers: dict[Fact, int] = {}
        # What the file's cases share and other files do not: its own names and its fixtures.
        self._state: State | None = None
        self._unreadable: set[str] = set()
        # The calls that count for the whole file, and those of its cases that left something of
        # which there is no imprint.
        self._of_file: set[Fact] = set()
        self._of_leavers: set[Fact] = set()
        self._of_case: dict[pytest.Item, set[Fact]] = defaultdict(set)
        self._item: pytest.Item | None = None
        self._has_left = False
        self._has_passed = False
        self._contacts = 0
        self._temporary_names = 0
        self._set_ups: Counter[tuple[object, ...]] = Counter()
        # For each fixture that is being torn down, what was being collected before.
        self._interrupted: dict[object, tuple[pytest.Item, set[Fact] | None]] = {}

    def turn_on(self, *, must: bool) -> None:
        """Tell the cases apart, if that is possible and worth it."""
        is_cheap = len(self._sharing.state) <= _MOST_OBJECTS
        self.is_on = self._watcher.hears_calls and (must or is_cheap)

    def begin_file(self, item: pytest.Item, *, last_has_left: bool) -> None:
        """If the last file left state behind, all later ones depend on the calls that made it."""
        if last_has_left:
            for fact in (*self._of_file, *self._of_leavers):
                self._watcher.journal.note(*fact)
        self._of_file = set()
        self._of_leavers = set()
        self._of_case.clear()
        self._unreadable = set()
        self.has_imprints = False
        self._has_leavers = False
        if self.is_on:
            self._state = self._sharing.state.inner()
            self._state.add_module(pytest, NAMED)  # Some suites keep their variables there.
            for holder in item.listchain():
                if isinstance(holder, pytest.Module):
                    self._state.add_file(vars(holder).get("_obj"))

    def begin(self, item: pytest.Item) -> None:
        """A case's turn begins."""
        self._item = item
        self._has_left = False
        self._has_passed = False
        self._contacts = self._watcher.contacts
        self._temporary_names = self._watcher.scratch.names_taken
        self._sharing.has_stirred = False
        self._imprint = Imprint()
        if self.is_on and self.takes_imprints:
            self._sharing.imprint = self._imprint
        else:
            self._imprint.spoil()
        self._calls.begin()
        # A case that is skipped depends on its function's marks.
        function = getattr(item, "function", None)
        code = getattr(inspect.unwrap(function), "__code__", None)  # type: ignore[arg-type]
        if isinstance(code, CodeType):
            self._watcher.note_call(code)
        if self._state is not None:
            # Several cases may be given one object.
            parameters = getattr(getattr(item, "callspec", None), "params", {})
            if not self._state.add_fixture(tuple(parameters.values()), item.nodeid):
                self.note_leaving()
            self._state.add_attributes(item.config, item.session)

    def note_pass(self) -> None:
        """The case's own function has passed."""
        self._has_passed = True

    def note_leaving(self) -> None:
        """The case has done something whose effect cannot be read."""
        self._has_left = True
        self._imprint.spoil()

    def look(self, *, is_fresh: bool = False) -> None:
        """Lay what has changed so far to the case. `is_fresh` if the process was just looked at."""
        if self._state is None:
            return
        if self._is_look_in_vain(self._state):
            self.note_leaving()
            return
        if not is_fresh:
            self._sharing.step()
        if self._state.step(self._sharing.imprint) or self._sharing.has_stirred:
            self._has_left = True
        self._sharing.has_stirred = False

    def _is_look_in_vain(self, state: State) -> bool:
        """Whether the case counts as leaving something anyway, or its file must run whole."""
        if state.doubt() or self._sharing.state.doubt():
            return True
        return self._has_leavers and not self.takes_imprints

    def overlook(self) -> None:
        """What has changed since the last look is no case's doing."""
        with self._without_imprint():
            self._sharing.change()
        self._sharing.has_stirred = False
        self._contacts = self._watcher.contacts

    @contextmanager
    def _without_imprint(self) -> Iterator[None]:
        imprint = self._sharing.imprint
        self._sharing.imprint = None
        yield
        self._sharing.imprint = imprint

    def end(self, journal: Journal | None) -> bool:
        """A case's turn ends, after a last look. Returns whether it left something.

        `journal` is its file's own.
        """
        item = self._item
        if item is None or journal is None:
            return False
        self._item = None
        self._sharing.imprint = None
        facts = self._calls.end()
        if self._state is None:
            self._of_file |= facts
        else:
            self._of_case[item] = facts
            if self._may_have_left_unseen(item, self._state):
                self.note_leaving()
            imprint = self._digest()
            self._report(
                item, facts, leaves=self._has_left, passed=self._has_passed, imprint=imprint
            )
        for fact in self._of_file - journal.written:
            journal.note(*fact)
        return self._has_left

    def _digest(self) -> str | None:
        """There is none if what was left may lead to a temporary file, which is not part of it."""
        if not self._has_left or self._watcher.scratch.names_taken > self._temporary_names:
            return None
        return self._imprint.digest()

    def begin_set_up(self) -> set[Fact] | None:
        """A module's or a class's fixture is being set up. Hand the result to `end_set_up`."""
        return self._calls.swap(self._of_file)

    def end_set_up(
        self, interrupted: set[Fact] | None, fixturedef: Any, value: object, *, has_folder: bool
    ) -> None:
        """Watch the fixture's value. What is written into a temporary folder cannot be seen."""
        self._calls.swap(interrupted)
        place = self.place_for(fixturedef)
        if self._state is not None and (has_folder or not self._state.add_fixture(value, place)):
            self._unreadable.add(fixturedef.argname)
        if owner := self._item:
            begin_teardown = self._watcher.guarded(self._begin_teardown)
            fixturedef.addfinalizer(lambda: begin_teardown(fixturedef, owner))

    def place_for(self, fixturedef: Any) -> tuple[object, ...]:
        """Names the value that a fixture has just given, among those of its other set-ups."""
        holder = None
        if self._item and fixturedef.scope in ("class", "module"):
            holder = self._item.nodeid.rpartition("::")[0]
        name = (fixturedef.baseid, fixturedef.argname, holder)
        self._set_ups[name] += 1
        return (*name, self._set_ups[name])

    def _begin_teardown(self, fixturedef: Any, owner: pytest.Item) -> None:
        if self._item:
            self.look()
            self._interrupted[fixturedef] = (owner, self._calls.swap(self._of_file))

    def end_teardown(self, fixturedef: Any) -> None:
        """It ends in whichever case comes last, so its effects go to the one that began it."""
        if fixturedef not in self._interrupted:
            return
        owner, interrupted = self._interrupted.pop(fixturedef)
        self._calls.swap(interrupted)
        if self._state is None:
            return
        has_left = self._has_left
        self._has_left = False
        with self._without_imprint():
            self.look()
        if self._has_left and owner is self._item:
            self.note_leaving()
            return
        if self._has_left:
            self._report(owner, self._of_case[owner], leaves=True, passed=False, imprint=None)
        self._has_left = has_left

    def _may_have_left_unseen(self, item: pytest.Item, state: State) -> bool:
        if self._watcher.contacts != self._contacts:
            return True
        if state.doubt() or self._sharing.state.doubt():
            return True
        return not self._unreadable.isdisjoint(getattr(item, "fixturenames", ()))

    def _report(
        self,
        item: pytest.Item,
        facts: set[Fact],
        *,
        leaves: bool,
        passed: bool,
        imprint: str | None,
    ) -> None:
        self._has_leavers |= leaves
        if imprint:
            self.has_imprints = True
            self._of_file.update(map(_as_followed, facts))
        elif leaves:
            self._of_leavers |= facts
        for fact in facts - self._numbers.keys():
            self._numbers[fact] = len(self._functions.written)
            self._functions.note(*fact)
        numbers = [self._numbers[fact] for fact in facts]
        journal = self._functions.name
        self._tell(
            item, journal=journal, calls=numbers, leaves=leaves, passed=passed, imprint=imprint
        )

    def close(self) -> None:
        """Let go of every object."""
        self._state = None
        self._of_case.clear()
