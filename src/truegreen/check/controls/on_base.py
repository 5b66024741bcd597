"""Runs the new and changed tests on the base's source."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from truegreen.check.bases import Base
from truegreen.check.controls.baseline import Baseline
from truegreen.check.controls.bench import Bench, Unbuilt
from truegreen.check.controls.limits import time_limit
from truegreen.check.request import Request
from truegreen.check.session import Session
from truegreen.controls.reactions import has_title, of_test
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.model.controls import BaseTrial
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.verdict import Verdict
from truegreen.snapshot.edits import with_paths_of
from truegreen.syntax.cases import titles_at

_FOR_TESTS = re.compile(
    r"(^|/)(tests?|specs?|e2e|fixtures|testdata|__(tests|mocks|fixtures|snapshots)__)/|(^|/)conftest\.py$|\.snap$"
)


def source_test(baseline: Baseline, gates: Collection[str]) -> Callable[[str], bool]:
    """A source is what is neither a test, nor there for the tests, nor a manifest, a config or a document."""
    subjects = [baseline.planned(gate)[0] for gate in gates]
    suites = [subject.recall.suite for subject in subjects if subject.recall]
    projects = [project for suite in suites for project in suite.projects]
    theirs = {path for project in projects for path in (*project.tests, *project.setup)}
    theirs.update(path for suite in suites for path in suite.configs)

    def is_source(path: str) -> bool:
        is_setting = any(subject.kinds.shared(path) or subject.kinds.harmless(path) for subject in subjects)
        return not (path in theirs or _FOR_TESTS.search(path) or is_setting)

    return is_source


def trials_on_base(
    session: Session,
    baseline: Baseline,
    base: Base,
    gates: Collection[str],
    lines: Mapping[str, set[int]],
    run: RunDirectory,
) -> Iterator[BaseTrial]:
    """There are none if no source changed. Raises `Cancelled`."""
    sources = list(filter(source_test(baseline, gates), base.changes))
    changed = {gate: [one.test for one in baseline.planned(gate)[1].tests if one.file in lines] for gate in gates}
    if not sources or not any(changed.values()):
        return
    tree = with_paths_of(session.repository.store, session.tree, base.tree, sources)
    cores = Cores(session.cancel, serial=session.request.serial)
    bench = Bench(session.on(tree, Request(keep_going=True)), run.within("base"), cores)
    for gate, tests in filter(lambda item: item[1], changed.items()):
        try:
            attempt = bench.attempt(gate, tests, timeout=time_limit(session, baseline, gate, tests))
            results, fault = attempt.results, attempt.fault
        except Unbuilt as error:
            results, fault = {}, str(error)
        if session.cancel.is_set():
            raise Cancelled
        for test in tests:
            if fault or test not in results:
                yield BaseTrial(test.file, None, Verdict.INCOMPLETE, fault or "it reported no result")
            else:
                yield from _by_case(results[test], session.tree.read(test.file), lines[test.file])


def _by_case(result: FileResult, content: bytes, lines: set[int]) -> Iterator[BaseTrial]:
    """Where no case can be told to have changed, the file answers as a whole."""
    file = result.test.file
    ran = [*result.passed_titles, *(failure.title for failure in result.failures if failure.in_case)]
    is_new = len(lines) >= content.count(b"\n")
    written = set() if is_new else titles_at(file, content, lines)
    titles = [full for full in dict.fromkeys(ran) if full and (is_new or any(has_title(full, one) for one in written))]
    for title in titles or (None,):
        reaction = of_test(result, title, None)
        yield BaseTrial(file, title, reaction.status, "" if reaction.status is Verdict.PASS else reaction.detail)
