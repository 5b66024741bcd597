"""Tells a look at one function's text from a read of its whole file."""

from __future__ import annotations

from types import CodeType

from truegreen_callers import caller, module_of, quoted_code, shown_line, takes_only_line_number
from truegreen_code import Code, code_within, function_at

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from truegreen_types import Recorder


class Quotes:
    """Hears of the reads of source files that `inspect`, tracebacks and warnings make."""

    def __init__(self, watcher: Recorder, code: Code) -> None:
        self._watcher = watcher
        self._code = code
        self._functions: dict[tuple[str, int], CodeType | None] = {}

    def note(self, path: str) -> bool:
        """Whether the file is being read for one function's sake, which is then noted instead."""
        if not self._watcher.is_projects(path):
            return False
        if self._watcher.is_runners("read", path, module_of(caller())):
            return False
        return self._note_shown(path) or self._note_quoted(path)

    def _note_shown(self, path: str) -> bool:
        line = shown_line()
        module = self._watcher.modules.get(path)
        if line is None or module is None:
            return False
        if (path, line) not in self._functions:
            self._functions[path, line] = function_at(module, line)
        function = self._functions[path, line]
        if function is None:
            return False
        self._watcher.note_call(function, "shown")
        self._code.note_line(path, line)
        return True

    def _note_quoted(self, path: str) -> bool:
        code = quoted_code(self._watcher.is_projects)
        if not code or code.co_filename != path:
            return False
        self._code.note_line(path, code.co_firstlineno)
        if takes_only_line_number(caller()):
            return True
        self._watcher.journal.note("quoted", path, code.co_firstlineno, code.co_name)
        for inner in code_within(code):  # The text may be compiled and run under another name.
            self._watcher.note_call(inner)
        return True
