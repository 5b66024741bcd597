"""The one judge of a test file, whatever its runner."""

import json
import posixpath
import re

from truegreen.config.globs import literal
from truegreen.model.outcome import Exit, Failure, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.events import (
    Case,
    End,
    Error,
    Event,
    Exited,
    Only,
    Snapshot,
    Start,
    Thrown,
    Used,
)
from truegreen.runners.exits import describe, ended_by_itself

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FOREIGN_FRAME = re.compile(
    r"\n[ \t]+at .*(node:|ext:|/node_modules/|<anonymous>\)|/probes/.*[.]cjs)[^\n{]*"
)
_LOADER_FRAME = re.compile(r"\n\s+at (async )?(ModuleJob\.run|Module\._compile) ")
_MOST_LINES = 80


class Tally:
    """Adds up one file's events. A pass needs its end, no failure, and a test that is accounted for."""

    def __init__(self, test: TestFile) -> None:
        self.test = test
        self.started = False
        self.end: End | None = None
        self.own_exit: Exit | None = None
        self.failures: list[Failure] = []
        self.marks: list[Used] = []
        self._counts = dict.fromkeys(("passed", "failed", "skipped", "unknown"), 0)
        self._skipped_titles: dict[str, None] = {}
        self._passed_titles: list[str] = []
        self._flaky = False
        self._thrown = ""

    def add(self, event: Event) -> None:
        match event:
            case Start():
                self.started = True
            case Case():
                self._counts[event.outcome] += event.count
                self._flaky |= event.retried and event.outcome == "passed"
                if event.outcome == "failed":
                    was_importing = _LOADER_FRAME.search(event.message.partition(" at Test.run")[0])
                    self.fail(event.title, event.message, in_case=not was_importing)
                elif event.outcome == "passed":
                    self._passed_titles.append(event.title)
                elif event.outcome == "skipped":
                    self._skipped_titles[_readable(event.title)] = None
            case Error():
                self.fail(event.title, event.message)
            case Thrown():
                self._thrown = event.message
            case Only():
                self.fail(
                    "", f"A stray `only` would hide the other tests. Remove it.\n{event.message}"
                )
            case Snapshot():
                self.fail(
                    "",
                    "A snapshot was written during the run. Update the snapshots, and commit them.",
                )
            case Used():
                self.marks.append(event)
            case End():
                self.end = event
            case Exited():
                self.own_exit = (
                    Exit(code=event.code) if event.code >= 0 else Exit(signal=-event.code)
                )
                self.add_own_exit(self.own_exit)

    def add_own_exit(self, exit_: Exit) -> None:
        """Take in the end of a process that ran this file alone. Only a clean one can pass."""
        if ended_by_itself(exit_) and not exit_.clean and not self.failures:
            self.fail("", self._thrown or f"The process {describe(exit_)}.")
        if not exit_.clean:
            self.end = None

    def fail(self, title: str, message: str, *, in_case: bool = False) -> None:
        place = re.search(
            rf"(?<![\w.-]){re.escape(posixpath.basename(self.test.file))}:(\d+)", message
        )
        failure = Failure(
            _readable(title), _readable(message), int(place[1]) if place else None, in_case
        )
        if failure not in self.failures:
            self.failures.append(failure)

    def result(self, exit_: Exit | None = None) -> FileResult:
        """The verdict so far. `exit_` explains a missing end."""
        problem = None if self.failures else self._problem(exit_)
        return FileResult(
            self.test,
            Verdict.FAIL if self.failures else Verdict.INCOMPLETE if problem else Verdict.PASS,
            passed=self._counts["passed"],
            skipped=self._counts["skipped"],
            skipped_titles=tuple(self._skipped_titles),
            flaky=self._flaky,
            seconds=self.end.seconds if self.end else 0.0,
            failures=tuple(self.failures),
            problem=problem,
            passed_titles=tuple(self._passed_titles),
        )

    def _problem(self, exit_: Exit | None) -> str | None:
        if not self.end:
            return f"the process {describe(exit_) if exit_ else 'ended'} before this file was over"
        if unknown := self._counts["unknown"]:
            return f"{unknown} of its tests neither ran nor were shown to be skipped on purpose"
        if not any(self._counts.values()) and not self.end.helper:
            return f"it has no tests; if it is not a test file, set `tests = [{_exclusion(self.test.file)}]`"
        return None


def _exclusion(path: str) -> str:
    return json.dumps(f"!{literal(path)}", ensure_ascii=False)


def _readable(text: str) -> str:
    """Valid Unicode of bounded length, without colours or the stack frames of the runner itself."""
    text = _COLOUR.sub("", text.encode(errors="replace").decode())
    lines = [line[:1000] for line in _FOREIGN_FRAME.sub("", text).strip().splitlines()]
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"[{len(lines) - _MOST_LINES} more lines]"]
    return "\n".join(lines)
