"""Tells a case that failed from one whose `import()` did. vitest and deno report both alike."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import structs

from truegreen.model.outcome import Failure, FileResult
from truegreen.runners.places import tree_files
from truegreen.runners.protocol import Job
from truegreen.syntax.loading import imports_later, runs_on_load

_RUNNERS = ("vitest", "deno", "node")
_FRAME = re.compile(r"(?m)^\s+at (?:async )?(?:[^/\n]* \()?(file://)?(/[^?\n]*)(?:\?.*)?:(\d+):(\d+)\)?(?: \{)?$")


def with_imports_apart(job: Job, result: FileResult) -> FileResult:
    """No failure is a case's own if a module may have thrown it while it was loaded. The files must be as they ran."""
    if job.gate.runner not in _RUNNERS:
        return result
    failures = (
        structs.replace(one, in_case=False) if one.in_case and _may_be_loading(job, result.test.file, one) else one
        for one in result.failures
    )
    return structs.replace(result, failures=tuple(failures))


def _may_be_loading(job: Job, test: str, failure: Failure) -> bool:
    """A stack holds only ten frames, and a thrown string has none. So one that stops short of the test says nothing."""
    for path, line, column in _frames(job, failure.message):
        if path == test:
            return False
        if runs_on_load(path, (job.files / path).read_bytes(), line, column):
            return True
    return any(imports_later(path, (job.files / path).read_bytes()) for path in tree_files(job, [str(job.root / test)]))


def _frames(job: Job, message: str) -> Iterator[tuple[str, int, int]]:
    for is_url, written, line, column in _FRAME.findall(message):
        for path in tree_files(job, [unquote(written) if is_url else written]):
            yield path, int(line), int(column)
