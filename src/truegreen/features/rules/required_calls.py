"""Looks for a way from an entry's top level to a call, along which the call is made as the rule asks."""

from collections.abc import Iterator
from typing import NamedTuple

from truegreen.config.rules import Requirement, several
from truegreen.features.rules.callees import Callee
from truegreen.features.rules.certainty import (
    doubt_entering,
    functions_named,
    is_in_every_branch,
    is_run_by_receiver,
)
from truegreen.features.rules.evidence import Evidence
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
    Label,
    Origin,
    Shape,
    Site,
    Use,
    Wait,
)

_DEEPEST_HANDLER = 5
_GOES_TO = {End.RAISES: After.FAILURE, End.SETS_STATUS: After.SUCCESS}


class _Way(NamedTuple):
    """A function, and what holds for the calls that it makes because of how it was reached."""

    file: str
    function: Label
    is_program: bool = True
    is_awaited: bool = False
    # No caller goes on before this function has finished.
    is_waited_out: bool = True
    is_inside: bool = False
    is_first: bool = False
    # The process ends with a status other than 0 if the function fails, and if it only sets such a status.
    exits: bool = True
    keeps_status: bool = True
    # Why the function may never run, or its failure be lost, though nothing shows so.
    doubt: str | None = None


def _identity(way: _Way) -> _Way:
    """One doubt is as good as another."""
    return way._replace(doubt=way.doubt and "some")


