"""Tells a case that failed from one whose `import()`, `require()`, fixture or hook did.

Some runners report all of these alike.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from msgspec import Struct, structs

from truegreen.config.gates import TestGate
from truegreen.model.outcome import Failure, FileResult
from truegreen.model.runner_spec import RunnerSpec
from truegreen.runners.places import tree_files, walk
from truegreen.runners.protocol import Job
from truegreen.syntax.dialects import is_module
from truegreen.syntax.javascript.load_time import (
    has_unmarked_set_up,
    loads_later,
    role_at,
    runs_on_load,
)

_FRAME = re.compile(
    r"(?m)^\s+at (?:async )?(?:[^/\n]* \()?(file://)?(/[^?\n]*)(?:\?.*)?:(\d+):(\d+)\)?(?: \{)?$"
)
# Beyond these a stack tells nothing: jest gives what is no Error the stack of the test's
# declaration, and a long message has lost its middle.
_UNTELLING = re.compile(r"(?m)^thrown: |^\[\d+ more lines\]\n(?=\s+at )")


class _Frame(Struct, frozen=True):
    path: str
    line: int
    column: int


def with_imports_apart(job: Job, result: FileResult) -> FileResult:
    """Clear `in_case` on each failure that a loading module, or a case's set-up, may have thrown.

    The job's files must be as they ran.
    """
    if not isinstance(job.gate, TestGate):
        return result
    blame = _Blame(job, job.gate.runner, result)
    failures = []
    for failure in result.failures:
        if failure.in_case and blame.may_lie_outside_case(failure):
            failures.append(structs.replace(failure, in_case=False))
        else:
            failures.append(failure)
    return structs.replace(result, failures=tuple(failures))


class _Blame:
    """Reads the stacks of one file's failures."""

    def __init__(self, job: Job, runner: RunnerSpec, result: FileResult) -> None:
        self._job = job
        self._runner = runner
        self._test = result.test.file
        self._usage = result.usage

    def may_lie_outside_case(self, failure: Failure) -> bool:
        if self._runner.blames_case_for_imports and self._may_be_loading(failure):
            return True
        return self._runner.blames_case_for_set_up and self._may_be_set_up(failure)

    def _may_be_loading(self, failure: Failure) -> bool:
        """A stack may be cut short or absent. One that does not reach the test proves nothing."""
        stack = _UNTELLING.split(failure.message)[0]
        for frame in self._frames(stack):
            if frame.path == self._test:
                return False
            if runs_on_load(frame.path, self._content(frame.path), frame.line, frame.column):
                return True
        return self._may_load_later

    def _may_be_set_up(self, failure: Failure) -> bool:
        """The outermost frame that lies in a case, a fixture or a hook decides."""
        for frame in reversed(self._frames(failure.message)):
            if role := role_at(frame.path, self._content(frame.path), frame.line, frame.column):
                return role == "set-up"
        if not (self._job.files / self._test).is_file():
            return False
        return has_unmarked_set_up(self._test, self._content(self._test))

    @cached_property
    def _may_load_later(self) -> bool:
        """Whether any module of the test imports another from within a function."""
        used = {self._test, *self._modules_used()}
        modules = [str(self._job.root / path) for path in used if is_module(path)]
        for path in tree_files(self._job, modules):
            if loads_later(path, self._content(path)):
                return True
        return False

    def _modules_used(self) -> Iterable[str]:
        """Without a whole usage, the test may have loaded any module."""
        if self._usage and not self._usage.opaque:
            return self._usage.modules
        return walk(self._job, "")

    def _frames(self, message: str) -> list[_Frame]:
        """Those that lie in the tree, innermost first."""
        frames = []
        for is_url, written, line, column in _FRAME.findall(message):
            absolute = written
            if is_url:
                absolute = unquote(written)
            for path in tree_files(self._job, [absolute]):
                frames.append(_Frame(path, int(line), int(column)))
        return frames

    def _content(self, path: str) -> bytes:
        return (self._job.files / path).read_bytes()
