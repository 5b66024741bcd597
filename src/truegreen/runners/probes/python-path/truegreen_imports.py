"""Hears of every import, even of a loaded module, without adding a frame to any stack.

Python asks a module's spec whether it is still initializing whenever the module is imported, and
sets that around its first run.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from opcode import opmap
from types import FrameType, ModuleType

from truegreen_callers import module_of
from truegreen_journal import Spy

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

_STATEMENTS = (opmap["IMPORT_NAME"], opmap["IMPORT_FROM"])
_PASSES_IMPORTS_ON = ("importlib", "_frozen_importlib", "_frozen_importlib_external", "pkgutil")
# These look up no name but one that the project's code spells out.
_LOOKS_UP_NOTHING = (
    "_pytest.",
    "unittest.mock.",
    "mock.",
    "importlib.resources.",
    "importlib._common.",
)
_NO_HOOK = "its Python imports modules in a way that cannot be watched"


class Imports:
    """Notes the project's modules that are got in a way which hides the names that are used."""

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher
        # Each is shown a module whose first run has just ended, and the frame that imported it.
        self.listeners: list[Callable[[ModuleType, FrameType], None]] = []
        # Is told whenever the first run of a module starts or ends.
        self.on_first_run: Callable[[bool], None] = lambda is_starting: None
        # How many modules there were when each package was last exposed.
        self._exposed: dict[str, int] = {}
        self._heard = 0
        # The files that are being imported, each with its path once its code has started.
        self._under_way: dict[str | None, str | None] = {}

    def start(self) -> None:
        """Install the hook, and spoil the record unless it is seen to work."""
        on_asked = self._watcher.guarded(self._on_asked)
        on_loaded = self._watcher.guarded(self._on_loaded)
        on_turn = self._watcher.guarded(self._on_turn)

        def is_initializing(spec: ModuleSpec) -> object:
            on_asked(spec.name)
            return spec.__dict__.get("_initializing", False)

        def set_initializing(spec: ModuleSpec, value: bool) -> None:
            was_initializing = spec.__dict__.get("_initializing", False)
            spec.__dict__["_initializing"] = value
            on_turn(spec, value)
            if bool(value) != bool(was_initializing):
                self.on_first_run(bool(value))
            if not value:
                on_loaded(spec.name)

        ModuleSpec._initializing = property(is_initializing, set_initializing)  # type: ignore[attr-defined]
        if sys.version_info < (3, 11):  # noqa: UP036 -- There, `import_module` does not ask the spec.
            bootstrap: Any = importlib._bootstrap
            bootstrap._sanity_check = Spy(
                bootstrap._sanity_check, lambda given, named: on_asked(given[0])
            )
        self._prove()

    def expose(self, name: str) -> None:
        """Whoever holds a package can reach the modules in it."""
        if not self._is_projects(name) or self._exposed.get(name) == len(sys.modules):
            return
        self._exposed[name] = len(sys.modules)
        for other, module in sys.modules.copy().items():
            if not f"{other}.".startswith(f"{name}."):
                continue
            path = file_of(module)
            if path and self._watcher.is_projects(path):
                self._watcher.journal.note("exposed", path)

    def on_module_started(self, file: str, path: str) -> None:
        """An import shows whether the module runs to its end. No other way to run one does."""
        if file in self._under_way:
            self._under_way[file] = path
        else:
            self._watcher.journal.note("started", path)
            self._watcher.journal.note("exposed", path)

    def _on_turn(self, spec: ModuleSpec, begins: bool) -> None:
        """Python has taken a module that failed out of `sys.modules` by the time that it ends."""
        if begins:
            self._under_way[spec.origin] = None
            return
        path = self._under_way.pop(spec.origin, None)
        if path and spec.name in sys.modules:
            self._watcher.journal.note("started", path)

    def _prove(self) -> None:
        for import_by_name in (__import__, importlib.import_module):
            self._heard = 0
            import_by_name("opcode")
            if not self._heard:
                self._watcher.journal.note("opaque", _NO_HOOK)

    def _is_projects(self, name: str) -> bool:
        namespace = namespace_of(sys.modules.get(name))
        path = namespace.get("__file__")
        if path is None and "__path__" in namespace:
            return True  # A namespace package may hold anyone's modules.
        return isinstance(path, str) and self._watcher.is_projects(path)

    def _on_asked(self, name: str) -> None:
        self._heard += 1
        if self._is_projects(name):
            self._judge(name, _importer())

    def _on_loaded(self, name: str) -> None:
        module = sys.modules.get(name)
        if module is None:
            return
        frame = _importer()
        if self._is_projects(name):
            self._judge(name, frame)
        for listener in self.listeners:
            listener(module, frame)

    def _judge(self, name: str, frame: FrameType) -> None:
        """The code shows which names are used only if the project plainly imports the module."""
        if f"{module_of(frame)}.".startswith(_LOOKS_UP_NOTHING):
            return
        is_statement = frame.f_code.co_code[frame.f_lasti] in _STATEMENTS
        if not (is_statement and self._watcher.is_projects(frame.f_code.co_filename)):
            self.expose(name)


def namespace_of(module: object) -> dict[str, Any]:
    """A module's globals. No lazy module is woken, and no stand-in for one is called."""
    if not issubclass(type(module), ModuleType):
        return {}
    namespace: dict[str, Any] = vars(ModuleType)["__dict__"].__get__(module)
    return namespace


def file_of(module: object) -> str | None:
    """The path of a module's file, if it has one."""
    path = namespace_of(module).get("__file__")
    if isinstance(path, str):
        return path
    return None


def _importer() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and _passes_imports_on(module_of(frame)):
        frame = frame.f_back
    return frame


def _passes_imports_on(module: str) -> bool:
    return module in _PASSES_IMPORTS_ON or module.startswith(("truegreen_", "importlib._bootstrap"))
