"""Finds the places in which a probe does not count what runs."""

from typing import Any

from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.runners.canary.job import CanaryJob, Site
from truegreen.runners.collecting.collector import Collector, Wanted
from truegreen.runners.ways.way import Place
from truegreen.state.codec import parsed

_JAVASCRIPT = "function used() { return 1; }\nfunction idle() { return 2; }\nused();\n"
_PYTHON = "def used():\n    return 1\ndef idle():\n    return 2\nused()\n"
_LINE_OF_USED = 2
_LINE_OF_IDLE = 4

# The content of a capture, or a part of it.
_Json = dict[str, Any]


def uncounted(site: Site, runtime: Runtime, runner: RunnerSpec | None) -> list[str]:
    """What the probe does not count under `runner`, or with none, in the bare runtime.

    Raises `Unfinished`.
    """
    job = CanaryJob(site, runtime, runner)
    sources: dict[str, Place] = {}
    tests: list[TestFile] = []
    for number, project in enumerate(job.canary.projects):
        stem = f"canary{number}"
        own_sources = _write_sources(job, stem)
        codes = [place.code.replace("SOURCE", path) for path, place in own_sources.items()]
        tests.append(job.write_test(project, stem, codes))
        sources |= own_sources

    wanted = Wanted(
        frozenset(sources),
        is_bystander=lambda path: path not in sources,
        is_virtual=lambda _: False,
    )
    collector = Collector(job, wanted)
    job.collector = collector
    job.results(tests)
    found = collector.accounts(tests)
    if any(problem.id == "capture-lost" for problem in found.missing):
        # The probe knows that it cannot count here, as in an old Python, and tells each run why.
        return []

    captures = [parsed((collector.folder / one.file).read_bytes()) for one in found.captures]
    missed = []
    for path, place in sources.items():
        if not _is_counted(path, captures):
            missed.append(f"what runs in {place.about}")
    if found.missing and not missed:
        return ["that a process has run to its end"]
    return list(dict.fromkeys(missed))


def _write_sources(job: CanaryJob, stem: str) -> dict[str, Place]:
    """Write a source for each place."""
    sources = {}
    for number, place in enumerate(job.canary.offered_places()):
        path = f"{stem}_source{number}.{place.extension}"
        if place.extension == "py":
            job.write({path: _PYTHON})
        else:
            job.write({path: _JAVASCRIPT})
        sources[path] = place
    return sources


def _is_counted(path: str, captures: list[_Json]) -> bool:
    """The function that ran must be counted, and the other one must not."""
    if path.endswith(".py"):
        lines = _lines_that_ran(path, captures)
        return _LINE_OF_USED in lines and _LINE_OF_IDLE not in lines
    called = {}
    for function in _functions(path, captures):
        if function["ranges"][0]["count"]:
            called[function["functionName"]] = function
    return "used" in called and called["used"]["isBlockCoverage"] and "idle" not in called


def _lines_that_ran(path: str, captures: list[_Json]) -> set[int]:
    lines: set[int] = set()
    for capture in captures:
        for name, file in capture["files"].items():
            if name.endswith(path):
                lines.update(*file["arcs"])
    return lines


def _functions(path: str, captures: list[_Json]) -> list[_Json]:
    functions = []
    for capture in captures:
        for script in capture["result"]:
            if script["url"].endswith(path):
                functions.extend(script["functions"])
    return functions