class RequiredCalls:
    def __init__(
        self, wanted: Requirement, entries: list[str], sources: Sources, evidence: Evidence
    ) -> None:
        self._wanted = wanted
        self._entries = set(entries)
        self._sources = sources
        self._evidence = evidence
        self._callees = [Callee(text, sources, evidence) for text in several(wanted.call)]
        self._wrappers = [Callee(text, sources, evidence) for text in several(wanted.inside)]
        self.packages = tuple(
            name for callee in (*self._callees, *self._wrappers) for name in callee.packages
        )
        self._sites: dict[str, dict[Label, list[tuple[Origin, Site]]]] = {}

    def faults(self, entry: str) -> Iterator[tuple[int, str]]:
        """For each call that the entry does not make as it should, a line of the entry or 0, and the fault.

        One that it only may make leaves the rule incomplete.
        """
        reached = (
            list(self._reached(entry)) if self._callees and self._sources.has_outline(entry) else []
        )
        for callee in self._callees:
            calls = [
                (way, origin, site)
                for way, origin, site in reached
                if self._makes(callee, way, origin, site)
            ]
            judged = [(list(self._lacks(way, site)), way.file, site.line) for way, _, site in calls]
            if not judged:
                yield self._absence(entry, callee)
            elif (best := min(judged, key=lambda call: len(call[0])))[0]:
                lacks, file, line = best
                place = "" if file == entry else f" at {file}:{line}"
                yield 0 if place else line, f"calls {callee.text}{place}, but {' and '.join(lacks)}"
            elif not self._wanted.conditional:
                self._doubt_calls(
                    entry,
                    callee,
                    [call for call, one in zip(calls, judged, strict=True) if not one[0]],
                )

    def _doubt_calls(
        self, entry: str, callee: Callee, calls: list[tuple[_Way, Origin, Site]]
    ) -> None:
        is_async = Shape.ASYNC in callee.shapes
        doubts = [self._doubt_at(way, origin, site, is_async) for way, origin, site in calls]
        if all(doubts):
            hint = "Make the call on every way through. If it is meant to be so, add `conditional = true` to `require`."
            message = f"its call of {callee.text} is not certain: {doubts[0]}"
            self._evidence.doubt_file("rule-call-uncertain", message, hint, entry, 0)

    def _doubt_at(self, way: _Way, origin: Origin, site: Site, is_async: bool) -> str | None:
        """The first reason, on the way up to and with this site, why what it names may not run as the rule asks."""
        if way.doubt:
            return way.doubt
        context, place = self._context(way, site), f"{way.file}:{site.line}"
        if context.branches:
            alike = (
                one for other, one in self._sites_of(way.file)[way.function] if other == origin
            )
            if not is_in_every_branch(
                {self._context(way, one).branches for one in alike if self._runs(way, one)}
            ):
                return f"{place} runs only under some condition"
        is_handed = site.use is Use.HANDED or (
            is_async and site.wait is Wait.NONE and way.file.endswith(".py")
        )
        is_wanted = self._is_wrapped(way.file, context.wrappers[:1])
        if is_handed and not is_wanted and not is_run_by_receiver(self._sources, way.file, site):
            return f"{place} hands it to something that is not known to run it"
        if self._wanted.exits_on_failure and any(
            self._swallowers(way.file, context.wrappers, site)
        ):
            return f"{place} hands it to a function that does not always pass its failure on"
        return None

    def _swallowers(
        self, file: str, receivers: tuple[Origin, ...], site: Site
    ) -> Iterator[Function]:
        """Those of these functions that may catch a failure of the work that they are handed, and go on."""
        for module, label in (
            found for origin in receivers for found in self._functions(file, origin)
        ):
            function, inside = self._sources.outlines[module].functions[label], _Way(module, label)
            # What is called before it is handed over can only fail there as a promise.
            is_running = site.use is Use.CALLED and not function.is_generator
            work = (
                one for one in function.argument_uses if one.use is Use.INSPECTED or not is_running
            )
            work = (one for one in work if one.use is not Use.HANDED or one.wait is Wait.AWAITED)
            if not all(self._exits(inside, self._context(inside, one), End.RAISES) for one in work):
                yield function

    def _is_swallowed(self, file: str, receivers: tuple[Origin, ...], site: Site) -> bool:
        return any(not function.may_fail for function in self._swallowers(file, receivers, site))

    def _absence(self, entry: str, callee: Callee) -> tuple[int, str]:
        functions = self._sites_of(entry).values() if self._sources.has_outline(entry) else ()
        for origin, site in (found for sites in functions for found in sites):
            if site.use is Use.CALLED and callee.is_surely(entry, origin):
                return (
                    site.line,
                    f"has a call of {callee.text}, but its top level never gets to run it",
                )
        return 0, f"never calls {callee.text}"

    def _makes(self, callee: Callee, way: _Way, origin: Origin, site: Site) -> bool:
        """Handing the function to one of the rule's wrappers is a call too."""
        wrappers = self._context(way, site).wrappers[:1]
        if site.use is not Use.CALLED and not self._is_wrapped(way.file, wrappers):
            return False
        return callee.is_surely(way.file, origin) and self._starts(
            way, site, Shape.ASYNC in callee.shapes
        )

    def _starts(self, way: _Way, site: Site, is_async: bool) -> bool:
        """In Python, calling a coroutine function runs none of it."""
        is_dropped = site.wait is Wait.NONE and not self._context(way, site).wrappers
        return not (is_async and is_dropped and way.file.endswith(".py"))

    def _lacks(self, way: _Way, site: Site) -> Iterator[str]:
        wanted, at = self._wanted, self._onward(way, site)
        if wanted.awaited and not (at.is_awaited and way.is_waited_out):
            yield "does not await it"
        if wanted.inside and not at.is_inside:
            yield f"not inside {' or '.join(several(wanted.inside))}"
        if wanted.first_in and not at.is_first:
            yield f"not first in {'its function' if wanted.first_in is True else wanted.first_in}"
        if wanted.exits_on_failure and not at.exits:
            yield "its failure does not end in a non-zero exit"

    def _reached(self, entry: str) -> Iterator[tuple[_Way, Origin, Site]]:
        catches_all = self._wanted.exits_on_failure and self._catches_all(entry)
        ways = [_Way(entry, "", is_first=self._wanted.first_in is True, exits=not catches_all)]
        seen = set(map(_identity, ways))
        for way in ways:
            onward = list(self._imported_entries(way))
            for origin, site in self._sites_of(way.file).get(way.function, ()):
                if self._runs(way, site):
                    yield way, origin, site
                    onward += self._entered(way, origin, site)
            for found in onward:
                if _identity(found) not in seen:
                    seen.add(_identity(found))
                    ways.append(found)

    def _catches_all(self, entry: str) -> bool:
        """Whether any file that it loads listens for uncaught failures, and may let the process end well."""
        files = Scope(self._sources, [entry], follows=True).code
        self._sources.outlines.load(files)
        for file in files:
            outline = self._sources.outlines[file]
            is_unseen = not outline.catch_alls and not outline.strings.keys().isdisjoint(CATCH_ALLS)
            if (
                is_unseen
                or not {self._end(file, listener, 0) for listener in outline.catch_alls} <= FAILING
            ):
                return True
        return False

    def _runs(self, way: _Way, site: Site) -> bool:
        context = self._context(way, site)
        return not context.is_dead and (way.is_program or not context.is_main_only)

    def _imported_entries(self, way: _Way) -> Iterator[_Way]:
        """The top level of another entry counts. That of a library does not: the entry must do it itself."""
        imports = self._sources.outlines[way.file].imports
        for link in self._sources.imports[way.file].links:
            sites = imports.get(link.specifier, [])
            if any(
                self._context(way, it).function == way.function and self._runs(way, it)
                for it in sites
            ):
                files = (
                    file
                    for file in link.files
                    if file in self._entries and self._sources.has_outline(file)
                )
                yield from (
                    way._replace(file=file, function="", is_program=False) for file in files
                )

    def _entered(self, way: _Way, origin: Origin, site: Site) -> Iterator[_Way]:
        at, first_in = self._onward(way, site), self._wanted.first_in
        for file, label in self._functions(way.file, origin):
            is_async = self._sources.outlines[file].shapes.get(label) is Shape.ASYNC
            if not self._starts(way, site, is_async):
                continue
            is_callback = label.startswith("@") and site.use is not Use.CALLED
            name = label.partition("@")[0].lstrip("%=.")
            leads = (first_in is True and not is_callback) or first_in in (
                name,
                name.rpartition(".")[2],
            )
            runs_on = (
                is_async
                and way.function
                and site.wait is Wait.NONE
                and not self._context(way, site).is_last
            )
            function, handed = (
                self._sources.outlines[file].functions[label],
                Site(site.line, 0, Use.HANDED),
            )
            if function.is_async and site.use is Use.HANDED:
                runs_on = runs_on or self._drops_promises(way, site)
            is_taken_up = site.wait is not Wait.NONE or bool(self._context(way, site).wrappers)
            doubt = self._doubt_at(way, origin, site, is_async)
            if not doubt and (why := doubt_entering(function, is_taken_up)):
                doubt = f"{way.file}:{site.line} {why}"
            is_lost = self._wanted.exits_on_failure and self._is_swallowed(
                file, function.decorators, handed
            )
            yield at._replace(
                doubt=doubt,
                exits=at.exits and not is_lost,
                file=file,
                function=label,
                is_program=way.is_program and file == way.file,
                is_waited_out=way.is_waited_out and not runs_on,
                is_first=at.is_first or leads,
            )

    def _drops_promises(self, way: _Way, site: Site) -> bool:
        """Whether an async function is handed to a method of lists, and nothing waits for what it returns."""
        method = "".join(origin[-1] for origin in self._context(way, site).wrappers[:1])
        return method == "forEach" or (method in ("map", "flatMap") and site.wait is Wait.NONE)

    def _onward(self, way: _Way, site: Site) -> _Way:
        """What holds for a call at this site."""
        context = self._context(way, site)
        return way._replace(
            is_awaited=site.wait is Wait.AWAITED or (site.wait is Wait.RETURNED and way.is_awaited),
            is_inside=way.is_inside or self._is_wrapped(way.file, context.wrappers),
            is_first=way.is_first and context.is_first,
            exits=not self._wanted.exits_on_failure or self._passes_failure_on(way, site),
            keeps_status=not self._wanted.exits_on_failure
            or self._exits(way, context, End.SETS_STATUS),
        )

    def _passes_failure_on(self, way: _Way, site: Site) -> bool:
        context = self._context(way, site)
        return self._exits(way, context, End.RAISES) and not self._is_swallowed(
            way.file, context.wrappers, site
        )

    def _is_wrapped(self, file: str, wrappers: tuple[Origin, ...]) -> bool:
        return any(
            wanted.is_surely(file, wrapper) for wanted in self._wrappers for wrapper in wrappers
        )

    def _exits(self, way: _Way, context: Context, state: End) -> bool:
        """Follow a failure outwards. One that nothing catches ends the process with a non-zero status."""
        for endings in context.handlers:
            after = endings[0].after
            if after not in (After.EITHER, _GOES_TO.get(state)):
                continue
            ends = {self._end(way.file, ending, 0) for ending in endings}
            undoing = (
                {End.SUCCEEDS}
                if state is End.SETS_STATUS
                else {End.SUCCEEDS, End.QUITS, End.RETURNS, End.JUMPS}
            )
            if ends - FAILING if after is After.FAILURE else ends & undoing:
                return False
            state = max(ends) if after is After.FAILURE else state
            if state is End.EXITS and not way.file.endswith(
                ".py"
            ):  # There an exit still runs each `finally`.
                return True
        return way.exits if state is End.RAISES else state is End.EXITS or way.keeps_status

    def _end(self, file: str, ending: Ending, depth: int) -> End:
        end = End.SETS_STATUS if ending.end is End.SETS_STATUS else End.GOES_ON
        for origin in ending.calls if depth < _DEEPEST_HANDLER else ():
            for module, label in self._functions(file, origin):
                called = self._end(
                    module, self._sources.outlines[module].functions[label].ending, depth + 1
                )
                end = end.then(End.GOES_ON if called is End.RETURNS else called)
        return end.then(ending.end)

    def _functions(self, file: str, origin: Origin) -> Iterator[tuple[str, Label]]:
        return functions_named(self._sources, file, origin)

    def _sites_of(self, file: str) -> dict[Label, list[tuple[Origin, Site]]]:
        """For each function, what it certainly calls or hands to a call."""
        if file not in self._sites:
            outline, found = self._sources.outlines[file], self._sites.setdefault(file, {})
            for reference in (it for it in outline.references if len(it.origins) == 1):
                for site in (it for it in reference.sites if it.use is not Use.STORED):
                    found.setdefault(outline.contexts[site.context].function, []).append(
                        (reference.origins[0], site)
                    )
        return self._sites[file]

    def _context(self, way: _Way, site: Site) -> Context:
        return self._sources.outlines[way.file].contexts[site.context]
