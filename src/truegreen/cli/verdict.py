"""What the commands do that a commit may wait for. Each returns its exit status.

Git takes about as long to snapshot a tree as Python takes to import what judges it. So each
function here starts git first, and imports while it works.
"""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from truegreen.context.request import Request
from truegreen.model.agents import AGENTS
from truegreen.model.verdict import Verdict
from truegreen.state import log
from truegreen.state.parallel import in_background

if TYPE_CHECKING:
    from truegreen.check.whole import Check
    from truegreen.model.plan import RunRecord

EXIT_STATUS = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 3}


def run_check(request: Request, output_format: str) -> int:
    """Check a tree and print the run."""
    return EXIT_STATUS[_check(request, output_format)]


def run_plan(request: Request, output_format: str) -> int:
    """Print what a check would do. It is incomplete if some part of it could not run."""
    opened = _open_check(request)
    from truegreen.check.whole import plan_check
    from truegreen.cli.output import emit_plan

    with log.step("the plan"):
        plan = plan_check(opened())
    emit_plan(plan, output_format)
    for entries in (plan.gates, plan.controls, plan.guards):
        if any(entry.status is Verdict.INCOMPLETE for entry in entries):
            return EXIT_STATUS[Verdict.INCOMPLETE]
    return 0


def run_rules(request: Request, names: tuple[str, ...], output_format: str) -> int:
    """Judge the rules of these names, or all of them, and print the run."""
    snapshot = in_background(request.snapshot)
    from truegreen.cli.output import emit_run
    from truegreen.features.rules.command import check_rules

    with log.step("the rules"):
        record = check_rules(snapshot(), names, request.run_dir)
    emit_run(record, output_format)
    return EXIT_STATUS[record.verdict]


def run_hook(name: str, from_git: Sequence[str]) -> int:
    """Check the index, or for `pre-push` what is being pushed to the remote that git names."""
    if name == "pre-commit":
        return EXIT_STATUS[_check(Request(staged=True), "human", may_fix=True)]
    if name == "pre-merge-commit":
        # Git has made the merge's tree by now, and would commit that whatever a fixer did.
        return run_check(Request(staged=True), "human")
    from truegreen.features.push.hook import run_push

    remote = from_git[0] if from_git else ""
    hook_input = os.fsdecode(sys.stdin.buffer.read())
    return EXIT_STATUS[run_push(remote, hook_input, partial(_check, output_format="human"))]


def run_stop_hook(agent: str, seconds: float) -> int:
    """Check the working tree for a coding agent that is about to stop, and answer it."""
    from truegreen.check.whole import judge_tree
    from truegreen.features.sections import sections_of
    from truegreen.features.stop.hook import answer, read_message
    from truegreen.model.events import ignore_event

    def check() -> "RunRecord":
        return judge_tree(_open_check(Request())(), ignore_event)

    sent = b""
    if not sys.stdin.isatty():
        sent = sys.stdin.buffer.read()
    print(answer(AGENTS[agent], read_message(sent), seconds, check, sections_of))
    return 0


def _check(request: Request, output_format: str, *, may_fix: bool = False) -> Verdict:
    opened = _open_check(request)
    from truegreen.check.records import Interrupted
    from truegreen.check.whole import judge_tree
    from truegreen.cli.output import emit_run
    from truegreen.features.registry import fix_commit
    from truegreen.report.progress import progress
    from truegreen.setup.gc import collect_if_due

    if may_fix and fix_commit(opened().context):
        opened = _open_check(request)
    try:
        with log.step("the check"), progress(sys.stderr) as listener:
            record = judge_tree(opened(), listener)
    except Interrupted as interrupted:
        emit_run(interrupted.record, output_format)
        raise
    emit_run(record, output_format)
    collect_if_due()
    return record.verdict


def _open_check(request: Request) -> Callable[[], "Check"]:
    """Start to open the check, and return a function that waits for it."""
    snapshot = in_background(request.snapshot)
    from truegreen.features.registry import open_check

    return in_background(lambda: open_check(request, snapshot()))
