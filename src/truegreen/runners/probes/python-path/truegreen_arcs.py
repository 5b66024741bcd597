"""Has truegreen's own coverage.py trace this process, with none of the project's settings."""

from __future__ import annotations

import os
import re
import sys
import threading
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from truegreen_raises import Raises

_GREENLETS = (
    "it switched greenlets, which needs truegreen to be installed on the same version of Python"
)


def _is_coverage(name: str) -> bool:
    return name.partition(".")[0] == "coverage"


def _borrow(library: str) -> Any:
    """The project may have a coverage.py of its own, which an import must still find."""
    theirs = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_coverage(name)}
    sys.path.insert(0, library)
    try:
        return __import__("coverage")
    finally:
        sys.path.remove(library)
        for name in list(filter(_is_coverage, sys.modules)):
            del sys.modules[name]
        sys.modules.update(theirs)


def _under(folder: str) -> str:
    return re.sub(r"[][*?]", "?", folder) + "/**"


def _show_a_call() -> None:
    """Nothing is traced within greenlet's callback, so the tracer is told by hand."""
    for event in ("call", "return"):
        if tracer := sys.gettrace():
            tracer(sys._getframe(), event, None)


def _at_each_switch(action: Callable[[], None]) -> None:
    """In this thread, and in each that starts later."""
    greenlet = __import__("greenlet")
    start_tracer = threading.gettrace()

    def start_thread(*event: Any) -> Any:
        greenlet.settrace(lambda kind, given: action())
        return start_tracer and start_tracer(*event)

    greenlet.settrace(lambda kind, given: action())
    threading.settrace(start_thread)


class Arcs:
    """Traces the files under `root` from the moment that it is made.

    `lose` is told why, if the counts cannot be trusted.
    """

    def __init__(
        self, library: str, root: str, lent: list[str], lose: Callable[[str], None]
    ) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            coverage = _borrow(library)
            self._coverage = coverage.Coverage(
                data_file=None,
                config_file=False,
                branch=True,
                include=[_under(root)],
                omit=list(map(_under, lent)),
            )
            # The core that rests on `sys.monitoring` reports an arc once, and so for only one test
            # file.
            self._coverage.set_option("run:core", "ctrace")
            self._coverage.set_option(
                "run:disable_warnings", ["no-data-collected", "no-ctracer", "trace-changed"]
            )
            has_greenlets = bool(find_spec("greenlet"))
            is_fast = hasattr(coverage, "tracer")
            if has_greenlets and is_fast:
                self._coverage.set_option("run:concurrency", ["thread", "greenlet"])
            self._coverage.start()
        if has_greenlets:
            # The tracer lays one greenlet's lines to the file of another, until it next sees a
            # call.
            _at_each_switch(_show_a_call if is_fast else lambda: lose(_GREENLETS))
        self.raises = Raises()
        self.settle()

    def settle(self) -> None:
        """Take this thread for the main one, as it is after a fork."""
        self._tracer = sys.gettrace()
        self._thread = threading.get_ident()

    def was_displaced(self) -> bool:
        """Whether other code has taken the place of the tracer, which is then put back."""
        if threading.get_ident() != self._thread or sys.gettrace() == self._tracer:
            return False
        sys.settrace(self._tracer)
        return True

    def take(self) -> tuple[str, dict[str, dict[str, Any]]]:
        """Which exceptions were seen, and by file, what has run since the last call."""
        data = self._coverage.get_data()
        files = {
            path: {"arcs": arcs, "raised": []}
            for path in data.measured_files()
            if (arcs := data.arcs(path))
        }
        data.erase()
        seen, places = self.raises.take()
        real = {name: os.path.realpath(name) for name in {name for name, _, _ in places}}
        for name, line, is_stop in places:
            if real[name] in files:
                files[real[name]]["raised"].append((line, is_stop))
        return seen, files
