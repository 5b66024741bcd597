"""Reads the state that no Python object holds: the process's, native objects', and the disk's."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextvars
import gc
import locale
import logging
import os
import pickle
import signal
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from truegreen_imports import namespace_of
from truegreen_journal import system
from truegreen_watch import Watcher

# pytest-timeout sets SIGALRM for each case.
_SIGNALS = sorted(signal.valid_signals() - {signal.SIGALRM})
_PYTESTS_VARIABLES = ("PYTEST_CURRENT_TEST", "COV_CORE_CONTEXT")
# Its context has a reading of its own, which sets one of these.
_DECIMALS_VARIABLES = ("current_context", "decimal_context")
# What a native object that has a state of its own can do.
_STATEFUL = ("close", "__next__", "__setitem__", "setstate", "put")
_GENERATORS = (("random", "_inst"), ("numpy.random.mtrand", "_rand"), ("faker.generator", "random"))
_BOOKS = ("__pycache__", ".pytest_cache", ".coverage", ".git")

Reader = Callable[[Any], object]


def process_readings() -> dict[str, object]:
    """The state of the process, as values that `is_same` can judge.

    A reading is missing while its module is not loaded.
    """
    found: dict[str, object] = {
        "environment": sorted(
            item for item in system.environ.items() if item[0] not in _PYTESTS_VARIABLES
        ),
        "working folder": _working_folder(),
        "umask": _umask(),
        "interpreter": [sys.getrecursionlimit(), gc.isenabled()],
        "locale": locale.setlocale(locale.LC_ALL),
        "signal handlers": [_signal.getsignal(number) for number in _SIGNALS],
        "context variables": _context(),
        "logging": [logging.root.manager.disable, *_loggers()],
    }
    if module := sys.modules.get("_socket"):
        found["socket timeout"] = module.getdefaulttimeout()
    if module := sys.modules.get("_csv"):
        found["csv"] = [module.field_size_limit(), module.list_dialects()]
    if module := sys.modules.get("_decimal"):
        context = module.getcontext()
        found["decimal context"] = [context.prec, context.rounding, repr(context.traps)]
    if module := sys.modules.get("asyncio.events"):
        found["event loop"] = _event_loop(module)
    return found


def generator_readings() -> dict[str, object]:
    """The generators that a whole process draws from.

    Once seeded, each file finds them where the last left off.
    """
    found: dict[str, object] = {}
    for module, name in _GENERATORS:
        generator = namespace_of(sys.modules.get(module)).get(name)
        if generator is not None:
            found[f"the random numbers of {module}"] = pickle.dumps(generator)
    return found


def _working_folder() -> str | None:
    try:
        return system.getcwd()
    except OSError:
        return None


def _umask() -> int:
    mask = system.umask(0o022)
    system.umask(mask)
    return mask


def _context() -> dict[str, object]:
    values = {variable.name: value for variable, value in contextvars.copy_context().items()}
    return {name: values[name] for name in sorted(values) if name not in _DECIMALS_VARIABLES}


def _loggers() -> Iterator[object]:
    """A logger that nobody has set up is as good as none."""
    for logger in [logging.root, *logging.root.manager.loggerDict.copy().values()]:
        if not isinstance(logger, logging.Logger):
            continue
        own_handlers = filter(_is_projects_handler, logger.handlers)
        handlers = [[handler, handler.level, handler.formatter] for handler in own_handlers]
        filters = list(logger.filters)
        settings = [logger.level, not logger.propagate, logger.disabled, filters, handlers]
        if any(settings):
            yield [logger.name, *settings]


def _is_projects_handler(handler: logging.Handler) -> bool:
    kind = type(handler)
    return kind is not logging.NullHandler and not kind.__module__.startswith("_pytest.")


def _event_loop(events: Any) -> object:
    """Once a loop has been set and taken away, `get_event_loop` makes no new one."""
    local = getattr(getattr(events, "_event_loop_policy", None), "_local", None)
    return [getattr(local, "_set_called", False), getattr(local, "_loop", None)]


def reader_for(kind: type) -> Reader | None:
    """How to read the state of a native type's instances.

    None if they have none but what they refer to.
    """
    name = f"{kind.__module__}.{kind.__name__}"
    if name in ("_io.StringIO", "_io.BytesIO"):
        return lambda stream: stream.closed or [kind.getvalue(stream), kind.tell(stream)]  # type: ignore[attr-defined]
    if name == "sqlite3.Connection":
        return lambda connection: [connection.total_changes, connection.in_transaction]
    if name == "_random.Random":
        return kind.getstate  # type: ignore[attr-defined,no-any-return]
    if name == "numpy.random.bit_generator.BitGenerator":
        return lambda generator: repr(generator.state)
    if name == "itertools.count":
        return kind.__repr__  # type: ignore[return-value]
    if name in ("builtins.bytearray", "array.array", "numpy.ndarray"):
        return lambda buffer: zlib.crc32(memoryview(buffer).tobytes())
    if name.startswith("_io.") and kind.__name__.endswith("Base"):
        return None
    if kind.__module__ in ("collections", "_thread", "weakref"):
        return None
    if issubclass(kind, (list, dict, set)):
        return None
    if any(method in vars(kind) for method in _STATEFUL):
        return unreadable
    return None


def unreadable(value: object) -> object:
    """A reading that differs from every other."""
    return object()


class Disk:
    """The tree, and the folders outside it that all test files have in common."""

    def __init__(self, watcher: Watcher) -> None:
        self._scratch = watcher.scratch
        self._root: str = watcher.settings["root"]
        self._left_out = {watcher.settings["folder"], *watcher.settings["lent"]}
        self._surveying = f"{os.path.dirname(watcher.settings['folder'])}/surveying"
        self._tops = list(dict.fromkeys([self._root, *self._scratch.common]))
        # None until something is about to change it.
        self._files: dict[str, object] | None = None
        # The same at the last `has_changed`.
        self._at_change: dict[str, object] | None = None
        self._may_have_changed = False

    def leave_out(self, path: str) -> None:
        """Never look at this path, or below it."""
        self._left_out.add(path)

    def before_change(self) -> None:
        """Take the first survey, which can wait until something is about to be written."""
        if self._files is None:
            self._files = self._at_change = self._survey(self._tops)
        self._may_have_changed = True

    def add(self, folders: list[str]) -> None:
        """Watch these folders too, from what they hold now."""
        self._tops += folders
        if folders and self._files is not None and self._at_change is not None:
            found = self._survey(folders)
            self._files.update(found)
            self._at_change.update(found)

    def has_changed(self) -> bool:
        """Whether the last `step` found the disk otherwise than it was at the last call."""
        before = self._at_change
        self._at_change = self._files
        return before is not self._files and before != self._files

    def step(self) -> bool:
        """Whether any file has come, gone or changed since the last call."""
        if not self._may_have_changed:
            return False
        before = self._files
        self._files = self._survey(self._tops)
        self._may_have_changed = False
        return before != self._files

    def _survey(self, tops: list[str]) -> dict[str, object]:
        """While one file is held open, the kernel's trace lays no listing to a test."""
        try:
            signal = system.open(self._surveying, system.appending)
        except OSError:  # There is no trace.
            return self._signatures(tops)
        try:
            return self._signatures(tops)
        finally:
            system.close(signal)

    def _signatures(self, tops: list[str]) -> dict[str, object]:
        found: dict[str, object] = {}
        waiting = list(tops)
        while waiting:
            for entry in self._entries(waiting.pop()):
                if entry.is_dir(follow_symlinks=False):
                    found[entry.path] = None
                    waiting.append(entry.path)
                else:
                    found[entry.path] = _signature(entry)
        return found

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with system.scandir(folder) as entries:
                return [entry for entry in entries if self._is_common(entry)]
        except OSError:
            return []

    def _is_common(self, entry: os.DirEntry[str]) -> bool:
        is_bookkeeping = entry.name in _BOOKS or entry.name.startswith(".coverage.")
        if is_bookkeeping or entry.path in self._left_out:
            return False
        return entry.path.startswith(f"{self._root}/") or not self._scratch.is_private(entry.path)


def _signature(entry: os.DirEntry[str]) -> object:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns
