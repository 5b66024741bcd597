"""Runs a check for `check` and for the hooks, and turns its verdict into an exit status."""

import os
import sys
from functools import cache, partial
from typing import TYPE_CHECKING

from truegreen.check.opening import open_session
from truegreen.check.request import Request
from truegreen.model.verdict import Verdict
from truegreen.state.parallel import in_background

if TYPE_CHECKING:
    from truegreen.check.whole import Conclusion

COMMIT_HOOKS = ("pre-commit", "pre-merge-commit")
EXIT_STATUS = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}


def run_check(
    request: Request, output_format: str, conclude: "Conclusion | None" = None
) -> Verdict:
    session = open_session(request)
    from truegreen.check.records import Interrupted
    from truegreen.check.whole import check
    from truegreen.cli.output import emit
    from truegreen.report.progress import progress
    from truegreen.report.run import run_lines
    from truegreen.setup.gc import collect_if_due

    try:
        with progress(sys.stderr) as listener:
            record = check(session(), listener, conclude)
    except Interrupted as interrupted:
        emit(interrupted.record, output_format, run_lines)
        raise
    emit(record, output_format, run_lines)
    collect_if_due()
    return record.verdict


def run_rules(request: Request, names: tuple[str, ...], output_format: str) -> int:
    snapshot = in_background(request.snapshot)
    from truegreen.cli.output import emit
    from truegreen.features.rules.stage import check_rules
    from truegreen.report.run import run_lines

    record = check_rules(snapshot(), names, request.run_dir)
    emit(record, output_format, run_lines)
    return EXIT_STATUS[record.verdict]


def run_hook(name: str, remote: str = "") -> int:
    if name in COMMIT_HOOKS:
        return EXIT_STATUS[run_check(Request(staged=True), "human")]
    from truegreen.features.push.hook import run_push

    check = partial(run_check, output_format="human")
    return EXIT_STATUS[run_push(remote, _hook_input(), check)]


@cache
def _hook_input() -> str:
    """A hook that starts again must not find its input gone, and take that for an empty push."""
    return os.fsdecode(sys.stdin.buffer.read())
