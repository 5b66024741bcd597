"""Stands in for the search for shared state, in a suite whose files all count as sharing some."""

from __future__ import annotations

import sys

import pytest
from truegreen_journal import Journal
from truegreen_pytest_leaving import is_plain_test_file, is_test_file
from truegreen_watch import Watcher


def is_django_suite(config: pytest.Config) -> bool:
    """Whether pytest-django has set Django up.

    The files then share databases that no probe can read, and the plugin mixes their cases.
    """
    registry = getattr(sys.modules.get("django.apps"), "apps", None)
    return config.pluginmanager.hasplugin("django") and getattr(registry, "ready", False)


class Tangled:
    """Every file reaches every other, so nothing is compared and no case is left out."""

    def __init__(self, watcher: Watcher) -> None:
        self._files = Journal(watcher.settings["folder"], "files")

    def marks(self, file: str) -> dict[str, object]:
        """What the `used` event adds for this file."""
        return {"leaves": "all"}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """Note each test file."""
        if is_test_file(collector):
            file = str(collector.path)
            self._files.note("collected", file, is_plain_test_file(collector))
            self._files.note("left", file, "all")
