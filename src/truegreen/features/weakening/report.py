"""What a change takes from the check, for people."""

from truegreen.model.plan import Plan, RunRecord
from truegreen.model.weakening import ALLOWANCES
from truegreen.report.sections import Section

_SHOWN = 20


class WeakeningSection(Section):
    """A line for each way in which the check asks less than it did. A plan and a run agree."""

    def plan_lines(self, plan: Plan) -> list[str]:
        lines = [f"weakened: {loss}" for loss in plan.weakened[:_SHOWN]]
        if len(plan.weakened) > _SHOWN:
            more = len(plan.weakened) - _SHOWN
            lines.append(f"weakened: ... and {more} more; --format json has all")
        return [*lines, *_how_to_allow(plan)]

    def run_lines(self, record: RunRecord) -> list[str]:
        return self.plan_lines(record)

    def tallies(self, record: RunRecord) -> list[str]:
        return [f"weakened: {len(record.weakened)}"]


def _how_to_allow(plan: Plan) -> list[str]:
    subjects = dict.fromkeys(loss.subject for loss in plan.weakened if loss.blocks)
    if not subjects:
        return []
    return [
        'error: the change weakens the check, and the config has weakening = "block"',
        f"  Undo that. If it is meant, a person can add this to {ALLOWANCES}, and commit it too:",
        *(f"    {subject}: REASON" for subject in subjects),
    ]
