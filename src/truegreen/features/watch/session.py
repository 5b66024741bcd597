"""Decides when a watch checks, and which check it shows. It does no I/O of its own."""

from collections.abc import Callable
from typing import Protocol

from msgspec import structs

from truegreen.features.watch.endings import refused_for
from truegreen.features.watch.messages import (
    Began,
    Ended,
    Failed,
    FromWorker,
    Order,
    Prepare,
    Superseded,
    ToWorker,
    Unchanged,
)
from truegreen.features.watch.workers import Exited
from truegreen.model.events import Event
from truegreen.model.verdict import Diagnostic, Verdict

# An install is taken to be over once it has been quiet for this long.
_INSTALL_SECONDS = 1.0
# The next worker starts when a check ends, or else after this, so that it slows no quick check.
_SPARE_SECONDS = 2.0
_DAY = 24 * 60 * 60.0
_LOST_HINT = "Save a file, or press r, to check again."


class Helper(Protocol):
    """A worker, as far as a session has to do with it."""

    def send(self, message: ToWorker) -> None:
        """Tell it something."""

    def dismiss(self) -> None:
        """Have it end."""


class Display(Protocol):
    """Shows the newest check."""

    def begin(self, *, is_idle: bool) -> None:
        """A check has begun, in place of any that was running."""

    def take(self, news: Event | Failed) -> None:
        """Something has happened in it."""

    def end(self, ended: Ended | None) -> None:
        """It has ended. With None it had nothing to add to the last verdict."""


class Session:
    """At most one worker is reading the working tree, and at most one check is shown."""

    def __init__(
        self,
        usual: Order,
        idle_seconds: float | None,
        new_worker: Callable[[], Helper],
        display: Display,
        clock: Callable[[], float],
    ) -> None:
        self._usual = usual
        self._idle_seconds = idle_seconds
        self._new_worker = new_worker
        self._display = display
        self._clock = clock
        self._began = clock()
        # Each worker that has an order, with that order.
        self._orders: dict[Helper, Order] = {}
        self._spare: Helper | None = None
        self._reading: Helper | None = None
        self._shown: Helper | None = None
        # The tree of the check that is shown.
        self._tree: str | None = None
        # The order that is to follow, and whether it holds for an unchanged tree too.
        self._next: Order | None = None
        self._is_next_forced = False
        self._modules: dict[str, None] = {}
        # What is to be done when.
        self._due: dict[Callable[[], None], float] = {}
        self.last: Ended | None = None

    def saved(self) -> None:
        """Check, if the working tree is another one by now."""
        self._next = self._next or self._usual
        self._proceed()

    def installing(self) -> None:
        """Check once the install is over."""
        self._due[self.rerun] = self._clock() + _INSTALL_SECONDS

    def rerun(self) -> None:
        """Check, whether or not the working tree has changed."""
        self._force(self._next or self._usual)

    def run_all(self) -> None:
        """Check, and reuse nothing."""
        self._force(structs.replace(self._usual, all=True))

    def seconds_until_due(self) -> float | None:
        """How long `do_what_is_due` can wait. None if it has nothing to do."""
        if not self._due:
            return None
        return max(0.0, min(self._due.values()) - self._clock())

    def do_what_is_due(self) -> None:
        """Do all that was put off until now."""
        now = self._clock()
        for action in [action for action, moment in self._due.items() if moment <= now]:
            if self._due.pop(action, None) is not None:
                action()

    def hear(self, worker: Helper, message: FromWorker | Exited) -> None:
        """Take what a worker says."""
        if isinstance(message, Exited):
            self._lose(worker, message)
        elif isinstance(message, Unchanged):
            self._reading = None
            self._due[self._start_spare] = self._clock()
        elif isinstance(message, Began):
            self._show(worker, message.tree)
        elif worker is not self._shown:
            return
        elif isinstance(message, Ended):
            self._conclude(self._orders[worker], message)
        else:
            self._display.take(message)
        self._proceed()

    def _force(self, order: Order) -> None:
        self._next = order
        self._is_next_forced = True
        self._proceed()

    def _proceed(self) -> None:
        if self._next is None or self._reading:
            return
        order = self._next
        if not self._is_next_forced:
            order = structs.replace(order, unless_tree=self._tree)
        self._next = None
        self._is_next_forced = False
        self._give(order)

    def _give(self, order: Order) -> None:
        self._reading = self._spare or self._new_worker()
        self._spare = None
        self._orders[self._reading] = order
        self._reading.send(order)
        self._due[self._start_spare] = self._clock() + _SPARE_SECONDS

    def _start_spare(self) -> None:
        if self._spare is None:
            self._spare = self._new_worker()
            self._spare.send(Prepare(tuple(self._modules)))

    def _show(self, worker: Helper, tree: str | None) -> None:
        for other in self._orders:
            if other is not worker:
                other.send(Superseded(tree))
        self._reading = None
        self._shown = worker
        self._tree = tree
        self._due.pop(self._rerun_oldest, None)
        self._display.begin(is_idle=self._orders[worker].idle_since is not None)

    def _conclude(self, order: Order, ended: Ended) -> None:
        self._shown = None
        self._modules.update(dict.fromkeys(ended.modules))
        self._due[self._start_spare] = self._clock()
        is_idle = order.idle_since is not None
        has_passed = ended.verdict is Verdict.PASS
        if is_idle and has_passed and not ended.has_run:
            self._display.end(None)
            return
        self.last = ended
        self._display.end(ended)
        if has_passed and not is_idle and self._idle_seconds is not None:
            self._due[self._rerun_oldest] = self._clock() + self._idle_seconds

    def _rerun_oldest(self) -> None:
        assert self._idle_seconds is not None
        if self._reading or self._next:
            self._due[self._rerun_oldest] = self._clock() + self._idle_seconds
            return
        since = max(self._began, self._clock() - _DAY)
        self._give(structs.replace(self._usual, idle_since=since))

    def _lose(self, worker: Helper, exited: Exited) -> None:
        """One that is gone before its verdict was killed, or has crashed."""
        worker.dismiss()
        if worker is self._spare:
            self._spare = None
        if worker is self._reading:
            self._show(worker, None)
        if worker is self._shown:
            self._tree = None
            message = f"the check ended without a verdict\n{exited.printed}".strip()
            problem = Diagnostic("check-lost", message, _LOST_HINT)
            self._conclude(self._orders[worker], refused_for([problem]))
        self._orders.pop(worker, None)
