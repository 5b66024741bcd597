"""The file in which a process notes facts, and the means to keep it that no mock can disturb."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The variable that holds a probe's settings.
VARIABLE = "TRUEGREEN_JOURNAL"
PROBES = os.path.dirname(os.path.abspath(__file__))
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
    """The system's own functions, kept where a fake file system does not look for them."""

    def __init__(self) -> None:
        self.open = os.open
        self.read = os.read
        self.write = os.write
        self.close = os.close
        self.stat = os.stat
        self.unlink = os.unlink
        self.mkdir = os.mkdir
        self.scandir = os.scandir
        self.getcwd = os.getcwd
        self.getpid = os.getpid
        self.umask = os.umask
        self.fspath = os.fspath
        self.urandom = os.urandom
        self.environ = os.environ
        self.encode = json.JSONEncoder().encode
        # Flags for `open`.
        self.appending = os.O_WRONLY | os.O_APPEND
        self.creating = os.O_WRONLY | os.O_CREAT
        self.replacing = os.O_WRONLY | os.O_TRUNC
        self.changing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


system = System()


class Journal:
    """A file of facts, one to a line.

    It is opened for each fact, since a test may close or count descriptors. A forked child writes
    to it too.
    """

    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self._path = f"{folder}/{name}"
        self.written: set[tuple[object, ...]] = set()
        system.close(system.open(self._path, system.creating, 0o666))
        self.note_runtime()
        self.note("loader", _LOADER)

    def note_runtime(self, *runner: str) -> None:
        """Note which Python this is, and the version of the `runner` if this process is one."""
        self.note("runtime", sys.executable, "Python", _VERSION, *runner)

    def note(self, *fact: object) -> None:
        """Write a fact down, unless it has been. If that fails, the journal is spoiled."""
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
    """A stand-in for a built-in function.

    Like one, it does not become a method, and is pickled by its name.
    """

    def __init__(self, original: Callable[..., Any], look: Callable[..., Any]) -> None:
        """`look` is shown the arguments of each call, and may return others."""
        self._look = look
        self.__wrapped__ = original
        self.__name__ = original.__name__
        self.__qualname__ = original.__qualname__
        self.__doc__ = original.__doc__
        self.__module__ = original.__module__.replace("posix", "os")

    def __call__(self, *given: Any, **named: Any) -> Any:
        """Show the arguments to `look`, and then call the original."""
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

    method.__name__ = name
    method.__doc__ = original.__doc__
    method.__dict__["__wrapped__"] = original
    setattr(owner, name, method)


def text_of(path: object) -> str:
    """A path or an argument as a string, even if it is bytes that are not UTF-8."""
    if isinstance(path, bytes):
        return path.decode(errors="surrogateescape")
    return str(path)
