"""Follows the calls from an entry's top level, and keeps track of what a require rule asks."""

from collections.abc import Iterator

from truegreen.config.rules import Requirement
from truegreen.features.rules.call_patterns import CallPattern
from truegreen.features.rules.certainty import (
    FunctionId,
    drops_promise,
    functions_entered,
    is_in_every_branch,
    is_run_by_receiver,
)
from truegreen.features.rules.failures import Failures
from truegreen.features.rules.routes import CallSite, Route
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import TOP_LEVEL, End, Label, Origin, Shape, Site, Use, Wait

_SitesByFunction = dict[Label, list[tuple[Origin, Site]]]


class RouteSearch:
    """Enters only the functions that a call certainly names, so no route is a mere guess."""

    def __init__(
        self, wanted: Requirement, wrappers: list[CallPattern], entries: list[str], sources: Sources
    ) -> None:
        self._wanted = wanted
        self._wrappers = wrappers
        self._entries = set(filter(sources.has_outline, entries))
        self._sources = sources
        self._failures = Failures(sources)
        self._sites: dict[str, _SitesByFunction] = {}

    def reached_from(self, entry: str) -> Iterator[CallSite]:
        """Each call that can run when the entry does, once for each distinct route to it."""
        catches_all = self._wanted.exits_on_failure and self._failures.has_catch_all(entry)
        start = Route(
            entry,
            TOP_LEVEL,
            is_first=self._wanted.first_in is True,
            exits_on_failure=not catches_all,
        )
        routes = [start]
        seen = {start}
        for route in routes:
            onward = list(self._into_imported_entries(route))
            for call in self._calls_on(route):
                yield call
                onward.extend(self._into_callees(call))
            for found in onward:
                if found.identity() not in seen:
                    seen.add(found.identity())
                    routes.append(found)

    def sites_in(self, file: str) -> _SitesByFunction:
        """For each function of a file, what it certainly calls or passes to a call."""
        if file not in self._sites:
            self._sites[file] = self._find_sites(file)
        return self._sites[file]

    def through(self, call: CallSite) -> Route:
        """The call's route, with what holds for the call itself."""
        route, _, site, context = call
        is_returned_to_await = site.wait is Wait.RETURNED and route.is_awaited
        onward = route._replace(
            is_awaited=site.wait is Wait.AWAITED or is_returned_to_await,
            is_inside=route.is_inside or self._has_wrapper(call.file, context.wrappers),
            is_first=route.is_first and context.is_first,
        )
        if not self._wanted.exits_on_failure:
            return onward
        return onward._replace(
            exits_on_failure=self._exits_on_failure(call),
            keeps_status=self._failures.reaches_exit(route, context, End.SETS_STATUS),
        )

    def is_passed_to_wrapper(self, call: CallSite) -> bool:
        """Whether it is an argument of one of the functions in the rule's `inside`."""
        return self._has_wrapper(call.file, call.context.wrappers[:1])

    def doubt_at(self, call: CallSite, *, is_async: bool) -> str | None:
        """The first reason, on the route or at the call, why it may not run as the rule asks."""
        if call.route.doubt:
            return call.route.doubt
        if self._is_conditional(call):
            return f"{call.place} runs only under some condition"
        if self._may_be_left_unrun(call, is_async=is_async):
            return f"{call.place} hands it to something that is not known to run it"
        if not self._wanted.exits_on_failure:
            return None
        if self._failures.may_swallow(call.file, call.context.wrappers, call.site.use):
            return f"{call.place} hands it to a function that does not always pass its failure on"
        return None

    def _find_sites(self, file: str) -> _SitesByFunction:
        outline = self._sources.outlines[file]
        sites: _SitesByFunction = {}
        for reference in outline.references:
            if len(reference.origins) != 1:
                continue
            for site in reference.sites:
                if site.use is not Use.STORED:
                    function = outline.contexts[site.context].function
                    sites.setdefault(function, []).append((reference.origins[0], site))
        return sites

    def _calls_on(self, route: Route) -> Iterator[CallSite]:
        contexts = self._sources.outlines[route.file].contexts
        for origin, site in self.sites_in(route.file).get(route.function, ()):
            if route.runs(contexts[site.context]):
                yield CallSite(route, origin, site, contexts[site.context])

    def _into_imported_entries(self, route: Route) -> Iterator[Route]:
        """The top level of another entry counts. A library's does not: the entry must do it."""
        for edge in self._sources.imports[route.file].edges:
            entries = [file for file in edge.files if file in self._entries]
            if entries and self._runs_import(route, edge.specifier):
                for entry in entries:
                    yield route._replace(file=entry, function=TOP_LEVEL, is_program=False)

    def _runs_import(self, route: Route, specifier: str) -> bool:
        outline = self._sources.outlines[route.file]
        for site in outline.imports.get(specifier, ()):
            context = outline.contexts[site.context]
            if context.function == route.function and route.runs(context):
                return True
        return False

    def _into_callees(self, call: CallSite) -> Iterator[Route]:
        for callee in functions_entered(self._sources, call.file, [call.origin]):
            shape = self._sources.outlines[callee.file].shapes.get(callee.label)
            is_async = shape is Shape.ASYNC
            if call.starts(is_async=is_async):
                yield self._into(callee, call, is_async=is_async)

    def _into(self, callee: FunctionId, call: CallSite, *, is_async: bool) -> Route:
        route = self.through(call)
        if is_async and _goes_on_without_waiting(call):
            route = route._replace(callers_wait=False)
        if call.site.use is Use.HANDED and drops_promise(self._sources, call.file, call.site):
            route = route._replace(callers_wait=False)
        if self._is_named_by_first_in(callee.label, call):
            route = route._replace(is_first=True)
        if self._is_swallowed_by_decorator(callee):
            route = route._replace(exits_on_failure=False)
        return route._replace(
            file=callee.file,
            function=callee.label,
            is_program=route.is_program and callee.file == call.file,
            doubt=self.doubt_at(call, is_async=is_async) or self._doubt_entering(callee, call),
        )

    def _doubt_entering(self, callee: FunctionId, call: CallSite) -> str | None:
        """Why the call may not run the body that we see."""
        function = callee.look_up(self._sources)
        if function.is_redefined:
            return f"{call.place} goes through a function that is defined twice"
        if function.is_generator and call.is_result_dropped:
            why = "goes through a generator, which runs only as far as it is asked to"
            return f"{call.place} {why}"
        return None

    def _is_named_by_first_in(self, label: Label, call: CallSite) -> bool:
        """`first_in = true` means any function but an unnamed callback."""
        if self._wanted.first_in is True:
            return not label.startswith("@") or call.site.use is Use.CALLED
        name = label.partition("@")[0].lstrip("%=.")
        return self._wanted.first_in in (name, name.rpartition(".")[2])

    def _is_swallowed_by_decorator(self, callee: FunctionId) -> bool:
        if not self._wanted.exits_on_failure:
            return False
        decorators = callee.look_up(self._sources).decorators
        return self._failures.always_swallows(callee.file, decorators, Use.HANDED)

    def _exits_on_failure(self, call: CallSite) -> bool:
        if not self._failures.reaches_exit(call.route, call.context, End.RAISES):
            return False
        return not self._failures.always_swallows(call.file, call.context.wrappers, call.site.use)

    def _is_conditional(self, call: CallSite) -> bool:
        """A call in a branch is certain only if the same is called in all the other branches."""
        if not call.context.branches:
            return False
        alike = [other for other in self._calls_on(call.route) if other.origin == call.origin]
        return not is_in_every_branch({other.context.branches for other in alike})

    def _may_be_left_unrun(self, call: CallSite, *, is_async: bool) -> bool:
        """Whether a function or a coroutine is passed to something that may not run it."""
        is_coroutine = is_async and call.site.wait is Wait.NONE and call.file.endswith(".py")
        if call.site.use is not Use.HANDED and not is_coroutine:
            return False
        if self.is_passed_to_wrapper(call):
            return False
        return not is_run_by_receiver(self._sources, call.file, call.site)

    def _has_wrapper(self, file: str, origins: tuple[Origin, ...]) -> bool:
        for wrapper in self._wrappers:
            if any(wrapper.is_certainly(file, origin) for origin in origins):
                return True
        return False


def _goes_on_without_waiting(call: CallSite) -> bool:
    """Whether a function does more after this call, whose promise it ignores."""
    if call.route.function == TOP_LEVEL:
        return False
    return call.site.wait is Wait.NONE and not call.context.is_last
