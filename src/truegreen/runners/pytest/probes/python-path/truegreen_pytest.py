"""The plugin that pytest is told to load. It is small, since pytest compiles it in every run.

Python cannot keep the probes' bytecode beside them, where a gate may not write. So unless an
installer has left it there for this Python, they are loaded with the gate's cache as its place.
"""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, ModuleType


def _load_probe() -> ModuleType:
    request_file = os.environ.get("TRUEGREEN_REQUEST")
    folders = []
    if request_file:
        cache = json.loads(Path(request_file).read_bytes())["cache"]
        runners = Path(__file__).parents[3]
        folders = [str(Path(__file__).parent), str(runners / "probes" / "python-path")]

    class CachingLoader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType | None:
            if os.path.exists(cache_from_source(self.path)):
                return super().get_code(fullname)
            usual = sys.pycache_prefix
            sys.pycache_prefix = f"{cache}/bytecode"
            try:
                return super().get_code(fullname)
            finally:
                sys.pycache_prefix = usual

    for folder in folders:
        sys.path_importer_cache[folder] = FileFinder(folder, (CachingLoader, [".py"]))
    # All that is loaded while the probe watches would seem to be a test's use of that cache.
    import truegreen_children  # noqa: F401
    import truegreen_pytest_plugin

    for folder in folders:
        sys.path_importer_cache.pop(folder, None)
    return truegreen_pytest_plugin


_probe = _load_probe()
pytest_load_initial_conftests = _probe.pytest_load_initial_conftests
pytest_configure_node = _probe.pytest_configure_node
pytest_cmdline_main = _probe.pytest_cmdline_main
pytest_configure = _probe.pytest_configure
