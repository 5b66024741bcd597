"""Collects coverage in this Python process, which gets a folder of its own with a journal in it.

It must load on Python 3.9, if only to say that it cannot count there, and never warn.
"""

from __future__ import annotations

import atexit
import hashlib
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

from truegreen_children import intercept_children
from truegreen_journal import VARIABLE, Journal, Spy, system, text_of
from truegreen_termination import catch_termination, ignore_signals, terminate

# A module that shows this process to be a runner's.
_RUNNERS = ("pytest", "truegreen_unittest")

current: Capture | None = None


def capture(settings: dict[str, Any]) -> None:
    """Start counting, unless that has begun.

    A launcher passes its settings on, until pytest's plugin calls again.
    """
    global current
    is_launcher = current is None and settings["role"] == "main"
    current = current or Capture(settings)
    if not is_launcher:
        current.claim()


class Capture:
    """This process's counts, which it saves for each test file and however it ends."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._asked = settings["capture"]
        self._root = f"{settings['root']}/"
        self._lent = tuple(f"{folder}/" for folder in settings["lent"])
        # By path, the hash of each text that ran under that name.
        self._texts: dict[str, set[str]] = {}
        self._arcs: Any = None
        self._fault = ""
        self._is_fork = False
        self._is_saving = False
        # It has been sent SIGTERM, and ends once its counts are saved.
        self._is_doomed = False
        self._begin(self._asked["own"])
        try:
            if sys.version_info < (3, 11):  # noqa: UP036 -- It is the project's interpreter.
                raise RuntimeError("coverage.py needs Python 3.11 or later")
            from truegreen_arcs import Arcs

            self._arcs = Arcs(
                self._asked["library"], settings["root"], settings["lent"], self._lose
            )
        except Exception as error:
            self._fault = f"counting could not start: {error}"
        for module in list(sys.modules.values()):
            if path := self._in_tree(getattr(module, "__dict__", {}).get("__file__")):
                self._lose(f"{path} was loaded before counting began")
        self._watch()

    def guarded(self, action: Callable[..., Any]) -> Callable[..., Any]:
        """Make `action` safe to call from inside a test: our fault costs only the capture."""

        def guard(*given: Any) -> Any:
            try:
                return action(*given)
            except Exception as error:
                self._lose(repr(error))
                return None

        return guard

    def claim(self) -> None:
        """Take the probes out of the environment, and give them to each child instead."""
        system.environ.pop(VARIABLE, None)
        for name, prefix in self._asked["prefixes"].items():
            rest = f"{system.environ.pop(name, '')}{prefix[-1]}".removeprefix(prefix)[:-1]
            if rest:
                system.environ[name] = rest
        intercept_children(self._pass_on, self.guarded)

    def turn_to(self, test: str) -> None:
        """What runs from here on counts for `test`."""
        if test != self._asked["test"]:
            self.guarded(self._checkpoint)()
            self._asked["test"] = test
            self.journal.note("turn", test, system.urandom(4).hex())

    def complete(self, test: str) -> None:
        """Note that this process has saved all of its counts for `test`."""
        self.journal.note("whole", test, "")

    def _lose(self, why: str) -> None:
        self.journal.note("lost", why)

    def _begin(self, is_own: bool) -> None:
        self._name = f"python-{system.urandom(8).hex()}"
        self._written = 0
        system.mkdir(f"{self._settings['folder']}/{self._name}")
        self.journal = Journal(self._settings["folder"], f"{self._name}/journal")
        version = sys.version.split()[0]
        what = " ".join(getattr(sys, "orig_argv", sys.argv))
        what = what.removeprefix(f"{os.path.dirname(sys.executable)}/")
        self.journal.note(
            "began", self._asked["test"], is_own, self._settings["role"], what, "python", version
        )

    def _watch(self) -> None:
        events: dict[str, Callable[..., object]] = {
            "exec": self._on_exec,
            "compile": self._on_compile,
            "os.exec": self._on_replacement,
            "os.system": lambda command: self._export(),
            "os.kill": self._on_kill,
            "sys.setprofile": self._on_new_profiler,
        }
        actions = {name: self.guarded(action) for name, action in events.items()}

        def audit(event: str, given: tuple[Any, ...]) -> None:
            if event in actions:
                actions[event](*given)

        sys.addaudithook(audit)
        save = self.guarded(self._save)
        atexit.register(save)

        def before_exit(given: object, named: object) -> None:
            ignore_signals()
            save()

        os._exit = Spy(os._exit, before_exit)
        os.register_at_fork(after_in_child=self.guarded(self._on_fork))

    def _in_tree(self, name: object) -> str | None:
        if not isinstance(name, str) or not name.endswith(".py") or name.startswith(self._lent):
            return None
        path = os.path.realpath(name)
        if path.startswith(self._root) and not path.startswith(self._lent):
            return path
        return None

    def _on_new_profiler(self) -> None:
        if self._arcs:
            caller = sys._getframe(3)  # Above the guard and the audit hook.
            self._arcs.raises.on_new_profiler(caller)

    def _on_exec(self, code: object) -> None:
        if not isinstance(code, CodeType):
            return
        if path := self._in_tree(code.co_filename):
            self._texts.setdefault(path, set()).add(hashlib.sha256(_read(path)).hexdigest())
            self._note_script(path)

    def _on_compile(self, source: object, name: object) -> None:
        """Any text can be compiled under a source's name."""
        if not isinstance(source, bytes):
            return
        path = self._in_tree(name)
        if path and _lines(source) != _lines(_read(path)):
            self._texts.setdefault(path, set()).add("")

    def _note_script(self, path: str) -> None:
        self.journal.note("script", path, False)
        if self._fault:
            self.journal.note("uncounted", path, self._fault)
        # A runner's own process is left as it is, since tests may look at its handlers.
        elif self._is_fork or sys.modules.keys().isdisjoint(_RUNNERS):
            catch_termination(self._on_termination)

    def _on_termination(self, number: int, frame: object) -> None:
        self._is_doomed = True
        if not self._is_saving:
            self.guarded(self._save)()

    def _on_replacement(self, *given: object) -> None:
        self._export()
        self._save()

    def _on_kill(self, pid: int, number: int) -> None:
        """Save before this process sends itself a signal that it does not handle."""
        if pid != system.getpid() or self._is_doomed or not number:
            return
        if not callable(signal.getsignal(number)):
            self._save()

    def _on_fork(self) -> None:
        forker = sys._getframe(2)
        if (
            forker.f_code is Spy.__call__.__code__
            or forker.f_globals.get("__name__") == "subprocess"
        ):
            return  # It is about to become another program.
        self._begin(is_own=False)
        self._is_fork = True
        if self._arcs:
            self._arcs.settle()
        for path in self._texts:
            self._note_script(path)

    def _checkpoint(self) -> None:
        if not self._arcs:
            return
        if self._arcs.was_displaced():
            self._lose("other code replaced the trace function, which does the counting")
        seen, files = self._arcs.take()
        if not files:
            return
        for path, facts in files.items():
            facts["texts"] = sorted(self._texts.get(path, ()))
        file = f"{self._name}/{self._written}.json"
        content = system.encode({"raises": seen, "files": files}).encode()
        self._written += 1
        descriptor = system.open(f"{self._settings['folder']}/{file}", system.creating, 0o666)
        try:
            system.write(descriptor, content)
        finally:
            system.close(descriptor)
        self.journal.note("capture", "python", file, len(content), self._asked["test"])

    def _save(self) -> None:
        self._is_saving = True
        try:
            self._checkpoint()
            self.journal.note("over", "")
        finally:
            self._is_saving = False
            if self._is_doomed:
                terminate(system.getpid())

    def _pass_on(self, paths: list[str], words: Sequence[object], env: dict[str, str]) -> bool:
        """Ask coverage of every program, since any may start Python or Node in its turn."""
        program, *rest = [text_of(word) for word in words] or [""]
        command = " ".join([program.rpartition("/")[2], *rest])
        if VARIABLE in env or re.match(self._asked["left_alone"], command):
            return False
        for name, prefix in self._asked["prefixes"].items():
            if not env.get(name, "").startswith(prefix[:-1]):
                env[name] = (prefix + env.get(name, "")).removesuffix(":")
        settings = {**self._settings, "role": "child", "capture": {**self._asked, "own": False}}
        env.update(self._asked["fixed"], **{VARIABLE: system.encode(settings)})
        return True

    def _export(self) -> None:
        """For the calls that hand on the C library's variables, which `os.environ` lacks."""
        env = dict(system.environ)
        if self._pass_on([], [], env):
            for name in (VARIABLE, *self._asked["prefixes"]):
                os.putenv(name, env[name])


def _read(path: str) -> bytes:
    try:
        descriptor = system.open(path, 0)
    except OSError:
        return b""
    try:
        return b"".join(iter(lambda: system.read(descriptor, 1 << 20), b""))
    finally:
        system.close(descriptor)


def _lines(source: bytes) -> list[bytes]:
    return source.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines()
