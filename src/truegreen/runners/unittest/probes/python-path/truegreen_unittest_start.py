"""Watches a process from its start, and waits for it to import unittest.

Only that shows it to be the runner, and not a program that starts one. Until then nothing more is
loaded, since the project may have a module of the same name.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from truegreen_journal import PROBES, VARIABLE
from truegreen_watch import Watcher, leave_search_path, watch, watch_launcher

_HERE = os.path.dirname(os.path.abspath(__file__))
# These only start the runner. One that is not listed is watched as if it were a test.
_LAUNCHERS = ("poetry", "pipenv", "pdm", "hatch", "tox", "nox")


def start() -> None:
    """Called as Python starts."""
    if os.path.basename(sys.argv[0]) in _LAUNCHERS:
        watch_launcher()
        return
    watcher = watch()
    if "unittest" in sys.modules:
        _claim(watcher)
    else:
        sys.meta_path.insert(0, _AwaitsUnittest(watcher))


class _AwaitsUnittest:
    """A finder that leaves as soon as it has been asked for unittest."""

    def __init__(self, watcher: Watcher | None) -> None:
        self._watcher = watcher

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "unittest":
            return None
        spec = PathFinder.find_spec(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_claim(module: ModuleType) -> None:
            execute(module)
            if self in sys.meta_path:
                sys.meta_path.remove(self)
                _claim(self._watcher)

        spec.loader.exec_module = execute_and_claim  # type: ignore[method-assign]
        return spec


def _claim(watcher: Watcher | None) -> None:
    """Take the request away, so that a run which some test starts cannot answer in our name."""
    with open(os.environ.pop("TRUEGREEN_REQUEST"), "rb") as file:
        request = json.load(file)
    del os.environ["TRUEGREEN_ENTRY"]
    sys.path[:0] = [_HERE, PROBES]
    try:
        if "truegreen_capture" in sys.modules and VARIABLE in os.environ:
            watch()
        leave_search_path(f"{PROBES}/at-start")
        __import__("truegreen_unittest").install(request, watcher)
    finally:
        sys.path.remove(_HERE)
        sys.path.remove(PROBES)
