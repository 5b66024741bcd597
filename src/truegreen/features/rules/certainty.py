"""Which functions a call certainly enters, and whether code is sure to run."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import Branches, Function, Label, Origin, Site, Use, Wait

# The functions and methods that run what they are given, and wait for no event first. One that is
# missing here leaves a rule incomplete.
_RUNNER_NAMES = """
Fire Process Promise Thread action all allSettled any apply as_completed call create_task
ensure_future every exit filter finally flatMap forEach gather listen map nextTick onMount onMounted
queueMicrotask race reduce run run_in_executor run_until_complete setImmediate setInterval
setTimeout some submit then to_thread useEffect useLayoutEffect useMemo wait wait_for
"""
_RUNNERS = frozenset(_RUNNER_NAMES.split())
# These wait for no promise that their callback returns, even if they are awaited themselves.
_DROPPER_NAMES = """
Promise every filter find findIndex findLast forEach nextTick queueMicrotask setImmediate
setInterval setTimeout some sort useEffect useLayoutEffect useMemo
"""
_DROPPERS = frozenset(_DROPPER_NAMES.split())
# These give a list of their callback's promises.
_COLLECTORS = ("map", "flatMap", "from")
_DEEPEST = 5


class FunctionId(NamedTuple):
    """One function of the tree."""

    file: str
    label: Label

    def look_up(self, sources: Sources) -> Function:
        """What its file's outline says of it."""
        return sources.outlines[self.file].functions[self.label]


def functions_entered(
    sources: Sources, file: str, origins: Iterable[Origin]
) -> Iterator[FunctionId]:
    """The functions of the tree that calls of these origins certainly enter."""
    for origin in origins:
        for name in sources.names.of(file, origin, certain=True):
            is_result_of_call = name.plain_path[-1:] != name.path[-1:]
            if name.where != FILE or is_result_of_call:
                continue
            label = ".".join(name.plain_path)
            for candidate in (label, f"{label}.constructor", f"{label}.__init__"):
                if candidate in sources.outlines[name.module].functions:
                    yield FunctionId(name.module, candidate)


def receiver_at(sources: Sources, file: str, site: Site) -> tuple[Origin, ...]:
    """The callee to which the value at this site is passed, or nothing if there is none."""
    return sources.outlines[file].contexts[site.context].wrappers[:1]


def is_in_every_branch(places: Collection[Branches], within: Branches = ()) -> bool:
    """Whether one of these places runs, however the conditions within a branch turn out."""
    if within in places:
        return True
    depth = len(within)
    sides = {place[depth] for place in places if place[:depth] == within}
    for choice, holds in sides:
        if not holds or (choice, False) not in sides:
            continue
        then = (*within, (choice, True))
        otherwise = (*within, (choice, False))
        if is_in_every_branch(places, then) and is_in_every_branch(places, otherwise):
            return True
    return False


def is_run_by_receiver(sources: Sources, file: str, site: Site, depth: int = 0) -> bool:
    """Whether the call to which a function or a coroutine is passed at this site runs it.

    A function of the tree is looked into. Of another, it is enough that the caller waits for it.
    """
    receiver = receiver_at(sources, file, site)
    functions = list(functions_entered(sources, file, receiver))
    if not functions:
        return site.wait is not Wait.NONE or any(origin[-1] in _RUNNERS for origin in receiver)
    if depth >= _DEEPEST:
        return False
    for function in functions:
        for use in function.look_up(sources).argument_uses:
            if use.use is not Use.HANDED:
                return True
            if is_run_by_receiver(sources, function.file, use, depth + 1):
                return True
    return False


def drops_promise(sources: Sources, file: str, site: Site, depth: int = 0) -> bool:
    """Whether nothing waits for the promise of the callback that is passed at this site."""
    wrappers = sources.outlines[file].contexts[site.context].wrappers
    if not wrappers or file.endswith(".py"):
        return False
    functions = list(functions_entered(sources, file, wrappers[:1]))
    if functions:
        return all(_drops_what_it_runs(sources, function, depth) for function in functions)
    if wrappers[0][-1] in _COLLECTORS:
        # To await a list waits for none of its items.
        return site.wait is Wait.NONE or (site.wait is Wait.AWAITED and len(wrappers) == 1)
    return wrappers[0][-1] in _DROPPERS


def _drops_what_it_runs(sources: Sources, function: FunctionId, depth: int) -> bool:
    uses = function.look_up(sources).argument_uses
    if not uses or depth >= _DEEPEST:
        return False
    for use in uses:
        if use.use is Use.HANDED:
            if not drops_promise(sources, function.file, use, depth + 1):
                return False
        elif use.wait is not Wait.NONE or receiver_at(sources, function.file, use):
            return False
    return True
