"""Writes down what this Python process uses, a fact to a line and at once, so that a kill loses nothing.

It runs in the project's interpreter, so it must load on Python 3.9, and never warn.
"""

from __future__ import annotations

import json
import linecache
import os
import sys
from importlib.machinery import FileFinder
from types import CodeType

from truegreen_callers import as_meant, caller, module_of
from truegreen_journal import Journal, Spy, system, text_of

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

VARIABLE = "TRUEGREEN_JOURNAL"
PROBES = os.path.dirname(os.path.abspath(__file__))
_STDLIB = os.path.dirname(os.__file__)
_IS_FUNCTION = 0x2  # CO_NEWLOCALS, which modules and class bodies lack.


class Watcher:
    """`settings` says where the journals go, and where the tree and its lent folders are."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.journal = Journal(settings["folder"], settings["name"])
        # Whether a fact is the runner's own affair, given its kind, its subject and the module that caused it.
        self.is_runners: Callable[[str, str, str], bool] = lambda kind, subject, module: False
        self._inside = (f"{settings['root']}/", f"{settings['checkout']}/")
        self._lent = tuple(f"{folder}/" for folder in settings["lent"])
        self._dull = (f"{_STDLIB}/", f"{PROBES}/", f"{settings['folder']}/", "/dev/", "/proc/", "/sys/")
        self._temporary = f"{system.environ.get('TMPDIR', '/tmp').rstrip('/')}/"
        self._monitoring: Any = None
        self._events: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "exec": self._on_exec,
            "import": lambda name, path, *rest: self.touch("loaded", path),
            "sqlite3.connect": self._on_database,
            "ctypes.dlopen": lambda path: self.touch("read", path if "/" in str(path) else None),
            "os.symlink": self._on_symlink,
            **dict.fromkeys(("os.listdir", "os.scandir"), lambda path: self.touch("listed", path or ".")),
            **dict.fromkeys(("os.rename", "os.link"), lambda path, *rest: self.touch("read", path)),
            **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.chdir", "os.chmod"), self._on_question),
            **dict.fromkeys(("os.system", "os.exec"), lambda path, *rest: self.tell("program", text_of(path))),
        }

    def start(self) -> None:
        for module in list(sys.modules.values()):
            self.touch("loaded", getattr(module, "__dict__", {}).get("__file__"))
        self._watch_calls()
        self._watch_questions()
        self._watch_source_lines()
        self._watch_lookups()
        events = {name: self.guarded(action) for name, action in self._events.items()}

        def audit(event: str, given: tuple[Any, ...]) -> None:
            if event in events:
                events[event](*given)

        sys.addaudithook(audit)

    def guarded(self, action: Callable[..., Any]) -> Callable[..., Any]:
        """Makes `action` safe to call from inside a test: a fault of ours costs the record, and nothing else."""
        is_finalizing, fault = sys.is_finalizing, Exception

        def guard(*given: Any) -> Any:
            try:
                return action(*given)
            except fault:
                return None if is_finalizing() else self.journal.spoil()

        return guard

    def switch_to(self, journal: Journal) -> None:
        """From here on, `journal` hears of all that is used, even if it was used before."""
        self.journal = journal
        if self._monitoring:
            self._monitoring.restart_events()

    def tell(self, kind: str, subject: str) -> None:
        if not self.is_runners(kind, subject, module_of(caller())):
            self.journal.note(kind, subject)

    def touch(self, kind: str, given: object) -> None:
        path = self._watched(given)
        if path is None or (kind, path) in self.journal.written:
            return
        if kind == "loaded" or self._is_installed(path):
            if kind in ("loaded", "read") and "/__pycache__/" not in path:
                self.journal.note(kind, path)
        elif "/__pycache__" not in path and (meant := as_meant(kind, path)):
            self.tell(meant, path)

    def _watched(self, given: object) -> str | None:
        """The path from the file system's root. One outside the tree may lead into it through a symlink."""
        try:
            path = text_of(system.fspath(given))  # type: ignore[call-overload]
            path = path if path.startswith("/") else f"{system.getcwd()}/{path}"
        except (TypeError, OSError):
            return None
        if path.startswith(self._dull):
            return path if "-packages/" in path else None
        return path if f"{path}/".startswith(self._inside) or not path.startswith(self._temporary) else None

    def _is_installed(self, path: str) -> bool:
        return path.startswith(self._lent) or ("-packages/" in path and not path.startswith(self._inside))

    def _on_open(self, path: object, mode: object, flags: int) -> None:
        self.touch("probed" if flags & system.replacing else "read", path)

    def _on_question(self, path: object, *rest: object) -> None:
        self.touch("probed", path)

    def _on_symlink(self, target: str, link: str, *rest: object) -> None:
        path = text_of(target)
        self.touch("linked", path if path.startswith("/") else f"{text_of(link)}/../{path}")

    def _on_database(self, database: str) -> None:
        name = text_of(system.fspath(database))
        if name and ":memory:" not in name and "mode=memory" not in name:
            self.touch("database", name.removeprefix("file:").removeprefix("//").partition("?")[0])

    def _on_exec(self, code: object) -> None:
        if isinstance(code, CodeType) and not code.co_filename.startswith("<"):
            path = self._watched(code.co_filename)
            if path:
                is_counted = self._monitoring and not self._is_installed(path)
                self.journal.note("entered" if is_counted else "loaded", path)

    def _watch_calls(self) -> None:
        """Tracing would cost more than twice the run, so before Python 3.12 files are taken whole."""
        monitoring = getattr(sys, "monitoring", None)
        tool = next((number for number in (4, 3) if monitoring and not monitoring.get_tool(number)), None)
        if not monitoring or tool is None:
            return

        def on_start(code: CodeType, offset: int) -> object:
            if code.co_flags & _IS_FUNCTION and not code.co_name.startswith(("<", "__annotate__")):
                path = None if code.co_filename.startswith("<") else self._watched(code.co_filename)
                if path and not self._is_installed(path):
                    self.journal.note("called", path, code.co_firstlineno, code.co_name)
            return monitoring.DISABLE

        monitoring.use_tool_id(tool, "truegreen")
        monitoring.register_callback(tool, monitoring.events.PY_START, self.guarded(on_start))
        monitoring.set_events(tool, monitoring.events.PY_START)
        self._monitoring = monitoring

    def _watch_questions(self) -> None:
        """These raise no audit event."""
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        for name, kind in (("stat", "measured"), ("lstat", "measured"), ("access", "probed"), ("readlink", "probed")):
            original = getattr(os, name)
            look = self.guarded(lambda given, named, kind=kind: self.touch(kind, (*given, named.get("path"))[0]))
            spy = Spy(original, look)
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                able.update([spy] * (original in able))
            for owner in (os, accessor):
                if getattr(owner, name, None) is original:
                    setattr(owner, name, spy)

    def _watch_source_lines(self) -> None:
        """Lines that the runner fetched for a report are kept, and shown to a test with no second read."""

        def look(given: tuple[object, ...], named: dict[str, object]) -> None:
            name = text_of((*given, named.get("filename"))[0])
            self.touch("read", None if name.startswith("<") else name)

        linecache.getlines = Spy(linecache.getlines, self.guarded(look))

    def _watch_lookups(self) -> None:
        """An import asks a cached listing, so the names that it wanted are noted in place of that."""
        find_spec = FileFinder.find_spec

        def find_noting(finder: FileFinder, fullname: str, target: Any = None) -> Any:
            base = f"{finder.path}/{fullname.rpartition('.')[2]}"
            path = self._watched(base)
            if path and not self._is_installed(path):
                self.journal.note("sought", path)
            return find_spec(finder, fullname, target)

        FileFinder.find_spec = find_noting  # type: ignore[assignment,method-assign]


def watch(name: str | None = None) -> Watcher | None:
    """Start, if a record or coverage was asked for. The variable is taken away, so that no test sees it.

    `name` is for a journal other than the one that was asked for.
    """
    from truegreen_children import watch_children  # It needs this module.

    if not (settings := json.loads(system.environ.get(VARIABLE) or "null")):
        return None
    try:
        if "capture" in settings:
            __import__("truegreen_capture").capture(settings)
            return None
        del system.environ[VARIABLE]
        watcher = Watcher({**settings, "name": name or settings["name"]})
    except OSError:
        return None
    watcher.start()
    watch_children(watcher)
    return watcher


def leave_search_path(folder: str) -> None:
    """Take the probes out of the `PYTHONPATH` that tests and their children see."""
    rest = [entry for entry in os.environ.get("PYTHONPATH", folder).split(os.pathsep) if entry != folder]
    os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if not rest:
        del os.environ["PYTHONPATH"]
