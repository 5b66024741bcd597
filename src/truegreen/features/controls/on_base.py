"""Runs the new and changed tests on the base's source."""

from collections.abc import Collection, Iterator, Mapping

from truegreen.check.session import Session
from truegreen.context.bases import Base
from truegreen.context.request import Request
from truegreen.execute.cores import Cores
from truegreen.execute.rundir import RunDirectory
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.bench import Bench, Unbuilt
from truegreen.features.controls.limits import time_limit
from truegreen.features.controls.reactions import reaction_of_test
from truegreen.features.controls.sources import ChangedSources
from truegreen.features.controls.titles import has_title
from truegreen.git.edits import with_contents, with_paths_of
from truegreen.model.controls import BaseTrial
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.verdict import Verdict
from truegreen.syntax.languages import language_of


def trials_on_base(
    session: Session,
    baseline: Baseline,
    base: Base,
    gates: Collection[str],
    lines: Mapping[str, set[int]],
    sources: ChangedSources,
    run: RunDirectory,
) -> Iterator[BaseTrial]:
    """There are none if no source changed. Raises `Cancelled`."""
    reverted, grafts = _without_the_change(session, base, sources)
    asked = lines.keys() - sources.paths
    asked.update(path for path in grafts if sources.test_lines[path] & lines.get(path, set()))
    changed = {
        gate: [one.test for one in baseline.planned(gate)[1].tests if one.file in asked]
        for gate in gates
    }
    if not reverted or not any(changed.values()):
        return
    tree = with_paths_of(session.repository.store, session.tree, base.tree, sorted(reverted))
    if grafts := {path: grafts[path] for path in reverted.intersection(grafts)}:
        tree = with_contents(session.repository.store, tree, grafts)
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
                yield BaseTrial(
                    test.file, None, Verdict.INCOMPLETE, fault or "it reported no result"
                )
            else:
                yield from _by_case(results[test], session.tree.read(test.file), lines[test.file])


def _without_the_change(
    session: Session, base: Base, sources: ChangedSources
) -> tuple[set[str], dict[str, bytes]]:
    """The sources whose code changed, and for those with test blocks, the base's code followed by today's blocks."""
    changed, grafts = set(sources.paths), {}
    for path, test_lines in sources.test_lines.items():
        if test_lines and path in base.tree.blobs:
            before = base.tree.read(path)
            old_code, _ = _split(before, language_of(path).inline_test_lines(before))
            new_code, new_tests = _split(session.tree.read(path), test_lines)
            grafts[path] = b"\n".join([old_code, new_tests, b""])
            if old_code.split() == new_code.split():
                changed.remove(path)
    return changed, grafts


def _split(content: bytes, test_lines: set[int]) -> tuple[bytes, bytes]:
    """A file's code, and its test blocks."""
    lines = list(enumerate(content.split(b"\n"), 1))
    code = [line for number, line in lines if number not in test_lines]
    tests = [line for number, line in lines if number in test_lines]
    return b"\n".join(code), b"\n".join(tests)


def _by_case(result: FileResult, content: bytes, lines: set[int]) -> Iterator[BaseTrial]:
    """Where no case can be told to have changed, the file answers as a whole."""
    file = result.test.file
    ran = [
        *result.passed_titles,
        *(failure.title for failure in result.failures if failure.in_case),
    ]
    is_new = len(lines) >= content.count(b"\n")
    written = set() if is_new else language_of(file).case_titles(content, lines)
    titles = [
        full
        for full in dict.fromkeys(ran)
        if full and (is_new or any(has_title(full, one) for one in written))
    ]
    for title in titles or (None,):
        reaction = reaction_of_test(result, title, None)
        yield BaseTrial(
            file, title, reaction.status, "" if reaction.status is Verdict.PASS else reaction.detail
        )
