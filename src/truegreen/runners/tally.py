"""Decides the verdict of one test file from its events, in the same way for every runner."""

import json
import posixpath
import re
from collections import Counter

from msgspec import structs

from truegreen.config.globs import literal
from truegreen.model.outcome import Attachment, Exit, Failure, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.runners.events import (
    Attached,
    Case,
    End,
    Error,
    Event,
    Exited,
    Only,
    Snapshot,
    Start,
    Thrown,
    Turn,
    Used,
)
from truegreen.runners.exits import describe, ended_by_itself

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# A frame of the runtime, the runner or a probe.
_FOREIGN_FRAME = re.compile(
    r"\n[ \t]+at .*(node:|ext:|/node_modules/|<anonymous>\)|/probes/.*[.]cjs)[^\n{]*"
)
_LOADER_FRAME = re.compile(r"\n\s+at (async )?(ModuleJob\.run|Module\._compile) ")
_MOST_LINES = 80
_LONGEST_LINE = 1000
_STRAY_ONLY = "A stray `only` would hide the other tests. Remove it."
_SNAPSHOT_WRITTEN = "A snapshot was written during the run. Update the snapshots, and commit them."


class Tally:
    """Adds up the events of one file.

    The file passes only if it ran to its end, nothing in it failed, and it has tests, each of
    which passed or was skipped on purpose.
    """

    def __init__(self, test: TestFile) -> None:
        self.test = test
        self.started = False
        # None until the file has run to its end, and again if that turns out not to count.
        self.end: End | None = None
        # How the process ended that the runner gave to this file alone.
        self.own_exit: Exit | None = None
        self.failures: list[Failure] = []
        # The parts of journals that tell what the file used.
        self.marks: list[Used] = []
        self.turns: list[Turn] = []
        self._attachments: list[Attachment] = []
        self._reused = 0
        self._counts: Counter[str] = Counter()
        self._skipped_titles: list[str] = []
        self._passed_titles: list[str] = []
        self._flaky = False
        self._thrown = ""

    def add(self, event: Event) -> None:
        """Take in one event about this file."""
        match event:
            case Start():
                self.started = True
            case Case():
                self._add_case(event)
            case Error():
                self.fail(event.title, event.message)
            case Thrown():
                self._thrown = event.message
            case Only():
                self.fail("", f"{_STRAY_ONLY}\n{event.message}")
            case Snapshot():
                self.fail("", _SNAPSHOT_WRITTEN)
            case Attached(attachment=attachment):
                title = _readable(attachment.title)
                self._attachments.append(structs.replace(attachment, title=title))
            case Used():
                self.marks.append(event)
            case Turn():
                self.turns.append(event)
            case End():
                self.end = event
            case Exited():
                self.own_exit = _exit_of(event)
                self.add_own_exit(self.own_exit)

    def add_own_exit(self, ended: Exit) -> None:
        """Take in the end of a process that ran this file alone. Only a clean one can pass."""
        if ended.clean:
            return
        self.end = None
        if ended_by_itself(ended) and not self.failures:
            self.fail("", self._thrown or f"The process {describe(ended)}.")

    def fail(self, title: str, message: str, *, in_case: bool = False) -> None:
        """Add a failure, unless it has one just like it."""
        line = _line_in(self.test.file, message)
        failure = Failure(_readable(title), _readable(message), line, in_case)
        if failure not in self.failures:
            self.failures.append(failure)

    def result(self, ended: Exit | None = None) -> FileResult:
        """The result so far. `ended` explains why a file has no end."""
        if self.failures:
            return self._result(Verdict.FAIL)
        if problem := self._missing_evidence(ended):
            return self._result(Verdict.INCOMPLETE, problem)
        return self._result(Verdict.PASS)

    def _add_case(self, case: Case) -> None:
        self._counts[case.outcome] += case.count
        self._reused += case.reused
        if case.outcome == "failed":
            self.fail(case.title, case.message, in_case=not _was_importing(case.message))
        elif case.outcome == "skipped":
            self._skipped_titles.append(_readable(case.title))
        elif case.outcome == "passed":
            self._passed_titles.append(case.title)
            if case.retried:
                self._flaky = True

    def _missing_evidence(self, ended: Exit | None) -> str | None:
        """Why a file in which nothing failed still cannot pass."""
        if self.end is None:
            return _cut_short(ended)
        if unknown := self._counts["unknown"]:
            return f"{unknown} of its tests neither ran nor were shown to be skipped on purpose"
        if self._counts.total() or self.end.helper:
            return None
        exclusion = json.dumps(f"!{literal(self.test.file)}", ensure_ascii=False)
        return f"it has no tests; if it is not a test file, set `tests = [{exclusion}]`"

    def _result(self, status: Verdict, problem: str | None = None) -> FileResult:
        seconds = 0.0
        if self.end:
            seconds = self.end.seconds
        return FileResult(
            self.test,
            status,
            passed=self._counts["passed"],
            skipped=self._counts["skipped"],
            skipped_titles=tuple(dict.fromkeys(self._skipped_titles)),
            flaky=self._flaky,
            seconds=seconds,
            failures=tuple(self.failures),
            attachments=tuple(self._attachments),
            problem=problem,
            passed_titles=tuple(self._passed_titles),
            reused=self._reused,
            is_part=bool(self._reused),
        )


def _cut_short(ended: Exit | None) -> str:
    if ended is None:
        return "the process ended before this file was over"
    return f"the process {describe(ended)} before this file was over"


def _exit_of(event: Exited) -> Exit:
    if event.code < 0:
        return Exit(signal=-event.code)
    return Exit(code=event.code)


def _was_importing(message: str) -> bool:
    """Whether Node's loader stands in the stack, between the error and its case."""
    above_the_case = message.partition(" at Test.run")[0]
    return _LOADER_FRAME.search(above_the_case) is not None


def _line_in(file: str, message: str) -> int | None:
    """The first line of this file that the message names."""
    name = re.escape(posixpath.basename(file))
    if place := re.search(rf'(?<![\w.-]){name}(?::|", line )(\d+)', message):
        return int(place[1])
    return None


def _readable(text: str) -> str:
    """Valid Unicode of bounded length, without colours or the stack frames of the runner."""
    text = text.encode(errors="replace").decode()
    text = _COLOUR.sub("", text)
    text = _FOREIGN_FRAME.sub("", text)
    lines = [line[:_LONGEST_LINE] for line in text.strip().splitlines()]
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"[{len(lines) - _MOST_LINES} more lines]"]
    return "\n".join(lines)
