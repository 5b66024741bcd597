"""Notes what is learned of the project's code without running it: code objects and line numbers."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType, TracebackType

from truegreen_callers import module_of
from truegreen_imports import namespace_of
from truegreen_journal import Journal, spy_on_method

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

# These want a frame or a code object for a name or a signature. Anyone else may want all of it.
_INCURIOUS = frozenset(
    {
        "_pytest",
        "pluggy",
        "xdist",
        "coverage",
        "importlib",
        "unittest",
        "mock",
        "asyncio",
        "doctest",
        "inspect",
        "abc",
        "annotationlib",
        "collections",
        "dataclasses",
        "enum",
        "functools",
        "types",
        "typing",
        "typing_extensions",
    }
)
_IS_FUNCTION = 0x2  # CO_NEWLOCALS, which modules and class bodies lack.
# A logger may skip a wrapper or two of the project's own.
_MOST_CALLERS = 4
# The audit hook, its guard, and two methods below stand between us and the code that raised an
# event.
_OWN_FRAMES = 4


class Code:
    """Watches for looks at frames, tracebacks and code objects.

    Line numbers go to a journal of the whole run, since one matters only to a test that expects it.
    """

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher
        self._lines = Journal(watcher.settings["folder"], "lines")
        self._looking: set[int] = set()

    def start(self) -> None:
        """Spy on warnings, which carry a line number, as soon as their module is loaded."""
        if "warnings" in sys.modules:
            self._on_loaded(sys.modules["warnings"])
        self._watcher.imports.listeners.append(self._on_loaded)

    def on_frame_taken(self, *given: object) -> None:
        """Loggers learn their caller's line in this way."""
        self._for_curious_caller(self._note_callers)

    def on_attribute(self, owner: object, name: str) -> None:
        """Handle the audit event for reading a function's code, or a traceback's frame."""
        if name == "__code__" and type(owner) is FunctionType:
            self._for_curious_caller(self._on_code_taken, owner)
        elif name == "tb_frame" and type(owner) is TracebackType:
            self._for_curious_caller(self._on_traceback, owner)

    def _for_curious_caller(self, action: Callable[..., None], *given: object) -> None:
        """To look at a frame or at code raises the same events again, and those are ours."""
        thread = get_ident()
        if thread in self._looking:
            return
        self._looking.add(thread)
        try:
            frame = sys._getframe(_OWN_FRAMES)
            if module_of(frame) == "inspect" and frame.f_code.co_name == "currentframe":
                frame = frame.f_back or frame
            package = module_of(frame).partition(".")[0]
            if package not in _INCURIOUS and not package.startswith(("truegreen_", "_frozen_")):
                action(frame, *given)
        finally:
            self._looking.discard(thread)

    def _on_code_taken(self, caller: FrameType, function: FunctionType) -> None:
        """The code may be taken apart, or sent to run where no probe can tell whose it is."""
        code = function.__code__
        if not self._watcher.is_projects(code.co_filename):
            return
        for inner in code_within(code):
            self._watcher.note_call(inner)
            self._watcher.note_function("described", inner)  # Code holds its docstring.
        self.note_line(code.co_filename, code.co_firstlineno)
        asks_for_line = "co_firstlineno" in caller.f_code.co_names
        if asks_for_line and self._watcher.is_projects(caller.f_code.co_filename):
            self._watcher.journal.note("read", code.co_filename)  # It may count lines from there.

    def _on_traceback(self, caller: FrameType, entry: TracebackType) -> None:
        self.note_line(entry.tb_frame.f_globals.get("__file__"), entry.tb_lineno)

    def _note_callers(self, frame: FrameType | None) -> None:
        found = 0
        while frame and found < _MOST_CALLERS and not module_of(frame).startswith("_pytest."):
            found += self.note_line(frame.f_globals.get("__file__"), frame.f_lineno)
            frame = frame.f_back

    def note_line(self, path: object, line: object) -> bool:
        """Note a line number that was handed out, and tell whether its file is the project's."""
        is_projects = isinstance(path, str) and self._watcher.is_projects(path)
        if is_projects and isinstance(line, int):
            self._lines.note("line", path, line)
        return is_projects

    def _on_loaded(self, module: ModuleType, importer: FrameType | None = None) -> None:
        namespace = namespace_of(module)
        if namespace.get("__name__") == "warnings" and "WarningMessage" in namespace:
            spy_on_method(
                namespace["WarningMessage"], "__init__", self._watcher.guarded(self._on_warning)
            )

    def _on_warning(self, given: tuple[Any, ...], named: dict[str, object]) -> None:
        names = ("self", "message", "category", "filename", "lineno")
        arguments = dict(zip(names, given), **named)  # noqa: B905
        self.note_line(arguments.get("filename"), arguments.get("lineno"))


def function_at(code: CodeType, line: int) -> CodeType | None:
    """The innermost named function within this code that runs this line."""
    for constant in code.co_consts:
        if not isinstance(constant, CodeType) or constant.co_firstlineno > line:
            continue
        if inner := function_at(constant, line):
            return inner
        if is_named_function(constant) and _runs_line(constant, line):
            return constant
    return None


def is_named_function(code: CodeType) -> bool:
    """Whether it is the body of a `def`."""
    is_function = bool(code.co_flags & _IS_FUNCTION)
    return is_function and not code.co_name.startswith(("<", "__annotate__"))


def _runs_line(code: CodeType, line: int) -> bool:
    """Its lambdas count, and so do the lines within a statement that have no instruction."""
    ends = (end for inner in code_within(code) for _, end, _, _ in inner.co_positions())
    return code.co_firstlineno <= line <= max(filter(None, ends), default=0)


def code_within(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of every function and class in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_within(constant)
