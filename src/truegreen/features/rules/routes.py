"""What is known along a chain of calls that starts at an entry's top level."""

from typing import NamedTuple

from truegreen.syntax.outline.facts import Context, Label, Origin, Site, Wait


class Route(NamedTuple):
    """A function, and what holds for the calls that it makes because of how it was reached."""

    file: str
    function: Label
    # The file is the one that was started, so its `if __name__ == "__main__"` runs.
    is_program: bool = True
    is_awaited: bool = False
    # No caller goes on before this function has finished.
    callers_wait: bool = True
    # It runs within one of the wrappers that the rule's `inside` names.
    is_inside: bool = False
    # It is the function in which the rule's `first_in` applies, or the first thing that one does.
    is_first: bool = False
    # The process ends with a status other than 0 if the function fails...
    exits_on_failure: bool = True
    # ...and if it only sets such a status.
    keeps_status: bool = True
    # Why the function may never run, or its failure be lost, though nothing proves so.
    doubt: str | None = None

    def identity(self) -> "Route":
        """Equal for routes that need not both be followed. One doubt is as good as another."""
        if self.doubt:
            return self._replace(doubt="some")
        return self

    def runs(self, context: Context) -> bool:
        """Whether code in this context of the function can run at all."""
        if context.is_main_only and not self.is_program:
            return False
        return not context.is_dead


class CallSite(NamedTuple):
    """A place at the end of a route, where `origin` is called or is passed to a call."""

    route: Route
    origin: Origin
    site: Site
    context: Context

    @property
    def file(self) -> str:
        """The file that it is written in."""
        return self.route.file

    @property
    def place(self) -> str:
        """Its file and line, for a message."""
        return f"{self.file}:{self.site.line}"

    @property
    def is_result_dropped(self) -> bool:
        """Whether nothing awaits, returns or receives its value."""
        return self.site.wait is Wait.NONE and not self.context.wrappers

    def starts(self, *, is_async: bool) -> bool:
        """Whether the callee begins to run. In Python, calling a coroutine function runs none."""
        return not (is_async and self.is_result_dropped and self.file.endswith(".py"))
