"""Calls a guard's adapter with each case that truegreen has made, and reports what happened.

It judges nothing. It runs in the project's interpreter, so it must load on Python 3.9.
"""

from __future__ import annotations

import json
import os
import sys
import time
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location

import truegreen_watch
from truegreen_journal import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_IS_COROUTINE = 0x80
_DEEPEST = 50
_MOST_CALLS = 1000


def decode(sent: Any) -> Any:
    """The value that truegreen has sent. A list is a tag and a body."""
    if not isinstance(sent, list):
        return sent
    tag, body = sent
    if tag == "table":
        return {key: decode(item) for key, item in body.items()}
    if tag == "number":
        return float(body)
    return [decode(item) for item in body]


def encode(value: Any, above: tuple[int, ...] = ()) -> Any:
    """A value in the form that `decode` reads. `above` has the ids of those that hold it."""
    if isinstance(value, float) and value - value != 0:
        return ["number", str(float(value))]
    if value is None or isinstance(value, (str, int, float)):
        return value
    if id(value) in above or len(above) > _DEEPEST:
        return ["other", "..."]
    above = (*above, id(value))
    if hasattr(value, "__dataclass_fields__") or hasattr(value, "_fields"):
        fields = getattr(value, "_fields", None) or value.__dataclass_fields__
        value = {name: getattr(value, name) for name in fields}
    if hasattr(value, "keys") and hasattr(value, "items"):
        return ["table", {str(key): encode(item, above) for key, item in value.items()}]
    if isinstance(value, (list, tuple)):
        return ["list", [encode(item, above) for item in value]]
    return ["other", repr(value)]


class Stub:
    """Gives `answers` in turn, and notes in `calls` how many it had given at each call."""

    # Set once a stub has failed or hung. From then on, no sleep or timeout of that call takes any
    # time.
    is_hurried = False
    # Whether the adapter is declared `async`, or has returned an awaitable. Its stubs then return
    # those too.
    is_async = False

    def __init__(self, answers: list[Any], calls: list[int]) -> None:
        self._answers = answers
        self._calls = calls
        self._given = 0

    def now(self, *given: object, **named: object) -> Any:
        """The stub as a plain function."""
        return self._give(self._next())

    async def later(self, *given: object, **named: object) -> Any:
        """The stub as a coroutine function, which alone can really hang."""
        import asyncio

        answer = self._next()
        await asyncio.sleep(0)
        if answer["how"] == "hangs":
            Stub.is_hurried = True
            await asyncio.Event().wait()
        return self._give(answer)

    def _next(self) -> Any:
        if len(self._calls) >= _MOST_CALLS:
            raise Stuck
        self._calls.append(self._given)
        return self._answers[min(len(self._calls), len(self._answers)) - 1]

    def _give(self, answer: Any) -> Any:
        self._given += 1
        Stub.is_hurried |= answer["trouble"]
        if answer["how"] == "returns":
            return decode(answer["value"])
        if answer["how"] == "throws":
            raise RuntimeError("it failed")
        raise TimeoutError("it timed out")


class Stuck(BaseException):
    """Nothing is left that could end the adapter's wait, or its retries."""


def wait_for(awaitable: Any) -> Any:
    """Run an event loop until the call, and the tasks that it has left, are done.

    Once a stub has failed or hung, the loop's clock jumps ahead.
    """
    import asyncio
    import selectors

    skipped = 0.0
    threads: list[Any] = []

    class Selector(selectors.DefaultSelector):
        def select(self, timeout: float | None = None) -> Any:
            nonlocal skipped
            if not Stub.is_hurried or not all(work.done() for work in threads):
                return super().select(timeout)
            ready = super().select(0 if timeout is not None else 0.01)
            if timeout is None and not ready and len(self.get_map()) == 1:
                raise Stuck
            if timeout and not ready:
                skipped += timeout
            return ready

    class Loop(asyncio.SelectorEventLoop):
        def time(self) -> float:
            return super().time() + skipped

        def run_in_executor(self, *given: Any) -> Any:  # type: ignore[override]
            threads.append(super().run_in_executor(*given))
            return threads[-1]

    async def linger() -> None:
        left = asyncio.all_tasks() - {asyncio.current_task()}
        if Stub.is_hurried and left:
            await asyncio.wait(left, timeout=600)

    loop = Loop(Selector())
    asyncio.set_event_loop(loop)
    try:
        result = loop.run_until_complete(awaitable)
        loop.run_until_complete(linger())
        return result
    finally:
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.call_soon(loop.stop)
        loop.run_forever()
        loop.close()


