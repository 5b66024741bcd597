"""From a run that collected captures to its coverage verdict."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import structs

from truegreen.check.listing import suite_of
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.coverage import Coverage
from truegreen.config.gates import EachGate, TestGate
from truegreen.execute.rundir import CAPTURES, REPORT
from truegreen.features.coverage.builds import built_artifacts
from truegreen.features.coverage.counts import count_file, total_of
from truegreen.features.coverage.javascript.plain_captures import layer_of_plain_captures
from truegreen.features.coverage.layers import coverage_config, denominator, measurable_config
from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import Measurement, NoReport
from truegreen.features.coverage.reconcile import doubts, read_layers, tests_passed
from truegreen.features.coverage.target import thresholds
from truegreen.model.captures import Layer
from truegreen.model.covered import METRICS, CoverageRecord, Results
from truegreen.model.plan import Action, RunRecord, is_elsewhere
from truegreen.model.verdict import Diagnostic, Refusal, Verdict
from truegreen.plan.only_tests import inline_test_lines
from truegreen.runners.protocol import NoListing

Judged = tuple[CoverageRecord, Measurement | None]


def judge_coverage(
    session: Session,
    record: RunRecord,
    parts: Sequence[RunRecord],
    tests: set[str],
    *,
    report_only: bool,
) -> Judged:
    """`parts` are the runs that hold the captures of `record`: itself, or its shards. Runners list `tests`."""
    config = coverage_config(session)
    ran = [
        gate
        for gate in record.gates
        if gate.name in session.policy.layers and gate.action is Action.RUN
    ]
    folders = {gate.name: _folders_of(gate.name, parts) for gate in ran if gate.status}
    layers, missing = read_layers(folders, session.tree.id)
    missing += doubts(ran, config.skipped)
    results = Results(
        tests_passed=tests_passed(record.gates),
        captures_complete=not missing and len(folders) == len(ran),
    )
    # Of course a file has no capture if a failure ended the run before it.
    unfinished = {
        test.file
        for gate in ran
        for test in gate.tests
        if test.action is Action.RUN and not test.status
    }
    told = [found for found in missing if results.tests_passed or found.path not in unfinished]
    begun = _begin(session, record, [gate.name for gate in ran], results, told)
    if any(found.id == "probe-blind" for found in missing):
        begun.verdict = Verdict.INCOMPLETE  # Figures from such captures would only mislead.
        return begun, None
    return _judge(session, config, begun, layers, tests, report_only)


def judge_plain_captures(session: Session, record: RunRecord, folder: Path) -> Judged:
    """Nothing is known of the run that left these captures."""
    layer = layer_of_plain_captures(folder, session.repository.root)
    unverified = Diagnostic(
        "captures-unverified",
        "these captures do not show which bytes ran, or that the tests passed",
    )
    begun = _begin(session, record, [layer.gate], Results(), [unverified])
    return _judge(
        session,
        measurable_config(session),
        begun,
        [(folder, layer)],
        all_tests(session, record),
        True,
    )


def _folders_of(name: str, parts: Sequence[RunRecord]) -> list[Path]:
    """Each run that took a part of the gate owes its captures."""
    owners = (
        part
        for part in parts
        for gate in part.gates
        if gate.name == name and gate.action is Action.RUN and not is_elsewhere(gate)
    )
    return [Path(part.run_dir, CAPTURES, name) for part in owners]


def _begin(
    session: Session,
    record: RunRecord,
    layers: list[str],
    results: Results,
    problems: list[Diagnostic],
) -> CoverageRecord:
    fields: dict[str, Any] = structs.asdict(record) | {
        "diagnostics": [*record.diagnostics, *problems]
    }
    left_out = [name for name in session.policy.layers if name not in layers and record.gates]
    fields["partial"] = bool(left_out) or any(
        test.action is Action.SKIP for g in record.gates for test in g.tests
    )
    return CoverageRecord(**fields, layers=layers, layers_left_out=left_out, results=results)


def _judge(
    session: Session,
    config: Coverage,
    record: CoverageRecord,
    layers: list[tuple[Path, Layer]],
    tests: set[str],
    report_only: bool,
) -> Judged:
    clock = time.monotonic()
    record.sources = config.sources
    counted, record.not_counted = denominator(session, config, tests)
    for _, layer in layers:
        record.runtimes |= layer.runtimes
        record.captures[layer.gate] = record.captures.get(layer.gate, 0) + len(layer.captures)
    try:
        artifacts = built_artifacts(session, config.artifacts) if record.gates else []
        test_lines = inline_test_lines(session.tree, tests.intersection(counted))
        measured = measure(
            session.tree,
            counted,
            layers,
            artifacts=artifacts,
            test_lines=test_lines,
            cache=session.cache,
        )
    except NoReport as error:
        record.diagnostics += error.diagnostics
        record.verdict = Verdict.INCOMPLETE
        return record, None
    totals = _count(session, record, measured)
    record.target = [] if report_only else list(thresholds(config, totals, record.files))
    record.results.target_reached = (
        all(found.reached for found in record.target) if record.target else None
    )
    if record.partial and not report_only:
        message = "only a part of the layers ran, which cannot satisfy the gate"
        record.diagnostics.append(
            Diagnostic("coverage-partial", message, "Run them all, or add --report-only.")
        )
    record.verdict = _verdict(record, measured, report_only)
    record.seconds = round(record.seconds + time.monotonic() - clock, 3)
    return record, measured


def _count(session: Session, record: CoverageRecord, measured: Measurement) -> Mapping[str, Any]:
    base = session.base if session.base and session.base.named else None
    record.base = base.commit if base else None
    changed = session.tree.changed_lines(base.tree) if base else {}
    record.report_dir = str(Path(record.run_dir) / REPORT)
    record.files = [count_file(file, changed.get(file.path, ())) for file in measured.files]
    totals = {
        metric: total_of(getattr(file, metric) for file in record.files)
        for metric in (*METRICS, "bytes")
    }
    for metric, ratio in totals.items():
        setattr(record, metric, ratio)
    record.interpretation = (
        "lower-bound" if any(totals[metric].unprovable for metric in METRICS) else "exact"
    )
    record.calls_without_blocks, record.unmapped = measured.calls_without_blocks, measured.unmapped
    record.diagnostics += (*measured.faults, *measured.without_blocks)
    record.results.calls_had_blocks = not measured.calls_without_blocks
    if measured.faults:
        record.results.captures_complete = False
    return totals


def _verdict(record: CoverageRecord, measured: Measurement, report_only: bool) -> Verdict:
    """Counts that lack some of their evidence can neither reach a target nor be blamed for missing it."""
    results = record.results
    lacking = False in (results.tests_passed, results.captures_complete) or bool(
        measured.without_blocks
    )
    if lacking or record.verdict is not Verdict.PASS or (record.partial and not report_only):
        return Verdict.INCOMPLETE
    return Verdict.FAIL if results.target_reached is False else Verdict.PASS


def all_tests(session: Session, record: RunRecord) -> set[str]:
    """The test files of every gate, so that the denominator is the same whichever layers ran."""
    tests = {
        test.file
        for gate in record.gates
        for test in gate.tests
        if gate.name in session.policy.layers
    }
    listed = {gate.name for gate in record.gates if gate.tests}
    for name, gate in session.policy.gates.items():
        if name not in listed and (
            isinstance(gate, TestGate)
            or (isinstance(gate, EachGate) and name in session.policy.layers)
        ):
            with suppress(NoListing, Refusal), Subject(session, name, gate, {}, None) as subject:
                tests.update(
                    file for project in suite_of(subject).projects for file in project.tests
                )
    return tests
