"""Decides whether an entry makes the calls that a rule requires, and makes them as it asks."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.config.rules import Requirement, several
from truegreen.features.rules.call_patterns import CallPattern, packages_of
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.route_search import RouteSearch
from truegreen.features.rules.routes import CallSite
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import Shape, Use

_UNCERTAIN_HINT = (
    "Make the call on every way through. "
    "If it is meant to be so, add `conditional = true` to `require`."
)


class Fault(NamedTuple):
    """Something that an entry lacks, with one of its lines if there is one to point at."""

    message: str
    line: int = 0
    # The key of `require` that asks for it. None if that is several.
    clause: str | None = None


class RequiredCalls:
    """One call that meets all of the requirement is enough. One that only may run is a doubt."""

    def __init__(
        self, wanted: Requirement, entries: list[str], sources: Sources, evidence: Evidence
    ) -> None:
        self._wanted = wanted
        self._sources = sources
        self._evidence = evidence
        self._patterns = [CallPattern(text, sources, evidence) for text in several(wanted.call)]
        wrappers = [CallPattern(text, sources, evidence) for text in several(wanted.inside)]
        self.packages = packages_of(self._patterns + wrappers)
        self._routes = RouteSearch(wanted, wrappers, entries, sources)

    def faults(self, entry: str) -> Iterator[Fault]:
        """A fault for each required call that the entry does not make as it should."""
        reached: list[CallSite] = []
        if self._patterns and self._sources.has_outline(entry):
            reached = list(self._routes.reached_from(entry))
        for pattern in self._patterns:
            calls = [call for call in reached if self._is_call_of(pattern, call)]
            proper_calls = self._proper(entry, calls)
            if not calls:
                yield self._absence(entry, pattern)
            elif not proper_calls:
                yield self._nearest_miss(entry, pattern, calls)
            elif not self._wanted.conditional:
                self._doubt_unless_certain(entry, pattern, proper_calls)

    def _proper(self, entry: str, calls: list[CallSite]) -> list[CallSite]:
        """Those that meet all that is asked of this entry, and need the fewest exemptions."""
        proper = [call for call in calls if not self._unexcused(entry, call)]
        if not proper:
            return []
        needed = min(map(self._shortcomings, proper), key=len)
        for clause in needed:
            self._evidence.use_exemption(entry, clause=clause)
        return [call for call in proper if self._shortcomings(call).keys() <= needed.keys()]

    def _unexcused(self, entry: str, call: CallSite) -> list[str]:
        shortcomings = self._shortcomings(call).items()
        return [text for key, text in shortcomings if not self._evidence.excuses(entry, key)]

    def _is_call_of(self, pattern: CallPattern, call: CallSite) -> bool:
        """Passing the function to one of the rule's wrappers is a call too."""
        if call.site.use is not Use.CALLED and not self._routes.is_passed_to_wrapper(call):
            return False
        if not pattern.is_certainly(call.file, call.origin):
            return False
        return call.starts(is_async=Shape.ASYNC in pattern.shapes)

    def _shortcomings(self, call: CallSite) -> dict[str, str]:
        """By the key of `require` that it does not meet, words for that."""
        wanted = self._wanted
        route = self._routes.through(call)
        shortcomings = {}
        if wanted.awaited and not (route.is_awaited and route.callers_wait):
            shortcomings["awaited"] = "does not await it"
        if wanted.inside and not route.is_inside:
            shortcomings["inside"] = f"not inside {' or '.join(several(wanted.inside))}"
        if wanted.first_in and not route.is_first:
            function = "its function"
            if isinstance(wanted.first_in, str):
                function = wanted.first_in
            shortcomings["first_in"] = f"not first in {function}"
        if wanted.exits_on_failure and not route.exits_on_failure:
            shortcomings["exits_on_failure"] = "its failure does not end in a non-zero exit"
        return shortcomings

    def _absence(self, entry: str, pattern: CallPattern) -> Fault:
        if line := self._line_of_unreached_call(entry, pattern):
            message = f"has a call of {pattern.text}, but its top level never gets to run it"
            return Fault(message, line, "call")
        return Fault(f"never calls {pattern.text}", clause="call")

    def _line_of_unreached_call(self, entry: str, pattern: CallPattern) -> int | None:
        if not self._sources.has_outline(entry):
            return None
        for sites in self._routes.sites_in(entry).values():
            for origin, site in sites:
                if site.use is Use.CALLED and pattern.is_certainly(entry, origin):
                    return site.line
        return None

    def _nearest_miss(self, entry: str, pattern: CallPattern, calls: list[CallSite]) -> Fault:
        best = min(calls, key=lambda call: len(self._unexcused(entry, call)))
        shortcomings = " and ".join(self._unexcused(entry, best))
        if best.file == entry:
            return Fault(f"calls {pattern.text}, but {shortcomings}", best.site.line)
        return Fault(f"calls {pattern.text} at {best.place}, but {shortcomings}")

    def _doubt_unless_certain(
        self, entry: str, pattern: CallPattern, calls: list[CallSite]
    ) -> None:
        is_async = Shape.ASYNC in pattern.shapes
        doubts = [self._routes.doubt_at(call, is_async=is_async) for call in calls]
        if all(doubts) and not self._evidence.use_exemption(entry, clause="call"):
            message = f"its call of {pattern.text} is not certain: {doubts[0]}"
            self._evidence.doubt_file("rule-call-uncertain", message, _UNCERTAIN_HINT, entry)
