"""Puts how a check ended into the words and the JSON that a watch shows."""

import sys
from collections.abc import Callable, Iterable, Sequence

from truegreen.features.watch.messages import Ended
from truegreen.model.plan import Action, Document, Plan, RunRecord
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.plan import plan_lines
from truegreen.report.run import run_lines, verdict_line
from truegreen.report.sections import Sections
from truegreen.report.text import inert_json
from truegreen.state.codec import dumps
from truegreen.state.secrets import SECRETS


def ended_with(
    record: RunRecord, sections_of: Callable[[Plan], Sections], lent: Iterable[str]
) -> Ended:
    """The ending of a check that came to a verdict."""
    record = SECRETS.hidden_in(record)
    sections = sections_of(record)
    line = verdict_line(record, sections)
    return Ended(
        verdict=record.verdict,
        line=line,
        details=[other for other in run_lines(record, sections) if other != line],
        explanation=plan_lines(record, sections),
        json=inert_json(dumps(record)),
        has_run=any(gate.action is Action.RUN for gate in record.gates),
        lent=tuple(lent),
        modules=tuple(name for name in sys.modules.copy() if name.startswith("truegreen.")),
    )


def refused_for(problems: Sequence[Diagnostic]) -> Ended:
    """The ending of a check that could not be made, as with a broken config."""
    shown = SECRETS.hidden_in(list(problems))
    return Ended(
        verdict=Verdict.INCOMPLETE,
        line=f"INCOMPLETE | not checked: {shown[0].id}",
        details=diagnostic_lines(shown, "error: "),
        json=inert_json(dumps(Document(tree=None, diagnostics=shown))),
    )
