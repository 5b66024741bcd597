"""A pytest plugin that writes each test's time, and the files that failed, to `$HISTORY_REPORT`.

pytest's JUnit report will not do: it puts an inherited test under the file that defines it.
"""

import json
import os

# Taken out of the environment, so that xdist's workers and a test's own pytest write nothing.
_REPORT = os.environ.pop("HISTORY_REPORT", None)
_seconds = {}
_failed = set()


def pytest_collectreport(report):
    if report.failed:
        _failed.add(report.nodeid.partition("::")[0])


def pytest_runtest_logreport(report):
    _seconds[report.nodeid] = _seconds.get(report.nodeid, 0) + report.duration
    if report.failed:
        _failed.add(report.nodeid.partition("::")[0])


def pytest_sessionfinish():
    if _REPORT:
        with open(_REPORT, "w") as file:
            json.dump({"seconds": _seconds, "failed": sorted(_failed)}, file)
