"""The process that makes one check for a watch. All that the check holds ends with it."""

import os
import signal
import sys
from collections.abc import Callable, Collection, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Lock

from msgspec import Struct, structs

from truegreen.check.whole import Check, judge_tree
from truegreen.context.gate import ResolvedGate
from truegreen.context.request import Request
from truegreen.context.tree import TreeContext, open_context
from truegreen.features.watch.endings import ended_with, refused_for
from truegreen.features.watch.idle import OldestFirst
from truegreen.features.watch.messages import (
    Began,
    Failed,
    FromWorker,
    Order,
    Prepare,
    Superseded,
    ToWorker,
    Unchanged,
)
from truegreen.features.watch.outdating import is_outdated
from truegreen.features.watch.stage import GivingWay
from truegreen.git.capture import Snapshot
from truegreen.model.events import Event, FileFinished
from truegreen.model.io_errors import io_error
from truegreen.model.plan import Plan
from truegreen.model.suite import TestFile
from truegreen.model.verdict import Refusal
from truegreen.report.sections import Sections
from truegreen.state.codec import dumps, loads
from truegreen.state.parallel import Task
from truegreen.state.secrets import SECRETS

# Lower still, and on a busy machine tests would run into their timeouts.
_LOW_PRIORITY = 10
_SENDING = Lock()


class OtherFeatures(Struct, frozen=True):
    """What a worker needs of the table of features."""

    open_check: Callable[[Request, Snapshot], Check]
    sections_of: Callable[[Plan], Sections]


def serve(features: OtherFeatures) -> None:
    """Take one order from standard input, and answer on standard output.

    The end of the input interrupts the check, so a worker never outlives its watch.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    messages = _messages()
    for message in messages:
        if isinstance(message, Prepare):
            for name in message.modules:
                import_module(name)
        elif isinstance(message, Order):
            _carry_out(message, messages, features)
            return


def _messages() -> Iterator[ToWorker]:
    for line in sys.stdin:
        yield loads(line, ToWorker)  # type: ignore[arg-type]


def _send(message: FromWorker) -> None:
    with _SENDING:
        print(dumps(message), flush=True)


def _show(lines: list[str]) -> None:
    _send(Failed(SECRETS.hidden_in(lines)))


def _carry_out(order: Order, messages: Iterator[ToWorker], features: OtherFeatures) -> None:
    is_idle = order.idle_since is not None
    if is_idle:
        os.nice(_LOW_PRIORITY)
    request = Request(gates=order.gates, all=order.all, keep_going=True, is_idle=is_idle)
    stage = GivingWay(Path(order.locks), _show)
    Task(partial(_listen, messages, stage, is_idle=is_idle))
    try:
        snapshot = request.snapshot()
    except Refusal as refusal:
        _send(Began(None))
        _send(refused_for(refusal.diagnostics))
        return
    if snapshot.tree.id == order.unless_tree:
        _send(Unchanged())
        return
    _send(Began(snapshot.tree.id))
    try:
        check = features.open_check(request, snapshot)
        stages = [stage, *check.stages]
        if order.idle_since is not None:
            stages.append(OldestFirst(order.idle_since))
        record = judge_tree(Check(check.context, stages), partial(_pass_on, stage))
    except Refusal as refusal:
        _send(refused_for(refusal.diagnostics))
    except OSError as error:
        _send(refused_for([io_error(error)]))
    else:
        _send(ended_with(record, features.sections_of, stage.lent))


def _pass_on(stage: GivingWay, event: Event) -> None:
    stage.take(event)
    if isinstance(event, FileFinished):
        event = structs.replace(event, failures=())  # These may hold secrets.
    _send(event)


def _listen(messages: Iterator[ToWorker], stage: GivingWay, *, is_idle: bool) -> None:
    """Heed each newer check. Once the watch is gone, or on an error here, interrupt this one."""
    try:
        for message in messages:
            assert isinstance(message, Superseded)
            newer = None
            if not is_idle:
                newer = _context_of(message.tree)
            stage.give_way(partial(_is_outdated_by, newer))
    finally:
        os.kill(os.getpid(), signal.SIGINT)


def _context_of(tree: str | None) -> TreeContext | None:
    if tree is None:
        return None
    try:
        return open_context(Request(rev=tree))
    except Refusal:
        return None


def _is_outdated_by(
    newer: TreeContext | None, gate: ResolvedGate, unfinished: Collection[TestFile]
) -> bool:
    return newer is None or is_outdated(gate, unfinished, newer)
