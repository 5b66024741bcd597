"""The parts of Python's own library that open a path, or run code, with no audit event."""

from __future__ import annotations

import sys
from types import FrameType, ModuleType

from truegreen_imports import namespace_of
from truegreen_journal import Spy, spy_on_method

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

# By module, the functions whose arguments may be paths, and what each does with them.
_FUNCTIONS = {
    "_dbm": {"open": "database"},
    "_gdbm": {"open": "database"},
    "readline": {"read_init_file": "read", "read_history_file": "read"},
}
_SSL_METHODS = ("load_cert_chain", "load_verify_locations", "load_dh_params")
# By module, the function that starts an interpreter of its own, and words for that.
_INTERPRETERS = {
    "_interpreters": "a subinterpreter",
    "_xxsubinterpreters": "a subinterpreter",
    "_tkinter": "Tcl",
}


class Natives:
    """Puts spies on those functions."""

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher

    def start(self) -> None:
        """Do so in the modules that are loaded, and in each that is loaded later."""
        for name in (*_FUNCTIONS, *_INTERPRETERS, "ssl"):
            if name in sys.modules:
                self._on_loaded(sys.modules[name])
        self._watcher.imports.listeners.append(self._on_loaded)

    def _on_loaded(self, module: ModuleType, importer: FrameType | None = None) -> None:
        namespace = namespace_of(module)
        name = namespace.get("__name__", "")
        for function, kind in _FUNCTIONS.get(name, {}).items():
            if function in namespace:
                namespace[function] = Spy(namespace[function], self._noting(kind, slice(0, 1)))
        if name == "ssl" and "SSLContext" in namespace:
            for method in _SSL_METHODS:
                spy_on_method(namespace["SSLContext"], method, self._noting("read", slice(1, 3)))
        if name in _INTERPRETERS and "create" in namespace:
            doubt = f"it starts {_INTERPRETERS[name]}, which cannot be watched"
            note = self._watcher.guarded(
                lambda given, named: self._watcher.journal.note("opaque", doubt)
            )
            namespace["create"] = Spy(namespace["create"], note)

    def _noting(self, kind: str, positions: slice) -> Any:
        def look(given: tuple[object, ...], named: dict[str, object]) -> None:
            by_name = [value for name, value in named.items() if name.endswith(("file", "path"))]
            for path in (*given[positions], *by_name):
                self._watcher.touch(kind, path)

        return self._watcher.guarded(look)
