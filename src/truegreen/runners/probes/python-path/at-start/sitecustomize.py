"""Starts a Python child's record, then leaves the import system as the child would find it."""

import os
import sys


# Python 2 must be able to parse this file, so it has no annotations.
def _start():
    # type: () -> None
    here = os.path.dirname(__file__)
    before = set(sys.modules)
    sys.path[sys.path.index(here)] = os.path.dirname(here)
    # A runner that has no plugins names the module of its probe here.
    entry = os.environ.get("TRUEGREEN_ENTRY")
    try:
        if entry:
            _enter(entry)
        else:
            _watch(here)
    finally:
        sys.path.remove(os.path.dirname(here))
    added = {"sitecustomize"}
    # What coverage.py has imported must stay, since it traces the threads of only that one
    # `threading`.
    if "truegreen_capture" not in sys.modules:
        added.update(sys.modules.keys() - before)
    if entry:
        # The rest of that probe is yet to load, and must find the parts that are at work.
        added = {name for name in added if not name.startswith(("truegreen_", "linecache"))}
    # The two that stay hold a spy, and the interpreter's own filters.
    for name in added - {"_posixsubprocess", "warnings"}:
        del sys.modules[name]
    # If the project has none of its own, `site` takes the error for the usual lack of one.
    __import__("sitecustomize")


def _watch(here):
    # type: (str) -> None
    import truegreen_watch

    if truegreen_watch.watch_launcher():
        return
    truegreen_watch.watch()
    if "truegreen_capture" not in sys.modules:
        truegreen_watch.leave_search_path(here)


def _enter(entry):
    # type: (str) -> None
    folder, name = os.path.split(entry)
    sys.path.insert(0, folder)
    try:
        __import__(name).start()
    finally:
        sys.path.remove(folder)


def _step_aside():
    # type: () -> None
    """Lets a Python that is too old for the probe find the project's own `sitecustomize`."""
    sys.path.remove(os.path.dirname(__file__))
    del sys.modules["sitecustomize"]
    __import__("sitecustomize")


if sys.version_info >= (3, 9):  # noqa: UP036 -- A child may be any Python. An older one leaves no record.
    _start()
else:
    _step_aside()
