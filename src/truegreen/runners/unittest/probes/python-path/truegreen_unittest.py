"""Lists unittest's suite, or runs only the files asked for and reports on them.

It steps in where a suite is loaded and where it is run, which every runner built on unittest does
alike. It runs in the project's interpreter, so it must load on Python 3.9, and never warn.
"""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Callable
from typing import Any

from truegreen_origins import editable_mappings
from truegreen_unittest_channel import Channel
from truegreen_unittest_loading import Loading, cases_in, wrap
from truegreen_unittest_running import Run
from truegreen_unittest_turns import Turns
from truegreen_watch import Watcher

__unittest = True  # Keeps our frames out of its reports.


def install(request: dict[str, Any], watcher: Watcher | None) -> None:
    """Called once unittest has been imported."""
    channel = Channel(request)
    turns = Turns(channel, watcher)
    loading = Loading(channel, turns)
    probe = _Probe(channel, turns, loading)
    wrap(unittest.BaseTestSuite, "__call__", probe.run_suite)
    wrap(unittest.TestSuite, "run", probe.run_suite)


class _Probe:
    """The first suite that is run is the gate's. Any other runs as it is, and unobserved."""

    def __init__(self, channel: Channel, turns: Turns, loading: Loading) -> None:
        self._channel = channel
        self._turns = turns
        self._loading = loading
        self._has_begun = False
        # It has ended, and no other has begun since.
        self._has_ended = False
        if channel.is_listing:
            loading.after_load = self._spare_django

    def run_suite(self, run: Callable[..., Any], suite: Any, result: Any, *rest: Any) -> Any:
        if self._has_ended:
            self._has_ended = False
            self._turns.tangle()
        if self._has_begun or self._loading.is_busy:
            return run(suite, result, *rest)
        self._has_begun = True
        if self._channel.is_listing:
            self._list(suite)
        observed = Run(self._channel, self._turns, self._loading, suite, result)
        returned = run(suite, result, *rest)
        observed.finish()
        self._has_ended = True
        return returned

    def _spare_django(self) -> None:
        """Django asks this of a finished suite, and then takes long to set up its databases."""
        runner = getattr(sys.modules.get("django.test.runner"), "DiscoverRunner", None)
        if runner is not None:
            runner.get_databases = lambda runner, suite: self._list(suite)

    def _list(self, suite: Any) -> None:
        opening = None
        if "django.test" in sys.modules:
            opening = "Django loads its apps by convention"
        elif self._loading.has_hook:
            opening = "a package's load_tests may load any module"
        elif not all(map(self._loading.owner_of, cases_in(suite))):
            opening = "the command adds tests that belong to no file"
        self._channel.send(
            tests=list(self._loading.files),
            packages=self._loading.packages,
            search=[os.path.abspath(entry) for entry in sys.path],
            editable=editable_mappings(),
            opening=opening,
        )
        os._exit(0)
