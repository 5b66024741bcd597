"""Tells a case that failed from one whose `import()` or `require()` did. Runners report both alike."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from urllib.parse import unquote

from msgspec import structs

from truegreen.model.outcome import Failure, FileResult
from truegreen.runners.places import tree_files, walk
from truegreen.runners.protocol import Job
from truegreen.syntax.languages import is_module
from truegreen.syntax.loading import loads_later, runs_on_load

_RUNNERS = ("vitest", "jest", "deno", "node")
_FRAME = re.compile(r"(?m)^\s+at (?:async )?(?:[^/\n]* \()?(file://)?(/[^?\n]*)(?:\?.*)?:(\d+):(\d+)\)?(?: \{)?$")
# jest gives what is no Error the stack of the test's declaration, and a long message has lost its middle.
_UNTELLING = re.compile(r"(?m)^thrown: |^\[\d+ more lines\]\n(?=\s+at )")


def with_imports_apart(job: Job, result: FileResult) -> FileResult:
    """No failure is a case's own if a module may have thrown it while it was loaded. The files must be as they ran."""
    if job.gate.runner not in _RUNNERS:
        return result
    is_lazy = cache(partial(_may_load_later, job, result))
    failures = (
        structs.replace(one, in_case=False) if one.in_case and _may_be_loading(job, result, one, is_lazy) else one
        for one in result.failures
    )
    return structs.replace(result, failures=tuple(failures))


def _may_be_loading(job: Job, result: FileResult, failure: Failure, is_lazy: Callable[[], bool]) -> bool:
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
    modules = tree_files(job, (str(job.root / path) for path in {result.test.file, *used} if is_module(path)))
    return any(loads_later(path, (job.files / path).read_bytes()) for path in modules)


def _frames(job: Job, message: str) -> Iterator[tuple[str, int, int]]:
    for is_url, written, line, column in _FRAME.findall(message):
        for path in tree_files(job, [unquote(written) if is_url else written]):
            yield path, int(line), int(column)
