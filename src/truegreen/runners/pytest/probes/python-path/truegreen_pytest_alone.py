"""For a pytest that was forked to run one file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest

_THRESHOLD = (
    "pytest-cov's threshold cannot apply to files that each run alone. "
    "Turn it off with `--no-cov` in `args` and set a target in `[coverage]`, or remove `isolate`."
)


def keep_apart(
    config: pytest.Config, args: list[str], request: dict[str, Any], position: int
) -> None:
    """Turn xdist off, and give pytest-cov a data file of its own. Call it before that starts."""
    if config.pluginmanager.hasplugin("xdist"):
        args.append("-n0")
    if getattr(config.known_args_namespace, "cov_source", None):
        os.environ["COVERAGE_FILE"] = f"{request['answers']}.coverage-{position}.data"


class Alone:
    """A plugin that confines the run to one file."""

    def __init__(self, channel: Any, file: str) -> None:
        self._channel = channel
        self._way = {Path(file), *Path(file).parents}

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Refuse a coverage threshold, which one file cannot meet for all."""
        coverage = session.config.pluginmanager.getplugin("_cov")
        if coverage and coverage.options.cov_fail_under and not coverage.options.no_cov:
            coverage.options.cov_fail_under = 0
            self._channel.send(event="error", message=_THRESHOLD)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """As `pytest FILE` does, load no other folder's conftest."""
        is_package = collection_path.name == "__init__.py" and collection_path.parent in self._way
        if collection_path in self._way or is_package:
            return None
        return True
