"""What truegreen has asked of this run, and the way to answer."""

from __future__ import annotations

import os
from typing import Any

from truegreen_journal import system


class Channel:
    """Sends events to truegreen, in which a test file goes by its position in the request."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.is_listing = request["tests"] is None
        self.positions = {test["file"]: index for index, test in enumerate(request["tests"] or ())}
        self.answers: str = request["answers"]
        # The files that may be imported, if the gate's `tests` leave others out of the suite.
        self._suite: set[str] | None = None
        if request["within"] is not None:
            self._suite = {*request["within"], *self.positions}
        self._descriptor = os.open(self.answers, system.appending)
        self._process = system.getpid()

    def may_import(self, file: str) -> bool:
        """Whether this run is to import a test file that discovery has found."""
        if self.is_listing:
            return False
        return self._suite is None or file in self._suite

    def send(self, **fact: object) -> None:
        """Write one event, as a line of JSON. A forked process does not speak for the run."""
        if system.getpid() == self._process:
            system.write(self._descriptor, f"{system.encode(fact)}\n".encode())

    def tell(self, event: str, file: str | None, **details: object) -> None:
        """Send an event about a file, if that was asked for."""
        if file in self.positions:
            self.send(event=event, test=self.positions[file], **details)

    def fail(self, file: str | None, title: str, message: str, *, in_case: bool) -> None:
        """Send a failure. One outside the files that were asked for is the whole run's."""
        if file not in self.positions:
            self.send(event="error", title=title, message=message)
        elif in_case:
            self.tell("case", file, outcome="failed", title=title, message=message)
        else:
            self.tell("error", file, title=title, message=message)
