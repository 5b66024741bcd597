"""Finds the ways to use a file that a probe leaves out of its records."""

from collections.abc import Iterator, Sequence

from truegreen.model.outcome import FileResult
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.runners.canary import deno_ways, node_ways, python_ways
from truegreen.runners.canary.job import CanaryJob, Site, Unfinished
from truegreen.runners.canary.projects import projects_of, test_file
from truegreen.runners.canary.way import Way

_WAYS = {"Node": node_ways.WAYS, "Python": python_ways.WAYS, "Deno": deno_ways.WAYS}


def unrecorded(site: Site, runtime: Runtime, spec: RunnerSpec | None) -> list[str]:
    """What the probe does not see under `runner`, or with none, in the bare runtime. Raises `Unfinished`."""
    runner = spec.name if spec else ""
    job = CanaryJob(site, runtime, runner)
    tests: dict[TestFile, list[Way]] = {}
    for project, ways in _groups(runtime, runner):
        stem = f"canary{len(tests)}"
        placed = [way.placed(f"{stem}_way{number}") for number, way in enumerate(ways)]
        test, text = test_file(runtime, runner, project, stem, [way.code for way in placed])
        job.write({test.file: text})
        for way in placed:
            job.write(way.files)
        tests[test] = placed
    results = job.results(list(tests))
    missed = (about for test, ways in tests.items() for about in _missed(results[test], ways))
    return list(dict.fromkeys(missed))


def _groups(runtime: Runtime, runner: str) -> Iterator[tuple[str, Sequence[Way]]]:
    """The project and the ways of each test file. Those that escape come last, since files may share a process."""
    offered = (way for way in _WAYS[runtime.name] if runtime.release >= way.since)
    ways = [way for way in offered if way.under is None or runner in way.under]
    projects = projects_of(runner)
    for project in projects:
        yield project, [way for way in ways if not way.escapes]
    for way in ways:
        if way.escapes:
            yield projects[0], [way]


def _missed(result: FileResult, ways: Sequence[Way]) -> list[str]:
    usage = result.usage
    if usage is None:
        raise Unfinished("its test left no record")
    if usage.opaque and not ways[0].escapes:
        raise Unfinished(f"its test is opaque, as {usage.opaque}")
    return [way.about for way in ways if not way.is_seen_in(usage)]