def call(adapter: Callable[..., Any], step: list[Any], store: dict[str, Any]) -> dict[str, Any]:
    """Call the adapter once, and say how that ended and what became of its arguments."""
    calls: list[int] = []

    def argument(sent: Any) -> Any:
        if isinstance(sent, list) and sent[0] == "stub":
            stub = Stub(sent[1], calls)
            return stub.later if Stub.is_async else stub.now
        if sent == ["store"]:
            return store
        return decode(sent)

    arguments = [argument(sent) for sent in step]
    Stub.is_hurried = False
    end: dict[str, Any]
    try:
        returned = adapter(*arguments)
        if hasattr(returned, "__await__"):
            Stub.is_async = True
            returned = wait_for(returned)
    except Stuck:
        end = {"stuck": True}
    except Exception as error:
        end = {"threw": text_of(error)}
    else:
        end = {"returned": encode(returned)}
    return {**end, "calls": calls, "arguments": [encode(given) for given in arguments]}


def run_case(adapter: Callable[..., Any], steps: list[Any]) -> list[dict[str, Any]]:
    """A case starts again if it shows that the adapter had the wrong kind of stub."""
    store: dict[str, Any] = {}
    was_async = Stub.is_async
    seen = [call(adapter, step, store) for step in steps]
    if Stub.is_async != was_async and any(one["calls"] for one in seen):
        return run_case(adapter, steps)
    return seen


def text_of(error: Exception) -> str:
    """An exception as a report shows it."""
    return f"{type(error).__name__}: {error}"


def load(file: str, function: str) -> Callable[..., Any]:
    """A file within a package is imported by its full name, so that its relative imports work."""
    folder = os.path.dirname(file)
    names = [os.path.basename(file).removesuffix(".py")]
    while os.path.exists(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        names.insert(0, package)
    sys.path[:1] = dict.fromkeys([os.getcwd(), folder])
    if len(names) > 1:
        module = import_module(".".join(names).removesuffix(".__init__"))
    else:
        spec: Any = spec_from_file_location("truegreen_adapter", file)
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
    if not os.path.samefile(module.__file__ or "", file):
        raise ImportError(f"the name {module.__name__} finds {module.__file__} first")
    adapter: Callable[..., Any] | None = getattr(module, function, None)
    if not callable(adapter):
        raise TypeError("the file has no function of that name")
    return adapter


def main() -> None:
    """Load the adapter, and send a line for that and for each case."""
    with open(os.environ.pop("TRUEGREEN_REQUEST"), encoding="utf-8") as file:
        request = json.load(file)
    answers = system.open(request["answers"], system.appending)
    # Taken now, since the adapter's imports may replace them.
    sleep = time.sleep
    leave = os._exit

    def send(**fact: object) -> None:
        system.write(answers, f"{system.encode(fact)}\n".encode())

    time.sleep = lambda seconds: sleep(0 if Stub.is_hurried else seconds)
    truegreen_watch.watch()
    try:
        adapter = load(request["file"], request["function"])
    except Exception as error:
        send(unloadable=text_of(error))
        raise
    send()
    Stub.is_async = bool(getattr(getattr(adapter, "__code__", None), "co_flags", 0) & _IS_COROUTINE)
    for steps in request["cases"]:
        send(steps=run_case(adapter, steps))
    sys.stdout.flush()
    leave(0)  # A thread that the adapter's imports left running is no reason to wait.


if __name__ == "__main__":
    main()
