"""The three ways to a coverage report: from a run, from its shards, or from Node's own captures.

Measuring needs numpy, the parsers and the templates. They are loaded here, at the last moment,
since a shard and a run that is refused never measure.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import structs

from truegreen.check.records import empty_plan, record_of, with_diagnostics
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.execute.rundir import new_run_directory
from truegreen.features.coverage.denominator import all_test_files
from truegreen.features.coverage.evidence import Evidence, evidence_of_run, unverified_evidence
from truegreen.features.coverage.javascript.plain_captures import layer_of_plain_captures
from truegreen.features.coverage.layers import measurable_config
from truegreen.features.coverage.sharded import context_for_merge, handed_outputs, handed_tests
from truegreen.model.covered import CoverageRecord
from truegreen.model.plan import RunRecord
from truegreen.model.shards import Terms
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.parallel import in_background

_TEST_LIST_MISSING = Diagnostic(
    "capture-missing",
    "the first shard's list of test files is missing, so they may be counted as sources",
    "Merge the shards' whole run directories.",
)


def report_on_run(
    context: TreeContext, record: RunRecord, outputs: Mapping[str, str]
) -> CoverageRecord:
    """Judge a run that has just collected. `outputs` names those of each of its gates."""
    tests = all_test_files(context, record)
    return _judge(context, record, evidence_of_run(context, record, [record], tests, outputs))


def merged_coverage(
    record: RunRecord, shards: Sequence[RunRecord], tree: str, terms: Terms
) -> CoverageRecord:
    """Judge what some shards have collected. `record` is that of their runs together."""
    context = context_for_merge(tree, terms)
    outputs = handed_outputs(context, shards)
    tests = handed_tests(shards)
    if tests is None:
        record = with_diagnostics(record, [_TEST_LIST_MISSING])
        record = structs.replace(record, verdict=Verdict.INCOMPLETE)
        tests = set()
        for gate in record.gates:
            tests.update(test.file for test in gate.tests)
    return _judge(context, record, evidence_of_run(context, record, shards, tests, outputs))


def report_on_captures(request: Request, folder: Path) -> CoverageRecord:
    """Report on a folder that `NODE_V8_COVERAGE` named, and write that down as a run."""
    snapshot = in_background(request.snapshot)
    from truegreen.features.coverage.verdict import judge_coverage  # While git works.

    context = open_context(request, snapshot())
    run = new_run_directory(context.repository.root, request.run_dir)
    plan = empty_plan(context.tree.id, "")
    record = record_of(plan, context.snapshot, run, [])
    layer = layer_of_plain_captures(folder, context.repository.root)
    measurable_config(context)
    evidence = unverified_evidence(folder, layer, all_test_files(context, record))
    judged = judge_coverage(context, record, evidence)
    run.finish(plan, judged)
    return judged


def _judge(context: TreeContext, record: RunRecord, evidence: Evidence) -> CoverageRecord:
    from truegreen.features.coverage.verdict import judge_coverage

    return judge_coverage(context, record, evidence)
