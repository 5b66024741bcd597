"""Ties what a pytest process used to the files that it ran.

Imports, wide fixtures and caches outlive a file, so each file is credited with all that came before
its end.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest
from truegreen_journal import Journal
from truegreen_watch import CLOSING, Watcher

# What pytest looks for that changes how a file is imported, or what it is given.
_STEERS = ("/conftest.py", "/__init__.py")
_SEARCHES = (
    "_pytest.main",
    "_pytest.pathlib",
    "_pytest.python",
    "_pytest.nodes",
    "_pytest.config",
    "_pytest.compat",
)
_QUOTES_CODE = (
    "_pytest._code",
    "_pytest.warnings",
    "_pytest.terminal",
    "_pytest.compat",
    "_pytest.skipping",
)
_KEEPS_BOOKS = (
    "_pytest.cacheprovider.",
    "_pytest.assertion.",
    "coverage.",
    "pytest_cov.",
    "xdist.",
    "execnet.",
)
_WRITES_REPORTS = ("_pytest.junitxml", "_pytest.logging", "_pytest.tmpdir", "_pytest.capture")


def is_pytests_own(kind: str, subject: str, module: str) -> bool:
    """Whether a fact is the runner's own affair.

    Such are the search for test files, the code that a report quotes, and the books that pytest and
    coverage keep.
    """
    if "/pytest-cache-files-" in subject:
        return True
    if kind == "written" and module.startswith(_WRITES_REPORTS):
        return True
    if f"{module}.".startswith(_KEEPS_BOOKS):
        is_config = subject.endswith(("rc", ".toml", ".cfg", ".ini"))
        return kind not in ("compiled", "program") and not is_config
    if module.startswith(_QUOTES_CODE) and kind in ("read", "measured") and subject.endswith(".py"):
        return True
    return module.startswith(_SEARCHES) and kind != "read" and not subject.endswith(_STEERS)


def note_settings(watcher: Watcher, path: object) -> None:
    """Note the file that pytest read before the probe began.

    The planner knows which parts of a `pyproject.toml` it heeds.
    """
    if str(path).endswith("/pyproject.toml"):
        watcher.journal.note("probed", str(path))
    else:
        watcher.touch("read", path)


class Closing:
    """A plugin that makes what a wide fixture's teardown uses an input of every file.

    Such a fixture ends in whichever file comes last.
    """

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._usual = watcher.journal
        self._closing = Journal(watcher.settings["folder"], CLOSING)

    def _begin(self) -> None:
        if self._watcher.journal is self._usual:
            self._watcher.switch_to(self._closing)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """Arrange to change journals just before a wide fixture is torn down."""
        yield
        if fixturedef.scope in ("package", "session"):
            fixturedef.addfinalizer(self._begin)  # The last to be added is the first to run.

    def pytest_fixture_post_finalizer(self) -> None:
        """Change back."""
        self._watcher.journal = self._usual

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, Any, None]:
        """All that is used from here on counts for every file."""
        self._begin()
        yield
        self._begin()
