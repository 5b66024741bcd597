"""The work of the pre-push hook."""

import os
import sys
from functools import cache

from truegreen.cli.verdict import run_check
from truegreen.features.push.review import Review
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal, Verdict, worst
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write


@cache
def _hook_input() -> str:
    """A hook that starts again must not find its input gone, and take that for a push of nothing."""
    return os.fsdecode(sys.stdin.buffer.read())


def run_push(remote: str) -> Verdict:
    hook_input = _hook_input()
    if not hook_input.strip() and "PRE_COMMIT_REMOTE_NAME" in os.environ:
        message = "pre-commit does not tell its hooks of all that is being pushed"
        hint = (
            "Take this out of its config, and run `truegreen hook install`, which works beside it."
        )
        raise Refusal(Diagnostic("push-input", message, hint))
    review = Review(Repository.discover(), remote, hook_input)
    write(
        sys.stdout,
        [
            *diagnostic_lines(review.warnings, "warning: "),
            *diagnostic_lines(review.problems, "error: "),
        ],
    )
    if review.problems:
        verdict = worst(review.problems.values())
        write(sys.stdout, [f"{verdict.upper()} push: no gate was run"])
        return verdict
    verdicts = [Verdict.PASS]
    for request, names in review.checks.items():
        against = f" against {request.base[:12]}" if request.base else ""
        write(sys.stderr, [f"{', '.join(names)}: checking {str(request.rev)[:12]}{against}"])
        verdicts.append(run_check(request, "human"))
    return worst(verdicts)
