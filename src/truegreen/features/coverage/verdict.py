"""From the evidence of a run to its coverage verdict and its report."""

import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import structs

from truegreen.context.tree import TreeContext
from truegreen.execute.rundir import REPORT
from truegreen.features.coverage.builds import built_artifacts
from truegreen.features.coverage.counts import count_file, total_of
from truegreen.features.coverage.denominator import Denominator, find_denominator
from truegreen.features.coverage.evidence import Evidence
from truegreen.features.coverage.layers import coverage_config
from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import Measurement, NoReport
from truegreen.features.coverage.report.files import write_report
from truegreen.features.coverage.silent_layers import silent_layers, silent_sources
from truegreen.features.coverage.target import thresholds
from truegreen.model.covered import METRICS, CoverageRecord, Ratio
from truegreen.model.plan import Action, RunRecord
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.plan.only_tests import inline_test_lines
from truegreen.state.secrets import SECRETS

_PARTIAL = Diagnostic(
    "coverage-partial",
    "only a part of the layers ran, which cannot satisfy the gate",
    "Run them all, or add --report-only.",
)


def judge_coverage(context: TreeContext, run: RunRecord, evidence: Evidence) -> CoverageRecord:
    """Measure, compare with the target and write the report.

    Where any figure would mislead, there is no report, and the verdict is `incomplete`.
    """
    started = time.monotonic()
    record = _unmeasured(context, run, evidence)
    if evidence.is_blind:
        return structs.replace(record, verdict=Verdict.INCOMPLETE)
    denominator = find_denominator(context, coverage_config(context), evidence.tests)
    record = _with_inputs(context, record, evidence, denominator)
    try:
        measured = _measure(context, record, evidence, denominator)
    except NoReport as error:
        record = _with_diagnostics(record, error.diagnostics)
        return structs.replace(record, verdict=Verdict.INCOMPLETE)

    record = _with_counts(context, record, measured)
    record = _with_doubts(record, measured)
    report_only = context.request.report_only
    if not report_only:
        record = _with_target(context, record)
    record = structs.replace(
        record,
        verdict=coverage_verdict(record, measured, report_only=report_only),
        report_dir=str(Path(record.run_dir, REPORT)),
        seconds=round(record.seconds + time.monotonic() - started, 3),
    )
    shown = structs.replace(measured, witnesses=SECRETS.hidden_in(measured.witnesses))
    write_report(SECRETS.hidden_in(record), shown, context.tree, context.repository.root)
    return record


def coverage_verdict(
    record: CoverageRecord, measured: Measurement, *, report_only: bool
) -> Verdict:
    """Counts that lack some evidence can neither reach a target nor be blamed for missing it."""
    results = record.results
    if record.verdict is not Verdict.PASS or results.tests_passed is False:
        return Verdict.INCOMPLETE
    if results.captures_complete is False or measured.without_blocks:
        return Verdict.INCOMPLETE
    if record.partial and not report_only:
        return Verdict.INCOMPLETE
    if results.target_reached is False:
        return Verdict.FAIL
    return Verdict.PASS


def _unmeasured(context: TreeContext, run: RunRecord, evidence: Evidence) -> CoverageRecord:
    left_out = []
    if run.gates:  # Captures from outside come with no gates, and stand for no layer.
        left_out = [name for name in context.policy.layers if name not in evidence.layer_names]
    fields: dict[str, Any] = structs.asdict(run)
    fields["diagnostics"] = [*run.diagnostics, *evidence.problems]
    fields["partial"] = bool(left_out) or _has_skipped_files(run)
    return CoverageRecord(
        **fields, layers=evidence.layer_names, layers_left_out=left_out, results=evidence.results
    )


def _has_skipped_files(run: RunRecord) -> bool:
    actions: set[Action] = set()
    for gate in run.gates:
        actions.update(test.action for test in gate.tests)
    return Action.SKIP in actions


def _with_inputs(
    context: TreeContext, record: CoverageRecord, evidence: Evidence, denominator: Denominator
) -> CoverageRecord:
    runtimes = {}
    captures: Counter[str] = Counter()
    for _, layer in evidence.layers:
        runtimes.update(layer.runtimes)
        captures[layer.gate] += len(layer.captures)
    return structs.replace(
        record,
        sources=coverage_config(context).sources,
        not_counted=denominator.not_counted,
        runtimes=runtimes,
        captures=dict(captures),
    )


def _measure(
    context: TreeContext, record: RunRecord, evidence: Evidence, denominator: Denominator
) -> Measurement:
    artifacts = []
    if record.gates:  # Otherwise nothing was built.
        artifacts = built_artifacts(context, coverage_config(context).artifacts, evidence.outputs)
    sources_with_tests = evidence.tests.intersection(denominator.counted)
    return measure(
        context.tree,
        denominator.counted,
        evidence.layers,
        artifacts=artifacts,
        test_lines=inline_test_lines(context.tree, sources_with_tests),
        python_exclusions=coverage_config(context).python_exclusions,
        cache=context.cache,
    )


def _with_counts(
    context: TreeContext, record: CoverageRecord, measured: Measurement
) -> CoverageRecord:
    """Changed lines are shown only against a base that the user has named."""
    base = None
    changed = {}
    if context.base and context.base.named:
        base = context.base.commit
        changed = context.tree.changed_lines(context.base.tree)
    files = [count_file(file, changed.get(file.path, ())) for file in measured.files]
    record = structs.replace(
        record,
        base=base,
        files=files,
        branches=total_of(file.branches for file in files),
        lines=total_of(file.lines for file in files),
        statements=total_of(file.statements for file in files),
        functions=total_of(file.functions for file in files),
        bytes=total_of(file.bytes for file in files),
    )
    if any(getattr(record, metric).unprovable for metric in METRICS):
        return structs.replace(record, interpretation="lower-bound")
    return structs.replace(record, interpretation="exact")


def _with_doubts(record: CoverageRecord, measured: Measurement) -> CoverageRecord:
    """Add what only measuring could show to be wrong with the captures."""
    results = structs.replace(record.results, calls_had_blocks=not measured.calls_without_blocks)
    if measured.faults:
        results = structs.replace(results, captures_complete=False)
    has_no_other_cause = results.tests_passed and results.captures_complete
    if has_no_other_cause and (silent := silent_layers(record.layers, measured)):
        record = _with_diagnostics(record, silent)
        if measured.unmapped:
            record = structs.replace(record, interpretation="lower-bound")
    elif silent := silent_sources(measured):
        record = structs.replace(_with_diagnostics(record, silent), interpretation="lower-bound")
    return structs.replace(
        _with_diagnostics(record, [*measured.faults, *measured.without_blocks]),
        results=results,
        calls_without_blocks=measured.calls_without_blocks,
        unmapped=measured.unmapped,
    )


def _with_target(context: TreeContext, record: CoverageRecord) -> CoverageRecord:
    if record.partial:
        record = _with_diagnostics(record, [_PARTIAL])
    totals: dict[str, Ratio] = {metric: getattr(record, metric) for metric in METRICS}
    target = list(thresholds(coverage_config(context), totals, record.files))
    if not target:
        return record
    is_reached = all(threshold.reached for threshold in target)
    results = structs.replace(record.results, target_reached=is_reached)
    return structs.replace(record, target=target, results=results)


def _with_diagnostics(record: CoverageRecord, more: Iterable[Diagnostic]) -> CoverageRecord:
    return structs.replace(record, diagnostics=[*record.diagnostics, *more])
