"""Follows a process as it loads modules, and tells whether what its test files share changes."""

from __future__ import annotations

import functools
import operator
import re
import sys
import threading
from collections import defaultdict
from types import FrameType, ModuleType
from typing import NamedTuple

from truegreen_callers import threads_at_work
from truegreen_code import code_within
from truegreen_imports import file_of, namespace_of
from truegreen_imprint import Imprint
from truegreen_journal import system, text_of
from truegreen_objects import MISSING, is_same
from truegreen_readings import Disk, generator_readings, process_readings
from truegreen_state import NAMED, OWN, SURFACE, State
from truegreen_threads import Threads
from truegreen_watch import Watcher

_RUNNERS = ("_pytest", "pytest", "pluggy", "xdist", "execnet", "coverage", "pytest_cov", "__main__")
# Their state has a reading, and the rest of it comes and goes.
_READ_APART = ("logging", "importlib", "_frozen_importlib")
# Their state is bookkeeping that comes and goes.
_RESTLESS = (
    "threading",
    "weakref",
    "_weakrefset",
    "inspect",
    "pkgutil",
    "hypothesis.core",
    "hypothesis.internal",
    "hypothesis.strategies",
)
# These readings hold all of what they stand for.
_READ_IN_FULL = ("environment", "working folder", "context variables", "logging", "event loop")


class _Moment(NamedTuple):
    """What the process was like, apart from its objects."""

    readings: dict[str, object]
    modules: dict[str, ModuleType]
    search_path: list[str]


