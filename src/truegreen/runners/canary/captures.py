"""Finds the places in which a probe does not count what runs."""

from typing import Any

from msgspec import Struct

from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.runtimes import Runtime
from truegreen.model.suite import TestFile
from truegreen.runners.canary.job import CanaryJob, Site
from truegreen.runners.canary.projects import projects_of, test_file
from truegreen.runners.collecting.collector import Collector, Wanted
from truegreen.state.codec import parsed

_JAVASCRIPT = "function used() { return 1; }\nfunction idle() { return 2; }\nused();\n"
_PYTHON = "def used():\n    return 1\ndef idle():\n    return 2\nused()\n"
_LINE_OF_USED, _LINE_OF_IDLE = 2, 4


class _Place(Struct, frozen=True):
    """Where a source runs, and the code that runs it there. `SOURCE` stands for its path."""

    about: str
    code: str
    ending: str


_IN_NODE = (
    _Place("a test", 'require("./SOURCE")', "cjs"),
    _Place("a child of spawn", 'await once(children.spawn("node", ["SOURCE"]), "close")', "cjs"),
    _Place("a child of spawnSync", 'children.spawnSync("node", ["SOURCE"])', "cjs"),
    _Place("a worker", 'await once(new threads.Worker("./SOURCE"), "exit")', "cjs"),
)
_IMPORTED = _Place("a module that a test imports", 'await import("./SOURCE")', "mjs")
_IN_PYTHON = (
    _Place("a test", 'import runpy; runpy.run_path(os.path.abspath("SOURCE"))', "py"),
    _Place(
        "a child", 'subprocess.run([sys.executable, os.path.abspath("SOURCE")], check=True)', "py"
    ),
)


def uncounted(site: Site, runtime: Runtime, spec: RunnerSpec | None) -> list[str]:
    """What the probe does not count under `runner`, or with none, in the bare runtime. Raises `Unfinished`."""
    runner = spec.name if spec else ""
    job = CanaryJob(site, runtime, runner)
    sources: dict[str, _Place] = {}
    tests: list[TestFile] = []
    for project in projects_of(runner):
        stem = f"canary{len(tests)}"
        own = {
            f"{stem}_source{n}.{place.ending}": place
            for n, place in enumerate(_places(runtime, runner))
        }
        codes = [place.code.replace("SOURCE", path) for path, place in own.items()]
        test, text = test_file(runtime, runner, project, stem, codes)
        job.write(
            {test.file: text}
            | dict.fromkeys(own, _PYTHON if runtime.name == "Python" else _JAVASCRIPT)
        )
        sources |= own
        tests.append(test)
    wanted = Wanted(
        frozenset(sources),
        is_bystander=lambda path: path not in sources,
        is_virtual=lambda _: False,
    )
    job.collector = Collector(job, wanted)
    job.results(tests)
    found = job.collector.accounts(tests)
    if any(problem.id == "capture-lost" for problem in found.missing):
        return []  # The probe knows that it cannot count here, as in an old Python, and tells each run why.
    documents = [
        parsed((job.collector.folder / capture.file).read_bytes()) for capture in found.captures
    ]
    missed = [
        f"what runs in {place.about}"
        for path, place in sources.items()
        if not _is_counted(path, documents)
    ]
    if found.missing and not missed:
        return ["that a process has run to its end"]
    return list(dict.fromkeys(missed))


def _places(runtime: Runtime, runner: str) -> tuple[_Place, ...]:
    if runtime.name == "Python":
        return _IN_PYTHON
    if runner == "deno":
        return (_IMPORTED,)
    if runner == "jest":
        return _IN_NODE
    return (_IMPORTED, *_IN_NODE)


def _is_counted(path: str, documents: list[dict[str, Any]]) -> bool:
    """The function that ran must be counted, and the other one must not."""
    if path.endswith(".py"):
        files = (
            ran
            for document in documents
            for name, ran in document["files"].items()
            if name.endswith(path)
        )
        lines = {line for ran in files for arc in ran["arcs"] for line in arc}
        return _LINE_OF_USED in lines and _LINE_OF_IDLE not in lines
    scripts = (
        script
        for document in documents
        for script in document["result"]
        if script["url"].endswith(path)
    )
    functions = (function for script in scripts for function in script["functions"])
    called = {
        function["functionName"]: function
        for function in functions
        if function["ranges"][0]["count"]
    }
    return "used" in called and called["used"]["isBlockCoverage"] and "idle" not in called
