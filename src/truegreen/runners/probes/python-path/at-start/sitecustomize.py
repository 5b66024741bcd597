"""Starts the record of a Python child, then leaves the import system as the child would have found it."""

import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[sys.path.index(here)] = os.path.dirname(here)
    try:
        import truegreen_watch

        truegreen_watch.leave_search_path(here)
        truegreen_watch.watch()
    finally:
        sys.path.remove(os.path.dirname(here))
    del sys.modules["sitecustomize"]
    # If the project has none of its own, `site` takes the error for the usual lack of one.
    __import__("sitecustomize")


if sys.version_info >= (3, 9):  # noqa: UP036 -- A child may be any Python. An older one leaves no record.
    _start()
