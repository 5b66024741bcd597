"""A journal, and the means to keep one that no test's mock can disturb."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_VERSION = sys.version.split()[0]
# All that decides whether a text compiles in this process.
_LOADER = " ".join(
    [
        "Python",
        _VERSION,
        *["-O"] * sys.flags.optimize,
        *(f"-W{option}" for option in sys.warnoptions),
    ]
)


class System:
    """Taken now, and kept where a fake file system does not look for functions to replace."""

    def __init__(self) -> None:
        self.open, self.read, self.write, self.close = os.open, os.read, os.write, os.close
        self.stat, self.unlink, self.getcwd, self.getpid = os.stat, os.unlink, os.getcwd, os.getpid
        self.fspath, self.urandom, self.environ = os.fspath, os.urandom, os.environ
        self.mkdir, self.scandir, self.umask = os.mkdir, os.scandir, os.umask
        self.encode = json.JSONEncoder().encode
        self.appending = os.O_WRONLY | os.O_APPEND
        self.creating = os.O_WRONLY | os.O_CREAT
        self.replacing = os.O_WRONLY | os.O_TRUNC
        self.changing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


system = System()


class Journal:
    """Opened for each fact, since a test may close or count descriptors. A forked child writes to it too."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self._path = name, f"{folder}/{name}"
        self.written: set[tuple[object, ...]] = set()
        system.close(system.open(self._path, system.creating, 0o666))
        self.note_runtime()
        self.note("loader", _LOADER)

    def note_runtime(self, *runner: str) -> None:
        """With the version of the `runner`, if this process has turned out to be one."""
        self.note("runtime", sys.executable, "Python", _VERSION, *runner)

    def note(self, *fact: object) -> None:
        if fact in self.written:
            return
        line = f"{system.encode(fact)}\n".encode()
        try:
            descriptor = system.open(self._path, system.appending)
            try:
                if system.write(descriptor, line) < len(line):
                    self.spoil()
            finally:
                system.close(descriptor)
        except OSError:
            self.spoil()
        self.written.add(fact)

    def spoil(self) -> None:
        """A journal that lacks a fact is deleted, so that nobody takes it for whole."""
        try:  # noqa: SIM105 -- Each child would pay for importing contextlib.
            system.unlink(self._path)
        except OSError:
            pass

    def mark(self) -> dict[str, object]:
        """Names all that has been written so far."""
        try:
            return {"journal": self.name, "size": system.stat(self._path).st_size}
        except OSError:
            return {}


class Spy:
    """Stands for a built-in function: like one, it does not become a method, and is pickled by its name."""

    def __init__(self, original: Callable[..., Any], look: Callable[..., Any]) -> None:
        """`look` is shown the arguments of each call, and may return others."""
        self.__wrapped__, self._look = original, look
        self.__name__, self.__qualname__ = original.__name__, original.__qualname__
        self.__doc__, self.__module__ = original.__doc__, original.__module__.replace("posix", "os")

    def __call__(self, *given: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        return self.__wrapped__(*(self._look(given, named) or given), **named)

    def __reduce__(self) -> str:
        return self.__name__


def spy_on_method(owner: type, name: str, look: Callable[..., Any]) -> None:
    """`look` is shown the arguments of each call, the first of which is the instance."""
    original = getattr(owner, name)

    def method(*given: Any, **named: Any) -> Any:
        __tracebackhide__ = True
        look(given, named)
        return original(*given, **named)

    method.__name__, method.__doc__ = name, original.__doc__
    method.__dict__["__wrapped__"] = original
    setattr(owner, name, method)


def text_of(path: object) -> str:
    return path.decode(errors="surrogateescape") if isinstance(path, bytes) else str(path)
