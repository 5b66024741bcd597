"""The work of the pre-push hook: apply the push policy, and then check each pushed tip."""

import os
import sys
from collections.abc import Callable

from truegreen.context.request import Request
from truegreen.features.push.review import Review
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal, Verdict, worst
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.report.text import write


def run_push(remote: str, hook_input: str, check: Callable[[Request], Verdict]) -> Verdict:
    """Judge a push. `hook_input` is what git wrote to the hook, and `check` checks and reports.

    No gate is run for a push that the policy refuses.
    """
    _refuse_withheld_input(hook_input)
    review = Review(Repository.discover(), remote, hook_input)
    write(sys.stdout, diagnostic_lines(review.warnings, "warning: "))
    if review.problems:
        verdict = worst(review.problems.values())
        write(sys.stdout, diagnostic_lines(review.problems, "error: "))
        write(sys.stdout, [f"{verdict.upper()} push: no gate was run"])
        return verdict

    verdicts = [Verdict.PASS]
    for request, names in review.checks.items():
        write(sys.stderr, [_announcement(request, names)])
        verdicts.append(check(request))
    return worst(verdicts)


def _refuse_withheld_input(hook_input: str) -> None:
    """Under the pre-commit framework the input is empty, which is not a push of nothing."""
    if hook_input.strip() or "PRE_COMMIT_REMOTE_NAME" not in os.environ:
        return
    message = "pre-commit does not tell its hooks of all that is being pushed"
    hint = "Take this out of its config, and run `truegreen hook install`, which works beside it."
    raise Refusal(Diagnostic("push-input", message, hint))


def _announcement(request: Request, names: list[str]) -> str:
    line = f"{', '.join(names)}: checking {str(request.rev)[:12]}"
    if request.base:
        line += f" against {request.base[:12]}"
    return line
