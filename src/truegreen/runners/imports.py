"""Tells a case that failed from one whose `import()`, `require()`, fixture or hook did. Runners report all alike."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from urllib.parse import unquote

from msgspec import structs

from truegreen.config.gates import TestGate
from truegreen.model.outcome import Failure, FileResult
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
# jest gives what is no Error the stack of the test's declaration, and a long message has lost its middle.
_UNTELLING = re.compile(r"(?m)^thrown: |^\[\d+ more lines\]\n(?=\s+at )")


def with_imports_apart(job: Job, result: FileResult) -> FileResult:
    """No failure is a case's own if a module that was loading, or its set-up, may have thrown it.

    The files must be as they ran.
    """
    if not isinstance(job.gate, TestGate) or not job.gate.runner.blames_case_for_imports:
        return result
    is_lazy = cache(partial(_may_load_later, job, result))
    failures = []
    for failure in result.failures:
        if failure.in_case and (
            _may_be_loading(job, result, failure, is_lazy) or _may_be_set_up(job, result, failure)
        ):
            failures.append(structs.replace(failure, in_case=False))
        else:
            failures.append(failure)
    return structs.replace(result, failures=tuple(failures))


def _may_be_set_up(job: Job, result: FileResult, failure: Failure) -> bool:
    """The outermost frame that lies in a case, a fixture or a hook decides. The other runners tell these apart."""
    if not isinstance(job.gate, TestGate) or not job.gate.runner.blames_case_for_set_up:
        return False
    for path, line, column in reversed(list(_frames(job, failure.message))):
        if role := role_at(path, (job.files / path).read_bytes(), line, column):
            return role == "set-up"
    test = job.files / result.test.file
    return test.is_file() and has_unmarked_set_up(result.test.file, test.read_bytes())


def _may_be_loading(
    job: Job, result: FileResult, failure: Failure, is_lazy: Callable[[], bool]
) -> bool:
    """A stack is cut short, and a thrown string has none. So one that stops short of the test says nothing."""
    for path, line, column in _frames(job, _UNTELLING.split(failure.message)[0]):
        if path == result.test.file:
            return False
        if runs_on_load(path, (job.files / path).read_bytes(), line, column):
            return True
    return is_lazy()


def _may_load_later(job: Job, result: FileResult) -> bool:
    """Without a whole record, the test may have loaded any module."""
    used = result.usage.modules if result.usage and not result.usage.opaque else walk(job, "")
    modules = tree_files(
        job, (str(job.root / path) for path in {result.test.file, *used} if is_module(path))
    )
    return any(loads_later(path, (job.files / path).read_bytes()) for path in modules)


def _frames(job: Job, message: str) -> Iterator[tuple[str, int, int]]:
    for is_url, written, line, column in _FRAME.findall(message):
        for path in tree_files(job, [unquote(written) if is_url else written]):
            yield path, int(line), int(column)
