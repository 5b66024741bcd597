"""In a shared process, one opaque file makes all that follow it opaque. So it runs last the next time."""

from collections.abc import Callable, Sequence

from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.runners.protocol import Job
from truegreen.state.codec import dumps, loads
from truegreen.state.files import write_atomically


class OpaqueLast:
    """Each run finds the first such file that is not yet known."""

    def __init__(self, job: Job) -> None:
        self._file = job.cache / "opaque.json"
        self._reasons: dict[str, str | None] = {}
        try:
            self._known = loads(self._file.read_bytes(), set[str])
        except (OSError, ValueError):
            self._known = set()

    def order(self, tests: Sequence[TestFile]) -> list[TestFile]:
        return sorted(tests, key=lambda test: test.file in self._known)

    def listening(self, report: Callable[[FileResult], bool]) -> Callable[[FileResult], bool]:
        def listen(result: FileResult) -> bool:
            if result.usage:
                self._reasons.setdefault(result.test.file, result.usage.opaque)
            return report(result)

        return listen

    def save(self) -> None:
        clear = {file for file, reason in self._reasons.items() if not reason}
        first = [file for file, reason in self._reasons.items() if reason][:1]
        if (known := (self._known - clear).union(first)) != self._known:
            write_atomically(self._file, dumps(sorted(known)))