class Sharing:
    """Watches modules, the state of the process, and the disk."""

    def __init__(self, watcher: Watcher, unwatched: tuple[str, ...]) -> None:
        """`unwatched` names the modules whose state the runner puts back by itself."""
        self._watcher = watcher
        self._unwatched = tuple(f"{name}." for name in (*_RUNNERS, *_RESTLESS, *unwatched))
        self._thread = threading.get_ident()
        self.state = State(self._closeness)
        self.disk = Disk(watcher)
        # A test file's own names are nobody else's, unless other code names that file.
        self.test_files: set[str] = set()
        # For each name in the project's code, the files that have it.
        self._mentions: dict[str, set[str]] = defaultdict(set)
        self._closeness_by_name: dict[str, int | None] = {}
        self._watched: dict[str, tuple[object, int | None]] = {}
        # By name, the modules that are watched as closely as the project's code so far calls for.
        self._settled: dict[str, object] = {}
        # For each word, those of them that may call for more once some code mentions it.
        self._awaiting: dict[str, list[str]] = defaultdict(list)
        self._threads = Threads()
        # As `change` and `step` last found it.
        self._at_change = self._at_step = self._now()
        # A look has found a change, be it one that was undone later. The caller clears this.
        self.has_stirred = False
        # Is told of each change that a look finds.
        self.imprint: Imprint | None = None
        # The names of the modules that were loaded since the last `change`, as each one ended.
        self.loaded: list[str] = []
        self._loaded_at_step = 0
        for path in list(watcher.modules):
            self._learn_names(path)
        self._watch_modules()
        watcher.before_module = self._before_module
        watcher.before_change = self.disk.before_change
        watcher.imports.listeners.append(self._on_loaded)

    def close(self) -> None:
        """Let go of every object, so that what would have been collected is."""
        self._watcher.before_module = lambda path: None
        self._watcher.before_change = lambda: None
        self._watcher.imports.listeners.remove(self._on_loaded)
        self.state = State(self._closeness)
        self._at_change = self._at_step = _Moment({}, {}, [])
        self._watched = {}
        self._settled = {}

    def change(self, own_folder: str | None = None) -> str | None:
        """Words for something that has changed since the last call.

        Ignores `own_folder`, which pytest adds to the search path.
        """
        is_one_step = self._at_change is self._at_step
        found = self._step(own_folder)
        if not is_one_step:
            found = self._difference(self._at_change, self._at_step, own_folder)
        changes = [self.state.lasting_change(), found]
        if self.disk.has_changed():
            changes.append("a file")
        self._at_change = self._at_step
        self.loaded = []
        self._loaded_at_step = 0
        return next(filter(None, changes), None)

    def step(self) -> None:
        """Look within a file's turn, and set `has_stirred`. It hides nothing from `change`."""
        self._step(None)

    def _step(self, own_folder: str | None) -> str | None:
        self._threads.let_end()
        has_changed = self.state.step(self.imprint)
        has_written = self.disk.step()
        before = self._at_step
        self._at_step = self._now()
        found = self._difference(before, self._at_step, own_folder)
        is_leaned_on = any(map(self.is_leaned_on, self.submodules(self._loaded_at_step)))
        has_loaded = len(self.loaded) > self._loaded_at_step
        self._loaded_at_step = len(self.loaded)
        self.has_stirred |= has_changed or has_written or bool(found) or is_leaned_on
        if self.imprint and (has_written or is_leaned_on):
            self.imprint.spoil()
        if self.imprint and found:
            self._add_to(self.imprint, before, self._at_step)
        if has_loaded or found or len(before.modules) != len(self._at_step.modules):
            self._watch_modules()
        return found

    def _add_to(self, imprint: Imprint, before: _Moment, now: _Moment) -> None:
        for name, value in now.readings.items():
            if is_same(before.readings.get(name, value), value):
                continue
            is_in_full = name in _READ_IN_FULL or (name == "threads" and not threads_at_work())
            if not is_in_full:
                imprint.spoil()
            imprint.add(name, [value], self.state.place_of)
        if before.search_path != now.search_path:
            imprint.add("sys.path", [*now.search_path], self.state.place_of)
        if self._changed_modules(before.modules, now.modules):
            imprint.spoil()

    def _now(self) -> _Moment:
        return _Moment(self._read(), sys.modules.copy(), list(sys.path))

    def _difference(self, before: _Moment, now: _Moment, own_folder: str | None) -> str | None:
        for name, value in now.readings.items():
            if not is_same(before.readings.get(name, value), value):
                return name
        path_before = [entry for entry in before.search_path if entry != own_folder]
        path_now = [entry for entry in now.search_path if entry != own_folder]
        if path_now != path_before:
            return "sys.path"
        return self._changed_modules(before.modules, now.modules)

    def has_loaded_more(self, path: str) -> bool:
        """Whether this file's import did anything for others' imports, since the last check."""
        if sys.path != self._at_change.search_path:
            return True
        return any(file_of(sys.modules.get(name)) != path for name in self.loaded)

    def submodules(self, since: int = 0) -> list[str]:
        """The modules loaded since the last check that their package does not load by itself."""
        order = {name: index for index, name in enumerate(self.loaded[since:])}
        found = []
        for name, position in order.items():
            package, dot, _ = name.rpartition(".")
            if dot and order.get(package, -1) < position:
                found.append(name)
        return found

    def is_leaned_on(self, name: str) -> bool:
        """Whether some code writes `a.b` without importing it, and so needs another to have."""
        importers = set(self._mentions.get(name, ()))
        parts = name.split(".")
        users = self._mentions.get(parts[-1], set()) & self._mentions.get(parts[0], set())
        use = re.compile(rf"^(?!\s*(?:from|import)\s).*(?<![\w.'\"]){re.escape(name)}\b", re.M)
        return any(use.search(_text(path)) for path in users - importers)

    def may_read_builtin(self, name: str) -> bool:
        """Whether the project's code names the built-ins, or has this name and does not bind it."""
        importers = self._mentions.get("builtins", ())
        # pytest adds an import of that module to each file whose assertions it rewrites.
        if "__builtins__" in self._mentions or any(map(_names_builtins, importers)):
            return True
        users = self._mentions.get(name)
        if not users:
            return False
        modules = sys.modules.copy().values()
        return not users <= {file_of(one) for one in modules if name in namespace_of(one)}

    def _read(self) -> dict[str, object]:
        readings = {**process_readings(), "threads": self._threads.count()}
        if "seed" in self._mentions:
            readings.update(generator_readings())
        if "__subclasses__" in self._mentions:
            for kind in self.state.own_classes:
                subclasses = list(map(id, type.__subclasses__(kind)))
                readings[f"the subclasses of the class at {id(kind):x}"] = subclasses
        return readings

    def _changed_modules(
        self, before: dict[str, ModuleType], now: dict[str, ModuleType]
    ) -> str | None:
        """A module may come by being imported.

        It may not go, be replaced, or have a stand-in put under its name.
        """
        if list(before) == list(now) and all(map(operator.is_, before.values(), now.values())):
            return None
        for name, module in before.items():
            if now.get(name, MISSING) is not module:
                return f"sys.modules[{name!r}]"
        packages = {name.partition(".")[0] for name in self.loaded if self._closeness(name) != OWN}
        for name in now.keys() - before.keys():
            is_real = namespace_of(now[name]).get("__spec__") is not None
            if not is_real and name.partition(".")[0] not in packages:
                return f"sys.modules[{name!r}]"
        return None

    def _before_module(self, path: str) -> None:
        self._learn_names(path)
        if threading.get_ident() == self._thread:
            self._watch_modules()

    def _on_loaded(self, module: ModuleType, importer: FrameType) -> None:
        """Watch new modules from the moment at which the project's code has them in hand."""
        self.loaded.append(namespace_of(module).get("__name__", ""))
        if threading.get_ident() != self._thread:
            return
        if self._watcher.is_projects(importer.f_code.co_filename):
            self._watch_modules()
            for name, value in self._read().items():
                self._at_change.readings.setdefault(name, value)
                self._at_step.readings.setdefault(name, value)

    def _learn_names(self, path: str) -> None:
        for code in code_within(self._watcher.modules[path]):
            for name in code.co_names:
                for prefix in {name, *_packages_of(name), name.rpartition(".")[2]}:
                    self._mentions[prefix].add(path)
                    for module in self._awaiting.pop(prefix, ()):
                        self._settled.pop(module, None)
        self._closeness_by_name.clear()

    def _watch_modules(self) -> None:
        for name, module in sys.modules.copy().items():
            if self._settled.get(name, MISSING) is not module:
                self._watch_module(name, module)

    def _watch_module(self, name: str, module: object) -> None:
        before = self._watched.get(name)
        watched_as = None
        if before and before[0] is module:
            watched_as = before[1]
        spec = namespace_of(module).get("__spec__")
        if getattr(spec, "__dict__", {}).get("_initializing"):
            return
        if spec is not None:  # One that was made by hand may yet be given a file.
            self._settled[name] = module
        if watched_as in (NAMED, OWN):
            return
        closeness = None
        if stem := self._stem_if_one_files(module):
            self._awaiting[stem].append(name)
        else:
            closeness = self._closeness(name)
        if closeness == SURFACE:
            self._awaiting[name.partition(".")[0]].append(name)
        if closeness is not None and closeness != watched_as:
            self.state.add_module(module, closeness)
        self._watched[name] = (module, closeness)

    def _stem_if_one_files(self, module: object) -> str | None:
        """The last name of a test file's module, if no other code mentions it."""
        path = file_of(module)
        if path is None or path not in self.test_files:
            return None
        stem = path.rpartition("/")[2].removesuffix(".py")
        if self._mentions.get(stem, set()) <= {path}:
            return stem
        return None

    def _closeness(self, name: str) -> int | None:
        if name not in self._closeness_by_name:
            self._closeness_by_name[name] = self._find_closeness(name)
        return self._closeness_by_name[name]

    def _find_closeness(self, name: str) -> int | None:
        """A dependency is looked into if the project's code names it, and so may configure it."""
        path = file_of(sys.modules.get(name))
        if path and self._watcher.is_projects(path):
            return OWN
        if f"{name}.".startswith((*self._unwatched, "truegreen_")):
            return None
        package = name.partition(".")[0]
        if package in self._mentions and package not in _READ_APART:
            return NAMED
        return SURFACE


def _packages_of(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


@functools.cache
def _names_builtins(path: str) -> bool:
    return "builtins" in _text(path)


def _text(path: str) -> str:
    descriptor = system.open(path, 0)
    try:
        return text_of(system.read(descriptor, system.stat(path).st_size))
    finally:
        system.close(descriptor)
