"""Tells the capture which test file is being imported, or run."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from typing import Any

import pytest


class Turns:
    """`positions` gives each file's number, and `position` that of a node's file."""

    def __init__(
        self, capture: Any, positions: Mapping[str, int], position: Callable[[Any], int | None]
    ) -> None:
        self._capture = capture
        self._position = position
        self._tests: dict[int | None, str] = {number: file for file, number in positions.items()}

    def _turn_to(self, node: object) -> None:
        self._capture.turn_to(self._tests.get(self._position(node), ""))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        """What an import runs counts for the file that is being collected."""
        self._turn_to(collector)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        """What a case and its fixtures run counts for the case's file."""
        self._turn_to(item)
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Each worker of xdist answers for its own counts."""
        self._capture.turn_to("")
        if hasattr(session.config, "workerinput"):
            return
        for test in self._tests.values():
            self._capture.complete(test)
