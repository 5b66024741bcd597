"""Writes down what this Python process uses, a fact to a line and at once, so that a kill loses nothing.

It runs in the project's interpreter, so it must load on Python 3.9, and never warn.
"""

from __future__ import annotations

import json
import linecache
import os
import sys
from importlib.machinery import FileFinder
from stat import S_ISREG
from types import CodeType

from truegreen_callers import as_meant, caller, is_shown_entries, module_of
from truegreen_code import Code
from truegreen_imports import Imports, file_of
from truegreen_journal import Journal, Spy, system, text_of
from truegreen_natives import Natives
from truegreen_scratch import Scratch

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

VARIABLE = "TRUEGREEN_JOURNAL"
# The journal whose facts count for every test file.
CLOSING = "closing"
PROBES = os.path.dirname(os.path.abspath(__file__))
# Holds a folder for each runner, with that runner's own probes.
RUNNERS = os.path.dirname(os.path.dirname(PROBES))
STDLIB = os.path.dirname(os.__file__)
_IS_FUNCTION = 0x2  # CO_NEWLOCALS, which modules and class bodies lack.
# The last release whose ways to reach a file are known.
_NEWEST = (3, 15)
# Audit events that name no file, or that come with others which do. Any other may be a read of a path that it names.
_PLAIN_EVENTS = (
    *(
        "array.",
        "builtins.",
        "code.",
        "compile",
        "cpython.",
        "ctypes.",
        "fcntl.",
        "function.",
        "gc.",
        "glob.",
        "http.",
    ),
    *(
        "marshal.",
        "mmap.",
        "object.",
        "pathlib.",
        "resource.",
        "shutil.",
        "signal.",
        "socket.",
        "sys.",
        "time.",
    ),
    *(
        "_thread.",
        "urllib.",
        "subprocess.",
        "_posixsubprocess.",
        "sqlite3.connect/",
        "os.posix_spawn",
        "os.fork",
    ),
    *("os.kill", "os.putenv", "os.unsetenv", "os.walk", "os.fwalk"),
)
# What these functions of `os` do with a path. They raise no audit event.
_QUESTIONS = {
    "stat": "measured",
    "lstat": "measured",
    "statx": "measured",
    "access": "probed",
    "readlink": "probed",
}
# What another test file need not answer for, unless the file that did it left state behind.
OWN_AFFAIRS = ("program", "database")


