"""How a coverage run is reported, apart from the files that it writes."""

from truegreen.features.coverage.report.terminal import coverage_lines, coverage_tallies
from truegreen.features.coverage.report.words import threshold_in_words
from truegreen.model.covered import CoverageRecord, Threshold
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Verdict
from truegreen.report.sections import Item, Problem, Section, level_of


class CoverageSection(Section):
    """Tells the counts of the worst files, and which thresholds were missed."""

    def run_lines(self, record: RunRecord) -> list[str]:
        return coverage_lines(record)

    def tallies(self, record: RunRecord) -> list[str]:
        return coverage_tallies(record)

    def items(self, record: RunRecord) -> list[Item]:
        assert isinstance(record, CoverageRecord)
        return [_item(threshold, record.verdict) for threshold in record.target]


def _item(threshold: Threshold, verdict: Verdict) -> Item:
    """Counts that lack some of their evidence reach no target, and miss none."""
    about = threshold_in_words(threshold)
    status = verdict
    problems = []
    if not threshold.reached:
        problems.append(Problem(level_of(verdict), about, threshold.path))
    elif verdict is Verdict.FAIL:
        status = Verdict.PASS
    name = " ".join(filter(None, (threshold.metric, threshold.path)))
    return Item(kind="coverage", name=name, status=status, about=about, problems=tuple(problems))
