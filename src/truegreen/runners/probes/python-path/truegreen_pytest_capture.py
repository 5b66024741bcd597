"""Tells the capture which test file is being imported, or run."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from typing import Any

import pytest


class Turns:
    """`position` gives a node's place in `tests`."""

    def __init__(self, capture: Any, tests: Sequence[str], position: Callable[[Any], int | None]) -> None:
        self._capture, self._tests, self._position = capture, tests, position

    def _turn_to(self, node: object) -> None:
        position = self._position(node)
        self._capture.turn_to("" if position is None else self._tests[position])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        self._turn_to(collector)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._turn_to(item)
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Each worker of xdist answers for its own counts."""
        self._capture.turn_to("")
        for test in () if hasattr(session.config, "workerinput") else self._tests:
            self._capture.complete(test)
