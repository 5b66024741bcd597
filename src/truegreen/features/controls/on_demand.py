"""The work that takes a parser. A check in which every control is reused or skipped loads none."""

from collections.abc import Mapping

from truegreen.model.outcome import FileResult
from truegreen.runners.protocol import Job


def adds_references(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> bool:
    """Whether an edited module may refer to something that it did not refer to before."""
    from truegreen.features.controls import effects

    return effects.adds_references(originals, edited)


def with_imports_apart(job: Job, result: FileResult) -> FileResult:
    """The result, in which no failure is a case's own if a loading module may have thrown it."""
    if not result.failures:
        return result
    from truegreen.runners import imports

    return imports.with_imports_apart(job, result)
