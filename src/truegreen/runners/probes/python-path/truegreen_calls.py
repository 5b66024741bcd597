"""Tells the calls that only the running test answers for from those whose results may outlast it.

The latter go to the process's journal, which counts for every later test too.
"""

from __future__ import annotations

import functools
import os
import sys
from _thread import get_ident
from types import CodeType, FrameType

from truegreen_callers import module_of, threads_at_work

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

    Fact = tuple[object, ...]

_STDLIB = f"{os.path.dirname(os.__file__)}/"
_RUNNERS = ("_pytest", "pluggy", "xdist", "execnet", "coverage")
_WRAPS = functools.update_wrapper.__code__
# To hear of a call takes time. So a function is hushed at each multiple of the first count, and
# counts for all later tests once hushing has been undone often enough to reach the second.
_HUSHED_AFTER = 500
_CARRIED_AFTER = 5000


class Calls:
    """Until `begin` is called, all calls go to the journal, and each function is heard of once."""

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self._journal = watcher.journal
        self._has_begun = False
        # The running test's facts, and by id, how often each function has started for it.
        self._own: set[Fact] | None = None
        self._counts: dict[int, int] = {}
        self._has_hushed = False
        # How many imports and wide set-ups are under way.
        self._carrying = 0
        # By id, each function of the project. Holding the code keeps the id its own.
        self._facts: dict[int, tuple[Fact, CodeType]] = {}
        # By id, the functions that may keep what they compute where no probe looks.
        self._memoizing: dict[int, CodeType] = {}
        self._may_be_memoizing: set[int] = set()
        # What a thread holds in its variables outlasts a test, if the thread does.
        self._older_threads: set[int] = set()
        os.register_at_fork(after_in_child=self._on_fork)

    def begin(self) -> None:
        """Keep the calls from now on apart, for one test."""
        if self._monitoring and not self._has_begun:
            self._has_hushed = True
        self._has_begun = True
        self._older_threads = threads_at_work()
        self.swap(set())

    def end(self) -> set[Fact]:
        """The facts about the calls since `begin`."""
        return self.swap(None) or set()

    def swap(self, facts: set[Fact] | None) -> set[Fact] | None:
        """Collect into `facts`, and return what was collected into until now."""
        before = self._own
        self._own = facts
        self._counts = {}
        self._unhush()
        return before

    def carry(self, is_starting: bool) -> None:
        """Something starts or ends whose result later tests may use without running it."""
        if is_starting:
            self._carrying += 1
            self._unhush()
        else:
            self._carrying = max(self._carrying - 1, 0)

    def note(self, fact: Fact) -> None:
        """Credit a call to whoever answers for it."""
        if self._own is None or self._outlasts_test():
            self._watcher.journal.note(*fact)
        else:
            self._own.add(fact)

    def on_start(self, code: CodeType, offset: int) -> object:
        """Handle the start of any code. Returns `DISABLE` to hear no more of it."""
        known = self._facts.get(id(code))
        if known is None:
            return self._on_other_start(code)
        fact = known[0]
        count = self._counts.get(id(code), 0) + 1
        self._counts[id(code)] = count
        if count >= _CARRIED_AFTER or id(code) in self._memoizing:
            self._watcher.journal.note(*fact)
        self.note(fact)
        if id(code) in self._memoizing:
            return self._on_memoizing()
        if fact in self._watcher.journal.written:
            return self._monitoring.DISABLE
        if count % _HUSHED_AFTER:
            return None
        self._has_hushed = True
        return self._monitoring.DISABLE

    def _on_other_start(self, code: CodeType) -> object:
        if fact := self._watcher.fact_of_call(code):
            self._facts[id(code)] = (fact, code)
            return self.on_start(code, 0)
        if id(code) in self._memoizing:
            return self._on_memoizing()
        if code is _WRAPS:
            self._on_wrapping(_started_frame())
            return None
        if not self._has_begun:
            return self._monitoring.DISABLE
        if self._watcher.is_projects(code.co_filename):
            if code.co_name == "<module>" and self._own is not None:
                self._own.add(("entered", code.co_filename))  # This test can show that it loads.
        elif _speaks_of_cache(code) and not _is_runners(_started_frame()):
            self._memoizing[id(code)] = code
            return self._on_memoizing()
        return self._monitoring.DISABLE

    def _on_wrapping(self, frame: FrameType) -> None:
        """`lru_cache` has no frame of its own, so the function that it wraps stands for it."""
        variables = frame.f_locals
        if hasattr(type(variables.get("wrapper")), "cache_info"):
            code = getattr(variables.get("wrapped"), "__code__", None)
            if type(code) is CodeType and not _is_pythons_own(code):
                self._memoizing[id(code)] = code

    def _on_memoizing(self) -> object:
        if not self._has_begun:
            return self._monitoring.DISABLE
        self._may_be_memoizing.add(get_ident())
        self._unhush()
        return None

    def _outlasts_test(self) -> bool:
        if self._carrying or self._watcher.journal is not self._journal:
            return True
        thread = get_ident()
        if thread in self._older_threads:
            return True
        if thread not in self._may_be_memoizing:
            return False
        frame: FrameType | None = sys._getframe()
        while frame and module_of(frame) != "_pytest.runner":
            if id(frame.f_code) in self._memoizing:
                return True
            frame = frame.f_back
        self._may_be_memoizing.discard(thread)
        return False

    def _unhush(self) -> None:
        if self._has_hushed:
            self._has_hushed = False
            self._monitoring.restart_events()

    def _on_fork(self) -> None:
        """What a forked child collects would be lost with it."""
        for fact in self.end():
            self._watcher.journal.note(*fact)
        self._carrying = sys.maxsize


def _started_frame() -> FrameType:
    """The frame whose start is being handled."""
    frame = sys._getframe()
    while frame.f_back and module_of(frame) in (__name__, "truegreen_watch"):
        frame = frame.f_back
    return frame


def _is_pythons_own(code: CodeType) -> bool:
    """Its caches only remember what would come out the same."""
    path = code.co_filename
    return path.startswith((_STDLIB, "<")) and "-packages/" not in path


def _speaks_of_cache(code: CodeType) -> bool:
    names = " ".join((*code.co_names, *code.co_freevars)).lower()
    return ("cache" in names or "memo" in names) and not _is_pythons_own(code)


def _is_runners(frame: FrameType) -> bool:
    package = module_of(frame).partition(".")[0]
    return package in _RUNNERS or package.startswith("truegreen_")
