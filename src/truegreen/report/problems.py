"""A run as other systems take it: things that were judged, each with its problems and where those lie."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from truegreen.features.controls.report import MEANINGS, reaction_lines
from truegreen.model.controls import ChangeEntry, ControlOutcome
from truegreen.model.plan import (
    Action,
    ControlEntry,
    GateEntry,
    GuardEntry,
    RunRecord,
    TestEntry,
    is_elsewhere,
)
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.report.diagnostics import WARNINGS
from truegreen.report.log_places import places_in_log

Level = Literal["fail", "incomplete", "warning"]
_LEVELS: dict[Verdict | None, Level] = {Verdict.FAIL: "fail", Verdict.INCOMPLETE: "incomplete"}


class Problem(Struct, frozen=True):
    """Its strings are as the user wrote them, so each format must escape them."""

    level: Level
    message: str
    path: str | None = None
    line: int | None = None
    # The name of a test case.
    title: str = ""
    chain: tuple[str, ...] = ()
    excerpt: str | None = None

    @property
    def heading(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path
        return " > ".join(filter(None, (place, self.title)))


class Judged(Struct, frozen=True, kw_only=True):
    """A gate, a rule or the like; a test file of a gate; or the run itself."""

    kind: str
    name: str
    status: Verdict | None
    action: Action = Action.RUN
    seconds: float = 0.0
    about: str | None = None
    problems: tuple[Problem, ...] = ()
    files: tuple["Judged", ...] = ()
    path: str | None = None
    log: Path | None = None

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def state(self) -> str:
        """In a word or two."""
        if self.action is Action.SKIP:
            return "skipped"
        return "reused" if self.action is Action.REUSE else str(self.status or "not finished")

    def all_problems(self) -> list[Problem]:
        return [*(problem for file in self.files for problem in file.problems), *self.problems]


def judged(record: RunRecord) -> list[Judged]:
    """The last is the run. Whatever else there is, one that did not pass has a problem that is no mere warning."""
    gates = (
        gate for gate in record.gates if gate.action is not Action.SKIP or not is_elsewhere(gate)
    )
    parts = [*(_gate(gate, Path(record.run_dir)) for gate in gates), *map(_rule, record.rules)]
    if record.is_covered:
        parts += _targets(record)
    parts += (_guard(guard) for guard in record.guards if not is_elsewhere(guard))
    parts += (
        _control(control, Path(record.run_dir))
        for control in record.controls
        if not is_elsewhere(control)
    )
    parts += [_change(record.change, record.verdict)] if record.change else []
    level = _level(record.verdict)
    own = [
        _said(found, "warning" if level == "warning" or found.id in WARNINGS else "incomplete")
        for found in record.diagnostics
    ]
    own += (Problem("warning", f"weakened: {loss}", loss.path) for loss in record.weakened)
    found = (*own, *(problem for part in parts for problem in part.all_problems()))
    if level != "warning" and not any(problem.level == level for problem in found):
        own.append(Problem(level, f"the verdict is {record.verdict}"))
    return [*parts, Judged(kind="run", name="verdict", status=record.verdict, problems=tuple(own))]


def _gate(gate: GateEntry, run_dir: Path) -> Judged:
    level, log = _level(gate.status), run_dir / gate.log if gate.log else None
    files = tuple(_file(test) for test in gate.tests if not is_elsewhere(test))
    problems = [_said(found, level) for found in gate.diagnostics]
    if log and level == "fail" and not files:
        problems += (
            Problem(level, *place) for place in places_in_log(log, [run_dir / "tree", Path.cwd()])
        )
    return Judged(
        kind="gate",
        name=gate.name,
        status=gate.status,
        action=gate.action,
        seconds=gate.seconds,
        problems=tuple(problems),
        files=files,
        log=log,
    )


def _file(test: TestEntry) -> Judged:
    return Judged(
        kind="file",
        name=f"[{test.project}] {test.file}" if test.project else test.file,
        status=test.status,
        action=test.action,
        seconds=test.seconds,
        problems=tuple(_file_problems(test)),
        path=test.file,
    )


def _file_problems(test: TestEntry) -> Iterator[Problem]:
    level = _level(test.status)
    if level == "warning":
        yield from (
            [Problem(level, "flaky: it passed only after a retry", test.file)] if test.flaky else ()
        )
    elif test.quarantined:
        yield Problem(
            "warning", f"it did not pass, but is quarantined: {test.quarantined}", test.file
        )
    else:
        yield from (
            Problem(level, found.message, test.file, found.line, found.title)
            for found in test.failures
        )
        if test.problem or not test.failures:
            yield Problem(level, test.problem or "it did not pass", test.file)


def _rule(rule: RuleEntry) -> Judged:
    about = " ".join((rule.why or "").split())
    why = f". {about}" if about else ""
    problems = [
        Problem(
            "fail",
            found.message + why,
            found.path,
            found.line,
            chain=found.chain,
            excerpt=found.excerpt,
        )
        for found in rule.findings
    ]
    problems += (_said(found, "incomplete") for found in rule.diagnostics)
    return Judged(
        kind="rule", name=rule.name, status=rule.status, about=about, problems=tuple(problems)
    )


def _targets(record: RunRecord) -> Iterator[Judged]:
    """Counts that lack some of their evidence reach no target, and miss none."""
    from truegreen.features.coverage.report.words import threshold_in_words
    from truegreen.model.covered import CoverageRecord

    for found in record.target if isinstance(record, CoverageRecord) else ():
        status = (
            Verdict.PASS if found.reached and record.verdict is Verdict.FAIL else record.verdict
        )
        problems = (
            ()
            if found.reached
            else (Problem(_level(status), threshold_in_words(found), found.path),)
        )
        name = " ".join(filter(None, (found.metric, found.path)))
        yield Judged(
            kind="coverage",
            name=name,
            status=status,
            about=threshold_in_words(found),
            problems=problems,
        )


def _guard(guard: GuardEntry) -> Judged:
    path = guard.call.rpartition("#")[0]
    problems = [
        Problem("fail", "\n".join(found.lines), path, title=found.case) for found in guard.failures
    ]
    problems += (_said(found, _level(guard.status)) for found in guard.diagnostics)
    return Judged(
        kind="guard",
        name=guard.name,
        status=guard.status,
        action=guard.action,
        seconds=guard.seconds,
        problems=tuple(problems),
    )


def _control(control: ControlEntry, run_dir: Path) -> Judged:
    level = _level(control.status)
    problems = [_said(found, level) for found in control.diagnostics]
    if control.outcome in MEANINGS and control.reactions:
        message = "\n".join(
            [MEANINGS[control.outcome], *reaction_lines(control), control.diff or ""]
        )
        problems.append(Problem(level, message, control.path, control.line))
    return Judged(
        kind="control",
        name=control.name,
        status=control.status,
        action=control.action,
        seconds=control.seconds,
        problems=tuple(problems),
        log=run_dir / control.log if control.log else None,
    )


def _change(change: ChangeEntry, verdict: Verdict) -> Judged:
    level = _level(verdict) if change.gating else "warning"
    problems = [
        Problem(level, f"no test notices this fault:\n{fault.diff}", fault.path, fault.line)
        for fault in change.faults
        if fault.outcome is ControlOutcome.SURVIVED
    ]
    problems += (
        Problem(level, "it passes without the change too", trial.file, title=trial.title or "")
        for trial in change.on_base
        if trial.status is Verdict.PASS
    )
    return Judged(kind="proof", name="change", status=verdict, problems=tuple(problems))


def _said(found: Diagnostic, level: Level) -> Problem:
    hint = f"\n{found.hint}" if found.hint else ""
    return Problem(level, f"{found.message} [{found.id}]{hint}", found.path, found.line)


def _level(status: Verdict | None) -> Level:
    return _LEVELS.get(status, "warning")