class Watcher:
    """`settings` says where the journals go, and where the tree and its lent folders are."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.journal = Journal(settings["folder"], settings["name"])
        # Whether a fact is the runner's own affair, given its kind, its subject and the module that caused it.
        self.is_runners: Callable[[str, str, str], bool] = lambda kind, subject, module: False
        self._inside = (f"{settings['root']}/", f"{settings['checkout']}/")
        self._lent = tuple(f"{folder}/" for folder in settings["lent"])
        self._dull = (
            f"{STDLIB}/",
            f"{PROBES}/",
            f"{RUNNERS}/{settings.get('runner')}/probes/",
            f"{settings['folder']}/",
            "/dev/",
            "/proc/",
            "/sys/",
        )
        self._monitoring: Any = None
        self._is_projects: dict[str, bool] = {}
        self.scratch = Scratch(settings.get("common", []))
        self.imports = Imports(self)
        # Where writes and `OWN_AFFAIRS` go while a file's cases run.
        self.own_journal: Journal | None = None
        # The code of each module of the project that has run, by its path.
        self.modules: dict[str, CodeType] = {}
        # Called before a module of the project runs, and before a path that others can see may be changed.
        self.before_module: Callable[[str], None] = lambda path: None
        self.before_change: Callable[[], None] = lambda: None

    def _file_events(self) -> dict[str, Callable[..., None]]:
        changes = (
            "os.remove",
            "os.rmdir",
            "os.chmod",
            "os.chown",
            "os.utime",
            "os.truncate",
            "shutil.rmtree",
        )
        return {
            "open": self._on_open,
            "exec": self._on_exec,
            "import": lambda name, path, *rest: self.touch("loaded", path),
            "sqlite3.connect": self._on_database,
            "ctypes.dlopen": lambda path: self.touch("read", path if "/" in str(path) else None),
            "os.symlink": self._on_symlink,
            "os.listdir": lambda path: self.touch("listed", path or "."),
            "os.scandir": self._on_scan,
            "os.rename": self._on_rename,
            "os.link": self._on_link,
            "os.mkdir": self._on_new_folder,
            "os.chdir": lambda path: self.touch("probed", path),
            **dict.fromkeys(
                ("tempfile.mkstemp", "tempfile.mkdtemp"),
                lambda path: self.scratch.add_unique(text_of(path)),
            ),
            **dict.fromkeys(changes, lambda path, *rest: self.touch("written", path)),
            **dict.fromkeys(
                ("os.system", "os.exec"), lambda path, *rest: self.tell("program", text_of(path))
            ),
        }

    def start(self) -> None:
        for module in list(sys.modules.values()):
            self.touch("loaded", file_of(module))
        if sys.implementation.name != "cpython" or sys.version_info[:2] > _NEWEST:
            self.journal.note(
                "opaque", "it runs on a Python that this release of truegreen does not know"
            )
        self._watch_calls()
        self._watch_questions()
        self._watch_source_lines()
        self._watch_lookups()
        code = Code(self)
        for part in (self.imports, code, Natives(self)):
            part.start()
        code_events: dict[str, Callable[..., None]] = {
            "sys._getframe": code.on_frame_taken,
            "object.__getattr__": code.on_attribute,
            "pickle.find_class": lambda module, name: self.imports.expose(module),
            "ctypes.dlsym": self._on_native_function,
        }
        self._listen(self._file_events() | code_events)

    def start_in_launcher(self) -> None:
        """Note what is opened and listed until the runner's own probe starts, here or in a child."""

        def while_launching(action: Callable[..., None]) -> Callable[..., None]:
            return lambda *given: action(*given) if VARIABLE in system.environ else None

        events = self._file_events()
        self._listen(
            {
                name: while_launching(events[name])
                for name in ("open", "exec", "os.listdir", "os.scandir")
            },
            unknown=False,
        )

    def _listen(self, actions: dict[str, Callable[..., None]], unknown: bool = True) -> None:
        events: dict[str, Callable[..., None] | None] = {
            name: self.guarded(act) for name, act in actions.items()
        }
        on_unknown = self.guarded(self._on_unknown) if unknown else None

        def audit(event: str, given: tuple[Any, ...]) -> None:
            if event not in events:
                events[event] = None if event.startswith(_PLAIN_EVENTS) else on_unknown
            if action := events[event]:
                action(*given)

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
        if self.is_runners(kind, subject, module_of(caller())):
            return
        journal = self.journal
        if kind == "written" or kind in OWN_AFFAIRS:
            self.before_change()
            if self.own_journal and journal.name != CLOSING:
                journal = self.own_journal
        journal.note(kind, subject)

    def touch(self, kind: str, given: object) -> None:
        path = self._watched(given)
        if path is None or (kind != "written" and (kind, path) in self.journal.written):
            return
        if kind == "loaded" or self._is_installed(path):
            if kind in ("loaded", "read") and "/__pycache__/" not in path:
                self.journal.note(kind, path)
        elif "/__pycache__" not in path and (meant := as_meant(kind, path)):
            self.tell(meant, path)

    def is_projects(self, path: str) -> bool:
        """Whether this is the name of a file of the tree."""
        if path not in self._is_projects:
            self._is_projects[path] = path.startswith(self._inside) and not self._is_installed(path)
        return self._is_projects[path]

    def note_call(self, code: CodeType) -> None:
        if code.co_flags & _IS_FUNCTION and not code.co_name.startswith(("<", "__annotate__")):
            path = None if code.co_filename.startswith("<") else self._watched(code.co_filename)
            if path and not self._is_installed(path):
                self.journal.note("called", path, code.co_firstlineno, code.co_name)

    def _watched(self, given: object) -> str | None:
        """The path from the file system's root. One outside the tree may lead into it through a symlink."""
        try:
            path = text_of(system.fspath(given))  # type: ignore[call-overload]
            path = path if path.startswith("/") else f"{system.getcwd()}/{path}"
        except (TypeError, OSError):
            return None
        if path.startswith(self._dull):
            return path if "-packages/" in path else None
        return (
            path
            if f"{path}/".startswith(self._inside) or not self.scratch.is_private(path)
            else None
        )

    def _is_installed(self, path: str) -> bool:
        return path.startswith(self._lent) or (
            "-packages/" in path and not path.startswith(self._inside)
        )

    def _on_open(self, path: object, mode: object, flags: int) -> None:
        if flags & system.changing:
            if self._is_tempfiles(path):
                return
            self.touch("written", path)
        if not flags & system.replacing:
            self.touch("read", path)

    def _is_tempfiles(self, path: object) -> bool:
        """It tries the temporary folder out, and opens files there that have no name."""
        watched = self._watched(path) or ""
        return watched.startswith(self.scratch.temporary) and module_of(caller()) == "tempfile"

    def _on_rename(self, source: object, target: object, *rest: object) -> None:
        self._on_link(source, target)
        self.touch("written", source)

    def _on_link(self, source: object, target: object, *rest: object) -> None:
        self.touch("read", source)
        self.touch("written", target)

    def _on_new_folder(self, path: object, *rest: object) -> None:
        self.scratch.on_new_folder(text_of(path))
        self.touch("written", path)

    def _on_scan(self, path: object) -> None:
        """An entry tells its file's size with no event. Python's own walkers keep their entries to themselves."""
        self.touch("listed", path or ".")
        folder, frame = self._watched(path or "."), sys._getframe(3)
        if folder is None or self._is_installed(folder) or not is_shown_entries(frame):
            return
        try:
            with system.scandir(folder) as entries:
                files = [entry.path for entry in entries if entry.is_file()]
        except OSError:
            return
        for file in files:
            self.touch("measured", file)

    def _on_native_function(self, library: object, name: object) -> None:
        frame = sys._getframe(3)
        while frame.f_back and module_of(frame).startswith("ctypes"):
            frame = frame.f_back
        if self.is_projects(frame.f_code.co_filename):
            self.journal.note(
                "opaque", "it calls native code through ctypes, which cannot be watched"
            )

    def _on_unknown(self, *given: object) -> None:
        for value in given:
            is_path = isinstance(value, (str, bytes)) or hasattr(type(value), "__fspath__")
            if is_path and _is_file(value):
                self.touch("read", value)

    def _on_symlink(self, target: str, link: str, *rest: object) -> None:
        path = text_of(target)
        self.touch("linked", path if path.startswith("/") else f"{text_of(link)}/../{path}")
        self.touch("written", link)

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
            if path and self.is_projects(path) and code.co_name == "<module>":
                self.journal.note("started", path)
                self.modules[path] = code
                self.before_module(path)

    def _watch_calls(self) -> None:
        """Tracing would cost more than twice the run, so before Python 3.12 files are taken whole."""
        monitoring = getattr(sys, "monitoring", None)
        tool = next(
            (number for number in (4, 3) if monitoring and not monitoring.get_tool(number)), None
        )
        if not monitoring or tool is None:
            return

        def on_start(code: CodeType, offset: int) -> object:
            self.note_call(code)
            return monitoring.DISABLE

        monitoring.use_tool_id(tool, "truegreen")
        monitoring.register_callback(tool, monitoring.events.PY_START, self.guarded(on_start))
        monitoring.set_events(tool, monitoring.events.PY_START)
        self._monitoring = monitoring

    def _watch_questions(self) -> None:
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        for name, kind in _QUESTIONS.items():
            if (original := getattr(os, name, None)) is None:
                continue
            look = self.guarded(
                lambda given, named, kind=kind: self.touch(kind, (*given, named.get("path"))[0])
            )
            spy = Spy(original, look)
            for able in (
                os.supports_dir_fd,
                os.supports_fd,
                os.supports_follow_symlinks,
                os.supports_effective_ids,
            ):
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


def _is_file(path: Any) -> bool:
    try:
        return S_ISREG(system.stat(path).st_mode)
    except (OSError, ValueError, TypeError):
        return False


def watch_launcher() -> bool:
    """Start, if this is the program that a gate's `command` names. What it uses counts for every test file."""
    settings = json.loads(system.environ.get(VARIABLE) or "{}")
    if settings.get("role") != "main" or "capture" in settings:
        return False
    Watcher({**settings, "name": CLOSING}).start_in_launcher()
    return True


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
    rest = [
        entry for entry in os.environ.get("PYTHONPATH", folder).split(os.pathsep) if entry != folder
    ]
    os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if not rest:
        del os.environ["PYTHONPATH"]
