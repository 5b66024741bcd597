"""Writes down what this Python process uses, each fact at once, so that a kill loses nothing.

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
from truegreen_calls import Calls
from truegreen_code import Code, is_named_function
from truegreen_descriptions import Descriptions
from truegreen_imports import Imports, file_of
from truegreen_journal import PROBES, VARIABLE, Journal, Spy, system, text_of
from truegreen_natives import Natives
from truegreen_packages import Packages
from truegreen_quotes import Quotes
from truegreen_scratch import Scratch

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The journal whose facts count for every test file.
CLOSING = "closing"
# Holds a folder for each runner, with that runner's own probes.
RUNNERS = os.path.dirname(os.path.dirname(PROBES))
STDLIB = os.path.dirname(os.__file__)
# The last release whose ways to reach a file are known.
_NEWEST = (3, 15)
# Audit events that name no file, or that come with others which do. Any other may be a read of a
# path that it names.
_PLAIN_EVENTS = (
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
    "_thread.",
    "urllib.",
    "subprocess.",
    "_posixsubprocess.",
    "sqlite3.connect/",
    "os.posix_spawn",
    "os.fork",
    "os.kill",
    "os.putenv",
    "os.unsetenv",
    "os.walk",
    "os.fwalk",
)
# Audit events whose first argument is a path that is changed.
_CHANGE_EVENTS = (
    "os.remove",
    "os.rmdir",
    "os.chmod",
    "os.chown",
    "os.utime",
    "os.truncate",
    "shutil.rmtree",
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
    """Hears of all that the process does, and notes what a test could depend on.

    `settings` says where the journals go, and where the tree and its lent folders are.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.journal = Journal(settings["folder"], settings["name"])
        # Whether a fact is the runner's own affair, given its kind, its subject and the module that
        # caused it.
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
        # Set where functions are told apart.
        self._quotes: Quotes | None = None
        self._is_projects: dict[str, bool] = {}
        self.scratch = Scratch(settings.get("common", []))
        self.imports = Imports(self)
        self.calls = Calls(self)
        self.imports.on_first_run = self.calls.carry
        # How often it has turned to something that has a state of its own, such as a server.
        self.contacts = 0
        self._packages = Packages(self)
        # Where writes and `OWN_AFFAIRS` go while a file's cases run.
        self.own_journal: Journal | None = None
        # The code of each module of the project that has run, by its path.
        self.modules: dict[str, CodeType] = {}
        # Called before a module of the project runs, and before a path that others can see may be
        # changed.
        self.before_module: Callable[[str], None] = lambda path: None
        self.before_change: Callable[[], None] = lambda: None

    def _file_events(self) -> dict[str, Callable[..., None]]:
        events: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "exec": self._on_exec,
            "import": lambda name, path, *rest: self.touch("loaded", path),
            "sqlite3.connect": self._on_database,
            "ctypes.dlopen": self._on_library,
            "os.symlink": self._on_symlink,
            "os.listdir": lambda path: self.touch("listed", path or "."),
            "os.scandir": self._on_scan,
            "os.rename": self._on_rename,
            "os.link": self._on_link,
            "os.mkdir": self._on_new_folder,
            "os.chdir": lambda path: self.touch("probed", path),
            "socket.connect": self._on_contact,
            "os.system": self._on_program,
            "os.exec": self._on_program,
            "tempfile.mkstemp": self._on_unique_name,
            "tempfile.mkdtemp": self._on_unique_name,
        }
        for name in _CHANGE_EVENTS:
            events[name] = self._on_change
        return events

    def start(self) -> None:
        """Install every hook. None is ever taken out again."""
        for module in list(sys.modules.values()):
            self.touch("loaded", file_of(module))
        self._code = Code(self)
        if sys.implementation.name == "cpython" and sys.version_info[:2] <= _NEWEST:
            self._watch_calls()
        else:
            self.journal.note(
                "opaque", "it runs on a Python that this release of truegreen does not know"
            )
        self._watch_questions()
        self._watch_source_lines()
        self._watch_lookups()
        for part in (self.imports, self._packages, self._code, Natives(self)):
            part.start()
        code_events: dict[str, Callable[..., None]] = {
            "sys._getframe": self._code.on_frame_taken,
            "object.__getattr__": self._code.on_attribute,
            "pickle.find_class": lambda module, name: self.imports.expose(module),
            "ctypes.dlsym": self._on_native_function,
        }
        self._listen(self._file_events() | code_events)

    def start_in_launcher(self) -> None:
        """Note what is opened and listed until the runner's probe starts, here or in a child."""

        def while_launching(action: Callable[..., None]) -> Callable[..., None]:
            def act(*given: Any) -> None:
                if VARIABLE in system.environ:
                    action(*given)

            return act

        events = self._file_events()
        names = ("open", "exec", "os.listdir", "os.scandir")
        self._listen({name: while_launching(events[name]) for name in names}, unknown=False)

    def _listen(self, actions: dict[str, Callable[..., None]], unknown: bool = True) -> None:
        events: dict[str, Callable[..., None] | None] = {
            name: self.guarded(act) for name, act in actions.items()
        }
        on_unknown = None
        if unknown:
            on_unknown = self.guarded(self._on_unknown)

        def audit(event: str, given: tuple[Any, ...]) -> None:
            if event not in events:
                events[event] = None if event.startswith(_PLAIN_EVENTS) else on_unknown
            if action := events[event]:
                action(*given)

        sys.addaudithook(audit)

    def guarded(self, action: Callable[..., Any]) -> Callable[..., Any]:
        """Make `action` safe to call from inside a test: our fault costs only the record."""
        # Taken now, since a test may replace them, and they are gone while Python shuts down.
        is_finalizing = sys.is_finalizing
        fault = Exception

        def guard(*given: Any) -> Any:
            try:
                return action(*given)
            except fault:
                if not is_finalizing():
                    self.journal.spoil()
                return None

        return guard

    def switch_to(self, journal: Journal) -> None:
        """From here on, `journal` hears of all that is used, even if it was used before."""
        self.journal = journal
        if self._monitoring:
            self._monitoring.restart_events()

    def tell(self, kind: str, subject: str) -> None:
        """Note a fact in the right journal, unless the runner caused it for its own ends."""
        if self.is_runners(kind, subject, module_of(caller())):
            if kind == "read":  # No test depends on it, but it explains why the file was opened.
                self.journal.note("aside", subject)
            return
        journal = self.journal
        if kind == "written" or kind in OWN_AFFAIRS:
            self.before_change()
            self.contacts += kind in OWN_AFFAIRS
            if self.own_journal and journal.name != CLOSING:
                journal = self.own_journal
        if kind in OWN_AFFAIRS and journal is self.own_journal:
            # If the fact is passed on to later files, it still tells when it arose.
            journal.note(kind, subject, journal.name)
        else:
            journal.note(kind, subject)

    def touch(self, kind: str, given: object) -> None:
        """Note an access to a path, if it is one that is watched."""
        path = self._watched(given)
        if path is None:
            return
        if kind != "written" and (kind, path) in self.journal.written:
            return
        if kind == "loaded" or self._is_installed(path):
            if "/__pycache__/" in path:
                return
            if kind in ("loaded", "read"):
                self.journal.note(kind, path)
            elif kind in ("listed", "measured", "probed"):
                self._packages.on_question(kind, path)
            return
        if "/__pycache__" in path:
            return
        meant = as_meant(kind, path)
        if meant in ("read", "measured") and self._quotes and self._quotes.note(path):
            return
        if meant:
            self.tell(meant, path)

    def is_projects(self, path: str) -> bool:
        """Whether this is the name of a file of the tree."""
        if path not in self._is_projects:
            self._is_projects[path] = path.startswith(self._inside) and not self._is_installed(path)
        return self._is_projects[path]

    @property
    def hears_calls(self) -> bool:
        """Whether functions are noted one by one."""
        return self._monitoring is not None

    def fact_of_call(self, code: CodeType) -> tuple[object, ...] | None:
        """What a journal says of a function's start, if it is a named one of the project."""
        return self._fact_about("called", code)

    def note_call(self, code: CodeType, kind: str = "called") -> None:
        """Note that a function counts as started, or another use that only one test makes."""
        if fact := self._fact_about(kind, code):
            self.calls.note(fact)

    def note_function(self, kind: str, code: CodeType) -> None:
        """Note a fact about a named function, unless it is a dependency's."""
        if fact := self._fact_about(kind, code):
            self.journal.note(*fact)

    def _fact_about(self, kind: str, code: CodeType) -> tuple[object, ...] | None:
        if not is_named_function(code) or not self.is_projects_code(code):
            return None
        return (kind, self._watched(code.co_filename), code.co_firstlineno, code.co_name)

    def is_projects_code(self, code: CodeType) -> bool:
        """Whether its file is watched and not installed. A link may lead from there to the tree."""
        if code.co_filename.startswith("<"):
            return False
        path = self._watched(code.co_filename)
        return path is not None and not self._is_installed(path)

    def _watched(self, given: object) -> str | None:
        """The absolute path, if it is watched. One outside the tree may lead into it by a link."""
        try:
            path = text_of(system.fspath(given))  # type: ignore[call-overload]
            if not path.startswith("/"):
                path = f"{system.getcwd()}/{path}"
        except (TypeError, OSError):
            return None
        if path.startswith(self._dull):
            is_watched = "-packages/" in f"{path}/"
        else:
            is_watched = f"{path}/".startswith(self._inside) or not self.scratch.is_private(path)
        return path if is_watched else None

    def _is_installed(self, path: str) -> bool:
        return path.startswith(self._lent) or (
            "-packages/" in f"{path}/" and not path.startswith(self._inside)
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

    def _on_change(self, path: object, *rest: object) -> None:
        self.touch("written", path)

    def _on_program(self, path: object, *rest: object) -> None:
        self.tell("program", text_of(path))

    def _on_contact(self, *given: object) -> None:
        self.contacts += 1

    def _on_unique_name(self, path: object) -> None:
        self.scratch.add_unique(text_of(path))

    def _on_library(self, path: object) -> None:
        if "/" in str(path):
            self.touch("read", path)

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
        """An entry tells its file's size with no event.

        Python's own walkers keep their entries to themselves.
        """
        self.touch("listed", path or ".")
        folder = self._watched(path or ".")
        frame = sys._getframe(3)  # Above the guard and the audit hook.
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
        if not path.startswith("/"):
            path = f"{text_of(link)}/../{path}"
        self.touch("linked", path)
        self.touch("written", link)

    def _on_database(self, database: str) -> None:
        name = text_of(system.fspath(database))
        if name and ":memory:" not in name and "mode=memory" not in name:
            self.touch("database", name.removeprefix("file:").removeprefix("//").partition("?")[0])

    def _on_exec(self, code: object) -> None:
        if not isinstance(code, CodeType) or code.co_filename.startswith("<"):
            return
        path = self._watched(code.co_filename)
        if not path:
            return
        if self._monitoring and not self._is_installed(path):
            self.journal.note("entered", path)  # Its functions are noted one by one.
        else:
            self.journal.note("loaded", path)
        if self.is_projects(path) and code.co_name == "<module>":
            self.imports.on_module_started(code.co_filename, path)
            self.modules[path] = code
            self.before_module(path)

    def _watch_calls(self) -> None:
        """Before Python 3.12 files are taken whole, as tracing would more than double the run.

        So they are if the probe cannot hear who asks for a function's description.
        """
        monitoring = getattr(sys, "monitoring", None)
        if not monitoring:
            return
        free = [number for number in (4, 3) if not monitoring.get_tool(number)]
        if not free or not Descriptions(self).start():
            return
        tool = free[0]
        on_start = self.guarded(self.calls.on_start)
        monitoring.use_tool_id(tool, "truegreen")
        monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
        monitoring.set_events(tool, monitoring.events.PY_START)
        self._monitoring = monitoring
        self._quotes = Quotes(self, self._code)

    def _watch_questions(self) -> None:
        for name, kind in _QUESTIONS.items():
            if hasattr(os, name):
                self._watch_question(name, kind)

    def _watch_question(self, name: str, kind: str) -> None:
        def look(given: tuple[object, ...], named: dict[str, object]) -> None:
            self.touch(kind, (*given, named.get("path"))[0])

        original = getattr(os, name)
        spy = Spy(original, self.guarded(look))
        abilities = (
            os.supports_dir_fd,
            os.supports_fd,
            os.supports_follow_symlinks,
            os.supports_effective_ids,
        )
        for functions in abilities:
            if original in functions:
                functions.add(spy)
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        for owner in (os, accessor):
            if getattr(owner, name, None) is original:
                setattr(owner, name, spy)

    def _watch_source_lines(self) -> None:
        """Lines that the runner fetched for a report are cached, and a test gets them unread."""

        def look(given: tuple[object, ...], named: dict[str, object]) -> None:
            name = text_of((*given, named.get("filename"))[0])
            if not name.startswith("<"):
                self.touch("read", name)

        linecache.getlines = Spy(linecache.getlines, self.guarded(look))

    def _watch_lookups(self) -> None:
        """An import asks a cached listing, so the names that it wanted are noted instead."""
        find_spec = FileFinder.find_spec

        def find_noting(finder: FileFinder, fullname: str, target: Any = None) -> Any:
            base = f"{finder.path}/{fullname.rpartition('.')[2]}"
            path = self._watched(base)
            # An installed package counts whole, so only the search for its top matters.
            if path and ("." not in fullname or not self._is_installed(path)):
                self.journal.note("sought", path)
            return find_spec(finder, fullname, target)

        FileFinder.find_spec = find_noting  # type: ignore[assignment,method-assign]


def _is_file(path: Any) -> bool:
    try:
        return S_ISREG(system.stat(path).st_mode)
    except (OSError, ValueError, TypeError):
        return False


def watch_launcher() -> bool:
    """Start, if this is the program that a gate's `command` names.

    What it uses counts for every test file.
    """
    settings = json.loads(system.environ.get(VARIABLE) or "{}")
    if settings.get("role") != "main" or "capture" in settings:
        return False
    Watcher({**settings, "name": CLOSING}).start_in_launcher()
    return True


def watch(name: str | None = None) -> Watcher | None:
    """Start, if a record or coverage was asked for.

    The variable is taken away, so that no test sees it.

    `name` is for a journal other than the one that was asked for.
    """
    from truegreen_children import watch_children  # A launcher has no need of it.

    settings = json.loads(system.environ.get(VARIABLE) or "null")
    if not settings:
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
    entries = os.environ.get("PYTHONPATH", folder).split(os.pathsep)
    rest = [entry for entry in entries if entry != folder]
    os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    if not rest:
        del os.environ["PYTHONPATH"]
