"""Tells the record, or the coverage capture, whose turn it is in unittest's process."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from truegreen_journal import Journal
from truegreen_unittest_channel import Channel
from truegreen_unittest_leaving import Leaving
from truegreen_watch import CLOSING, Watcher


class Turns:
    """A run has a record, or a capture, or neither. A fault of ours costs only the record."""

    def __init__(self, channel: Channel, watcher: Watcher | None) -> None:
        self._channel = channel
        self._watcher = watcher
        self._capture = getattr(sys.modules.get("truegreen_capture"), "current", None)
        self._leaving: Leaving | None = None
        # Whatever discovery finds now is listed as a test file or a package.
        self._is_searching = True
        if watcher:
            watcher.is_runners = self._is_unittests_own
            self._leaving = Leaving(watcher, channel.answers)

    def add_file(self, file: str) -> None:
        """This is a test file of the suite."""
        self._tell(Leaving.add_file, file)

    def begin_package(self) -> None:
        """What is imported now is no one file's doing."""
        self._tell(Leaving.begin_package)

    def begin_import(self, file: str) -> None:
        """A test file is about to be loaded."""
        self._is_searching = False
        self._count_for(file)
        self._tell(Leaving.begin_import, file)

    def end_import(self, file: str) -> None:
        """It has been loaded."""
        self._is_searching = True
        self._tell(Leaving.end_import, file)
        self._count_for("")

    def take_order(self, order: Sequence[str | None], *, has_turns: bool) -> None:
        """Learn the file of each case of the whole suite, in the order of a whole run."""
        self._is_searching = False
        self._tell(Leaving.take_order, order, has_turns)

    def begin_cases(self, file: str) -> None:
        """Some of a file's cases are about to be set up."""
        self._count_for(file)
        self._tell(Leaving.begin_cases, file)

    def end_cases(self, file: str) -> None:
        """They have been torn down."""
        self._tell(Leaving.end_cases, file)
        self._count_for("")

    def end_file(self, file: str) -> None:
        """Credit a file with what it has used."""
        if self._leaving:
            for mark in self._leaving.marks(file):
                self._channel.tell("used", file, **mark)

    def close(self) -> None:
        """All that is used from here on counts for every file."""
        self._tell(Leaving.close)
        if self._watcher:
            self._watcher.switch_to(Journal(self._watcher.settings["folder"], CLOSING))
        if self._capture:
            for file in self._channel.positions:
                self._capture.complete(file)

    def tangle(self) -> None:
        """Another suite runs after the files have ended, and may meet what any of them left."""
        if self._leaving:
            for file in self._channel.positions:
                self._channel.tell("used", file, journal=CLOSING, leaves="all")

    def _is_unittests_own(self, kind: str, subject: str, module: str) -> bool:
        """Such are the search for the suite's files, and the code that a report quotes."""
        if module == "unittest.loader" and self._is_searching:
            # A folder that gains this file is entered, but no commit puts one into git's own.
            steers = subject.endswith("/__init__.py") and "/.git/" not in subject
            return kind in ("listed", "probed", "measured") and not steers
        return module == "unittest.result" and subject.endswith(".py")

    def _tell(self, step: Callable[..., None], *given: object) -> None:
        if self._watcher:
            self._watcher.guarded(step)(self._leaving, *given)

    def _count_for(self, file: str) -> None:
        if not self._capture:
            return
        if file not in self._channel.positions:
            file = ""
        self._capture.turn_to(file)
