"""Whether code that is written on the way to a required call is sure to run."""

from collections.abc import Collection, Iterator

from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import Branches, Function, Label, Origin, Site, Use, Wait

# Functions and methods that run what they are handed, and wait for no event first. Any other is only doubted.
_RUNNER_NAMES = """
Fire Process Promise Thread action all allSettled any apply as_completed call create_task ensure_future every exit
filter finally flatMap forEach gather listen map nextTick onMount onMounted queueMicrotask race reduce run
run_in_executor run_until_complete setImmediate setInterval setTimeout some submit then to_thread useEffect
useLayoutEffect useMemo wait wait_for
"""
_RUNNERS = frozenset(_RUNNER_NAMES.split())
_DEEPEST = 5


def functions_named(sources: Sources, file: str, origin: Origin) -> Iterator[tuple[str, Label]]:
    """The functions of the tree that a call of this origin certainly enters."""
    for name in sources.names.of(file, origin, certain=True):
        if name.where == FILE and name.plain[-1:] == name.path[-1:]:
            label, functions = ".".join(name.plain), sources.outlines[name.module].functions
            labels = (label, f"{label}.constructor", f"{label}.__init__")
            yield from ((name.module, found) for found in labels if found in functions)


def is_in_every_branch(places: Collection[Branches], within: Branches = ()) -> bool:
    """Whether one of these places runs, whichever way the conditions within a branch turn out."""
    if within in places:
        return True
    inner = {place[len(within)] for place in places if place[: len(within)] == within}
    choices = (choice for choice, holds in inner if holds and (choice, False) in inner)
    return any(
        all(is_in_every_branch(places, (*within, (choice, holds))) for holds in (True, False))
        for choice in choices
    )


def is_run_by_receiver(sources: Sources, file: str, site: Site, depth: int = 0) -> bool:
    """Whether the call to which a function or a coroutine is handed at this site runs it.

    A function of the tree is looked into. Of another, it is enough that the caller waits for it.
    """
    receiver = sources.outlines[file].contexts[site.context].wrappers[:1]
    own = [found for origin in receiver for found in functions_named(sources, file, origin)]
    if not own:
        return site.wait is not Wait.NONE or any(origin[-1] in _RUNNERS for origin in receiver)
    for module, label in own if depth < _DEEPEST else ():
        for use in sources.outlines[module].functions[label].argument_uses:
            if use.use is not Use.HANDED or is_run_by_receiver(sources, module, use, depth + 1):
                return True
    return False


def doubt_entering(function: Function, is_taken_up: bool) -> str | None:
    """Why a call of this function may not run the body that we see. `is_taken_up` if its result is waited for."""
    if function.is_redefined:
        return "goes through a function that is defined twice"
    if function.is_generator and not is_taken_up:
        return "goes through a generator, which runs only as far as it is asked to"
    return None
