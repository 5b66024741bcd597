"""Runs the new and changed tests on the base's source, where they ought to fail."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import Struct

from truegreen.check.changed_sources import ChangedSources
from truegreen.check.pipeline import Pipeline
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.controls.baseline import Baseline
from truegreen.features.controls.limits import time_limit
from truegreen.features.controls.reactions import reaction_of_test
from truegreen.features.controls.titles import has_title
from truegreen.features.controls.tree_runner import MissingBuild, TreeRunner, with_logs_in
from truegreen.git.edits import with_contents, with_paths_of
from truegreen.git.tree import Tree
from truegreen.model.controls import BaseTrial
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Verdict
from truegreen.syntax.languages import language_of

ChangedLines = Mapping[str, set[int]]


class _Reversal(Struct, frozen=True):
    """How to take the change out of the sources, and keep its tests."""

    # The sources whose code changed.
    paths: set[str]
    # For each source with tests inside: the base's code, followed by the new test blocks.
    grafts: dict[str, bytes]


class _Parts(Struct, frozen=True):
    """A source with tests inside, taken apart."""

    code: bytes
    tests: bytes


def trials_on_base(
    baseline: Baseline,
    executor: Executor,
    gates: Collection[str],
    base: Tree,
    lines: ChangedLines,
    sources: ChangedSources,
) -> Iterator[BaseTrial]:
    """What each changed test does without the change. Raises `Cancelled`.

    There are no trials if no source changed.
    """
    context = baseline.runner.context
    reversal = _reversal(context.tree, base, sources)
    files = _files_with_changed_tests(lines, sources, reversal)
    changed_tests = {}
    for gate in gates:
        if tests := [test for test in baseline.tests_of(gate) if test.file in files]:
            changed_tests[gate] = tests
    if not reversal.paths or not changed_tests:
        return

    reverted = context.for_tree(_reverted_tree(context, base, reversal), Request(keep_going=True))
    runner = TreeRunner(reverted, Pipeline(with_logs_in(executor, "base")))
    for gate, tests in changed_tests.items():
        for result in _results(runner, gate, tests, time_limit(baseline, gate, tests)):
            if isinstance(result, BaseTrial):
                yield result
            else:
                file = result.test.file
                yield from _trials_of_cases(result, context.tree.read(file), lines[file])


def _reversal(tree: Tree, base: Tree, sources: ChangedSources) -> _Reversal:
    paths = set(sources.paths)
    grafts = {}
    for path, test_lines in sources.test_lines.items():
        if not test_lines or path not in base.blobs:
            continue
        content = base.read(path)
        old = _take_apart(content, language_of(path).inline_test_lines(content))
        new = _take_apart(tree.read(path), test_lines)
        grafts[path] = b"\n".join([old.code, new.tests, b""])
        if old.code.split() == new.code.split():
            paths.remove(path)
    return _Reversal(paths, grafts)


def _take_apart(content: bytes, test_lines: Collection[int]) -> _Parts:
    code = []
    tests = []
    for number, line in enumerate(content.split(b"\n"), 1):
        if number in test_lines:
            tests.append(line)
        else:
            code.append(line)
    return _Parts(b"\n".join(code), b"\n".join(tests))


def _files_with_changed_tests(
    lines: ChangedLines, sources: ChangedSources, reversal: _Reversal
) -> set[str]:
    files = lines.keys() - sources.paths
    for path in reversal.grafts:
        if not sources.test_lines[path].isdisjoint(lines.get(path, ())):
            files.add(path)
    return files


def _reverted_tree(context: TreeContext, base: Tree, reversal: _Reversal) -> Tree:
    store = context.repository.store
    tree = with_paths_of(store, context.tree, base, sorted(reversal.paths))
    grafts = {path: text for path, text in reversal.grafts.items() if path in reversal.paths}
    if grafts:
        return with_contents(store, tree, grafts)
    return tree


def _results(
    runner: TreeRunner, gate: str, tests: Sequence[TestFile], timeout: float
) -> list[FileResult | BaseTrial]:
    """The result of each file, or an incomplete trial where it has none that counts."""
    files: Mapping[TestFile, FileResult] = {}
    problem: str | None
    try:
        run = runner.run(gate, tests, timeout=timeout)
    except MissingBuild as error:
        problem = str(error)
    else:
        problem = run.problem
        files = run.files
    if runner.executor.cancel.is_set():
        raise Cancelled

    results: list[FileResult | BaseTrial] = []
    for test in tests:
        if problem or test not in files:
            detail = problem or "it reported no result"
            results.append(BaseTrial(test.file, None, Verdict.INCOMPLETE, detail))
        else:
            results.append(files[test])
    return results


def _trials_of_cases(result: FileResult, content: bytes, lines: set[int]) -> list[BaseTrial]:
    """Where no case can be told to have changed, the file answers as a whole."""
    titles = _changed_titles(result, content, lines)
    if not titles:
        return [_trial(result, None)]
    return [_trial(result, title) for title in titles]


def _changed_titles(result: FileResult, content: bytes, lines: set[int]) -> list[str]:
    """The full titles of the cases that ran, and that lie on the changed lines."""
    failed = [failure.title for failure in result.failures if failure.in_case]
    ran = [title for title in dict.fromkeys([*result.passed_titles, *failed]) if title]
    is_new_file = len(lines) >= content.count(b"\n")
    if is_new_file:
        return ran
    written = language_of(result.test.file).case_titles(content, lines)
    return [full for full in ran if any(has_title(full, title) for title in written)]


def _trial(result: FileResult, title: str | None) -> BaseTrial:
    reaction = reaction_of_test(result, title)
    if reaction.status is Verdict.PASS:
        return BaseTrial(result.test.file, title, Verdict.PASS)
    return BaseTrial(result.test.file, title, reaction.status, reaction.detail)
