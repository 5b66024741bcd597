"""What well-known functions do with the callbacks and promises that they are given."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.syntax.outline.facts import After, Use, Wait
from truegreen.syntax.terms.term import Kind, Term

# For each method of a promise, when each of its callbacks runs.
PROMISE_CALLBACKS = {
    "then": (After.SUCCESS, After.FAILURE),
    "catch": (After.FAILURE,),
    "finally": (After.EITHER,),
}
LISTENERS = ("on", "once", "addEventListener", "addListener")
STRING_METHODS = ("join", "concat", "format")

# What these are given runs on an event that may never come, or is only looked at.
_NOT_RUNNING = (*LISTENERS, "catch", "signal", "log", "print", "isinstance", "issubclass")
_EVENT_LOOPS = ("asyncio.run", "anyio.run", "trio.run", "uvloop.run")
_SWALLOWING = ("Promise.any", "threading.Thread")
_TASKS = ("asyncio.create_task", "asyncio.ensure_future")
_GATHERING = ("Promise.", "asyncio.")


def method_name(callee: Term) -> str:
    """The last name of a callee, as it is written."""
    if callee.kind is Kind.MEMBER:
        return callee.parts[1].text
    return callee.text


class KnownCall(NamedTuple):
    """A call, by the dotted name that its callee resolves to and by its last name as written."""

    name: str
    method: str
    arguments: list[Term]

    def runs_to_completion(self) -> bool:
        """Whether it runs an event loop until its argument has finished."""
        return self.name in _EVENT_LOOPS or self.method == "run_until_complete"

    def swallows_failures(self, wait: Wait) -> bool:
        """Whether a failure of an argument goes no further. A task's does if it is awaited."""
        if self.method == "allSettled" or self.name in _SWALLOWING:
            return True
        if self.name in _TASKS and wait is Wait.NONE:
            return True
        return any(map(_is_return_exceptions, self.arguments))

    def use_of_arguments(self) -> Use:
        """Any function is taken to call what it is given, unless it is known not to."""
        if self.name == "hasattr":
            return Use.INSPECTED
        if self.method in _NOT_RUNNING:
            return Use.STORED
        return Use.HANDED

    def gathered_promises(self) -> Iterator[Term]:
        """What it waits for, if it is a function such as `Promise.all`."""
        if not self.name.startswith(_GATHERING):
            return
        for argument in self.arguments:
            if argument.kind is Kind.LIST:
                yield from argument.parts
            else:
                yield argument


def _is_return_exceptions(argument: Term) -> bool:
    return bool(argument.parts) and argument.parts[0].text == "return_exceptions"
