"""Runs an `each` gate whose children take many files, or that is `self_contained`.

A file passes only with a child that exits with 0.
"""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from itertools import count
from threading import Event, Lock

from msgspec import structs

from truegreen.config.children import Child, children_for, name_in_command
from truegreen.config.gates import EachGate
from truegreen.execute import hand_over
from truegreen.execute.blame import blamed
from truegreen.execute.checkers import checker_env
from truegreen.execute.endings import judge_exit
from truegreen.execute.job import GateJob
from truegreen.execute.logs import is_flooded, tail
from truegreen.model.graph import EdgeKind
from truegreen.model.outcome import Exit, Failure, FileResult
from truegreen.model.suite import TestFile
from truegreen.model.trace import LintTrace
from truegreen.model.verdict import Verdict
from truegreen.state.parallel import map_parallel
from truegreen.syntax.dialects import is_code, is_module

_LINES_IN_FAILURE = 20
_BYTES_SEARCHED = 4 * 2**20


class LintRun:
    """One round's children. `report` is told of each result, and returns true to stop the gate."""

    def __init__(self, job: GateJob, report: Callable[[FileResult], bool]) -> None:
        assert isinstance(job.gate, EachGate)
        self._job = job
        self._gate = job.gate
        self._report = report
        self._stop = Event()
        self._reporting = Lock()
        self._numbers = count()
        self._env = checker_env(job)
        self._files: list[str] = []
        self._hand_over: hand_over.HandOver | None = None
        # What was opened, by children that did not have it among their own files.
        self._beyond: set[str] | None = set()

    def run(self, tests: Sequence[TestFile]) -> Exit:
        """Has the contract of `Adapter.run`."""
        job = self._job
        files = [test.file for test in tests]
        self._files = files
        if job.collector:
            self._env = job.collector.env()
        elif hand_over.is_of_use(job):
            self._hand_over = hand_over.HandOver(job, files)
            self._env |= self._hand_over.env
        for group in self._groups(files):
            ended = self._run_group(group)
            if not ended.clean:
                return ended
        return Exit(code=0)

    def trace(self) -> LintTrace | None:
        """What the round has opened and listed. None if that is not known."""
        tracing = self._job.workspace.tracing
        if tracing is None or self._beyond is None or self._job.collector:
            return None
        whole = tracing.so_far()
        at_start = tracing.during((0, tracing.first_of([hand_over.FIRST_FILE])))
        if whole is None or at_start is None:
            return None
        handed: frozenset[str] = frozenset()
        ignored: frozenset[str] = frozenset()
        opened = set(self._beyond)
        for_imports = None
        prettiers_modules: frozenset[str] = frozenset()
        if self._hand_over:
            handed = self._hand_over.handed
            prettiers_modules = self._hand_over.prettiers_modules()
            opened.update(self._hand_over.used_by_plugins().intersection(whole.opened))
            for_imports = self._hand_over.used_for_imports() if handed else None
            ignored = self._hand_over.passed_over(whole.opened)
        # The trace cannot tell why the tool has opened these.
        hidden = set(self._files) - handed - ignored
        return LintTrace(
            opened=frozenset(opened),
            listed=frozenset(whole.listed),
            opened_at_start=frozenset(at_start.opened),
            listed_at_start=frozenset(at_start.listed),
            shows_every_use=bool(handed) and not hidden,
            shows_own_code=not any(map(is_code, hidden)),
            ignored=ignored,
            for_imports=for_imports,
            prettiers_modules=prettiers_modules,
        )

    def _groups(self, files: list[str]) -> list[list[str]]:
        """Children that run at one time share a trace, in which no file of theirs stands out.

        So to test a claim of `self_contained` on a whole run, one importer goes first and alone.
        """
        job = self._job
        if not self._gate.self_contained or self._hand_over or job.partial:
            return [files]
        importer = job.workspace.tracing and _first_importer(job, files)
        if not importer:
            return [files]
        return [[importer], [file for file in files if file != importer]]

    def _run_group(self, files: list[str]) -> Exit:
        tracing = self._job.workspace.tracing
        began = tracing.now() if tracing else 0
        children = children_for(self._gate.run, self._gate.folder, files, self._job.workers)
        endings = map_parallel(
            lambda child, _lane: self._run_child(child), children, self._job.workers, self._stop
        )
        self._note_opened(began, files)
        for ended in endings:
            if not ended.clean:
                return ended
        if len(endings) < len(children):
            return Exit(stopped=True)
        return Exit(code=0)

    def _note_opened(self, began: int, files: list[str]) -> None:
        tracing = self._job.workspace.tracing
        trace = tracing and tracing.so_far() and tracing.during((began, tracing.now()))
        if not trace or self._beyond is None:
            self._beyond = None
            return
        own = set(files)
        if self._hand_over:
            own -= self._hand_over.handed
        self._beyond.update(path for path in trace.opened if path not in own)

    def _run_child(self, child: Child) -> Exit:
        """After a failure, the files that are not blamed get a child of their own, if wanted."""
        ended, results = self._judge(child)
        while not self._take(results):
            judged = {result.test.file for result in results}
            rest = [file for file in child.files if file not in judged]
            if not judged or not rest:
                break
            # Fewer names than a child has had fit into one command.
            [child] = children_for(self._gate.run, self._gate.folder, rest)
            _, results = self._judge(child)
        return ended

    def _take(self, results: list[FileResult]) -> bool:
        """Report these. Returns whether the gate is to stop."""
        with self._reporting:
            for result in results:
                if self._report(result):
                    self._stop.set()
            if is_flooded(self._job.workspace.log):
                self._stop.set()
        return self._stop.is_set()

    def _judge(self, child: Child) -> tuple[Exit, list[FileResult]]:
        """Run a child. If it fails and blames none of its many files, none has a result."""
        job = self._job
        output = job.scratch / f"child-{next(self._numbers)}.log"
        started = time.monotonic()
        deadline = started + self._gate.timeout
        ended = job.run_child(child.argv, self._env, (output, output), deadline, self._stop.is_set)
        seconds = (time.monotonic() - started) / len(child.files)
        if not output.exists():
            return ended, []
        with self._reporting, job.workspace.log.open("ab") as log, output.open("rb") as part:
            shutil.copyfileobj(part, log)

        finding = judge_exit(ended, self._gate.timeout)
        if finding is None:
            passed = FileResult(TestFile(""), Verdict.PASS, passed=1, seconds=seconds)
            return ended, [structs.replace(passed, test=TestFile(file)) for file in child.files]
        if finding.status is not Verdict.FAIL:
            return ended, []
        if len(child.files) == 1:
            texts = {child.files[0]: tail(output, _LINES_IN_FAILURE)}
        else:
            with output.open("rb") as part:
                texts = blamed(os.fsdecode(part.read(_BYTES_SEARCHED)), self._spellings(child))
        results = []
        for file, text in texts.items():
            failures = (Failure("", f"{finding.diagnostic.message}\n{text}".strip()),)
            results.append(
                FileResult(TestFile(file), Verdict.FAIL, seconds=seconds, failures=failures)
            )
        return ended, results

    def _spellings(self, child: Child) -> dict[str, str]:
        names = {}
        for file in child.files:
            given = name_in_command(file, self._gate.folder)
            plain = given.removeprefix("./")
            names.update(dict.fromkeys([plain, f"./{plain}", str(self._job.root / file)], file))
        return names


def _first_importer(job: GateJob, files: Sequence[str]) -> str | None:
    """A file that imports another of these when it runs."""
    context = job.workspace.gate.on_built_tree.context
    modules = list(filter(is_module, files))
    with context.machine.graph_builder(context.tree) as builder:
        graph = builder.build(modules, named=False, cwd=job.gate.folder)
    among = set(modules)
    for file in modules:
        imported = {edge.target for edge in graph.edges[file] if edge.kind is EdgeKind.RUNTIME}
        if not among.isdisjoint(imported - {file}):
            return file
    return None
