"""Starts a script or `-m MODULE` that runs unittest, and writes the same report as `history_report`."""

import atexit
import json
import os
import runpy
import sys
import time
import unittest

_REPORT = os.environ.pop("HISTORY_REPORT")
_START = os.getcwd()
_seconds = {}
_failed = set()
_run_case = unittest.TestCase.__call__


def _timed(case, result=None):
    """A failure outside any case, such as that of an import, shows only in the exit status."""
    path = getattr(sys.modules.get(type(case).__module__), "__file__", "")
    if result is None or not path.startswith(_START):
        return _run_case(case, result)
    file = os.path.relpath(path, _START)
    faults = _count_faults(result)
    began = time.perf_counter()
    try:
        return _run_case(case, result)
    finally:
        _seconds[f"{file}::{case.id()}"] = time.perf_counter() - began
        if _count_faults(result) > faults:
            _failed.add(file)


def _count_faults(result):
    return len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)


def _write():
    with open(_REPORT, "w") as file:
        json.dump({"seconds": _seconds, "failed": sorted(_failed)}, file)


if __name__ == "__main__":
    unittest.TestCase.__call__ = _timed
    atexit.register(_write)
    del sys.argv[0]
    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
