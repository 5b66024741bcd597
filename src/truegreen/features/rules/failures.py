"""Follows a failure outwards, to see whether it ends the process with a status other than 0."""

from collections.abc import Iterator

from truegreen.features.rules.certainty import FunctionId, functions_entered
from truegreen.features.rules.routes import Route
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import (
    CATCH_ALLS,
    FAILING,
    After,
    Context,
    End,
    Ending,
    Function,
    Origin,
    Site,
    Use,
    Wait,
)

_DEEPEST_HANDLER = 5
# Besides a `finally`, the handlers that run once code has ended in each of these ways.
_RUNS_AFTER = {End.RAISES: After.FAILURE, End.SETS_STATUS: After.SUCCESS}
# How a `finally` or a `.then` may undo a status that has been set, and any other failure.
_UNDOES_STATUS = frozenset({End.SUCCEEDS})
_UNDOES_FAILURE = frozenset({End.SUCCEEDS, End.QUITS, End.RETURNS, End.JUMPS})


class Failures:
    """Answers for a rule's `exits_on_failure`."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def reaches_exit(self, route: Route, context: Context, failure: End) -> bool:
        """Whether the process fails if code in this context raises, or sets a failing status."""
        for endings in context.handlers:
            after = endings[0].after
            if after not in (After.EITHER, _RUNS_AFTER.get(failure)):
                continue
            ends = {self._end(route.file, ending) for ending in endings}
            if after is After.FAILURE:
                if not ends <= FAILING:
                    return False
                failure = max(ends)
            elif _undoes(ends, failure):
                return False
            # In Python, an exit still runs each `finally`.
            if failure is End.EXITS and not route.file.endswith(".py"):
                return True
        if failure is End.RAISES:
            return route.exits_on_failure
        return failure is End.EXITS or route.keeps_status

    def has_catch_all(self, entry: str) -> bool:
        """Whether a file that it loads listens for uncaught failures, and may let it end well."""
        files = Scope(self._sources, [entry], follows_imports=True).code
        self._sources.outlines.load(files)
        return any(map(self._may_catch_all, files))

    def may_swallow(self, file: str, wrappers: tuple[Origin, ...], use: Use) -> bool:
        """Whether one of these functions may catch a failure of what it is given, and go on."""
        return any(self._catchers(file, wrappers, use))

    def always_swallows(self, file: str, wrappers: tuple[Origin, ...], use: Use) -> bool:
        """Whether one of them catches such a failure, and nowhere throws or exits."""
        return any(not function.may_fail for function in self._catchers(file, wrappers, use))

    def _may_catch_all(self, file: str) -> bool:
        outline = self._sources.outlines[file]
        if outline.catch_alls:
            return any(self._end(file, listener) not in FAILING for listener in outline.catch_alls)
        # It names the event, so it may add a listener in a way that we do not see.
        return any(event in outline.strings for event in CATCH_ALLS)

    def _catchers(self, file: str, wrappers: tuple[Origin, ...], use: Use) -> Iterator[Function]:
        for wrapper in functions_entered(self._sources, file, wrappers):
            if not self._passes_failure_on(wrapper, use):
                yield wrapper.look_up(self._sources)

    def _passes_failure_on(self, wrapper: FunctionId, use: Use) -> bool:
        function = wrapper.look_up(self._sources)
        contexts = self._sources.outlines[wrapper.file].contexts
        route = Route(wrapper.file, wrapper.label)
        is_promise = use is Use.CALLED and not function.is_generator
        for site in function.argument_uses:
            if not _can_fail_at(site, is_promise=is_promise):
                continue
            if not self.reaches_exit(route, contexts[site.context], End.RAISES):
                return False
        return True

    def _end(self, file: str, ending: Ending, depth: int = 0) -> End:
        """How a handler ends, with the functions of the tree that it calls looked into."""
        end = End.GOES_ON
        if ending.end is End.SETS_STATUS:
            end = End.SETS_STATUS
        if depth < _DEEPEST_HANDLER:
            for callee in functions_entered(self._sources, file, ending.calls):
                callee_end = self._end(callee.file, callee.look_up(self._sources).ending, depth + 1)
                if callee_end is not End.RETURNS:
                    end = end.then(callee_end)
        return end.then(ending.end)


def _undoes(ends: set[End], failure: End) -> bool:
    if failure is End.SETS_STATUS:
        return not ends.isdisjoint(_UNDOES_STATUS)
    return not ends.isdisjoint(_UNDOES_FAILURE)


def _can_fail_at(site: Site, *, is_promise: bool) -> bool:
    """Whether a wrapper meets the failure of its argument where it uses it.

    What was called before it was passed in is a promise, which fails only where it is awaited.
    """
    if is_promise:
        return site.use is Use.INSPECTED
    return site.use is not Use.HANDED or site.wait is Wait.AWAITED
