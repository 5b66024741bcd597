"""Tells which of the files that the kernel saw opened were not seen by any probe."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from truegreen.model.outcome import FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import GIT
from truegreen.runners.natives import asks_about_commit
from truegreen.runners.protocol import JOURNALS, Job
from truegreen.runners.recording.facts import LOADS
from truegreen.runners.recording.locations import Locator, Region
from truegreen.state.codec import parsed

# `aside` is a file that the runner opened for its own ends, such as to search it for tests.
_OPENS = (*LOADS, "read", "checked", "started", "written", "aside")


def not_witnessed(
    job: Job, opened: Collection[str], results: Mapping[TestFile, FileResult]
) -> frozenset[str]:
    """Those of the `opened` files that are in no journal of the run."""
    left = set(opened)
    for result in results.values():
        if result.usage and left:
            left.difference_update(result.usage.modules, result.usage.read)
    if left:
        # The journals hold more: what the runner did for itself, and files that did not pass.
        left.difference_update(_opened_in_journals(job, left))
    return frozenset(left)


def _opened_in_journals(job: Job, wanted: Collection[str]) -> Iterator[str]:
    lines: set[bytes] = set()
    for journal in job.scratch.glob(f"{JOURNALS}*/*"):
        with suppress(OSError):
            lines.update(journal.read_bytes().splitlines())
    locator = Locator(job)
    lent = tuple(f"{job.root / folder}/" for folder in job.lent)
    for line in lines:
        with suppress(ValueError, TypeError, AttributeError):
            kind, path, *_ = parsed(line)
            if kind == "git" and asks_about_commit(path):
                yield GIT
            if kind in _OPENS and not path.startswith(lent):
                place = locator.locate(path)
                if place.region is Region.TREE and place.path in wanted:
                    yield place.path
