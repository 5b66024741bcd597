"""Finds the ways to use a file that a probe leaves out of a test's usage."""

from collections.abc import Iterator, Sequence

from truegreen.model.outcome import FileResult
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.runners.canary.job import CanaryJob, Site, Unfinished
from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Way


def unrecorded(site: Site, runtime: Runtime, runner: RunnerSpec | None) -> list[str]:
    """What the probe does not see under `runner`, or with none, in the bare runtime.

    Raises `Unfinished`.
    """
    job = CanaryJob(site, runtime, runner)
    tests: dict[TestFile, list[Way]] = {}
    for project, ways in _groups(job.canary, runtime):
        stem = f"canary{len(tests)}"
        placed = [way.placed(f"{stem}_way{number}") for number, way in enumerate(ways)]
        for way in placed:
            job.write(way.files)
        test = job.write_test(project, stem, [way.code for way in placed])
        tests[test] = placed

    results = job.results(list(tests))
    missed = []
    for test, placed in tests.items():
        missed.extend(_missed(results[test], placed))
    return list(dict.fromkeys(missed))


def _groups(canary: Canary, runtime: Runtime) -> Iterator[tuple[str, list[Way]]]:
    """The project and the ways of each test file.

    Those that escape come last, since files may share a process.
    """
    ways = canary.ways_in(runtime)
    for project in canary.projects:
        yield project, [way for way in ways if not way.escapes]
    for way in ways:
        if way.escapes:
            yield canary.projects[0], [way]


def _missed(result: FileResult, ways: Sequence[Way]) -> list[str]:
    usage = result.usage
    if usage is None:
        raise Unfinished("its test left no record")
    if usage.opaque and not ways[0].escapes:
        raise Unfinished(f"its test is opaque, as {usage.opaque}")
    return [way.about for way in ways if not way.is_seen_in(usage)]
