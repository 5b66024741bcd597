"""Decides whether code can run without a rule's guard having held."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from truegreen.features.rules.callees import Callee
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.scope import Scope
from truegreen.features.rules.search import Hit
from truegreen.graph.code.names import FILE, Name, Path
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import (
    COMPUTED,
    OWN,
    RESULT,
    UNKNOWN,
    Condition,
    Context,
    Label,
    Shape,
    Site,
    Use,
)

# A place in a file.
Place = tuple[str, Context]
_TOP = Context()


class Guards:
    """A guard after `!` protects where it is false."""

    def __init__(
        self, guards: tuple[str, ...], scope: Scope, sources: Sources, evidence: Evidence
    ) -> None:
        self._scope = scope
        self._sources = sources
        self._guards = [
            (Callee(it.removeprefix("!"), sources, evidence), not it.startswith("!"))
            for it in guards
        ]
        self.packages = tuple(package for guard, _ in self._guards for package in guard.packages)
        self._loaded: dict[str, bool] = {}
        sources.outlines.load(scope.code)

    def is_exposed(self, hit: Hit) -> bool:
        """Search back through callers and importers, never across a guard, for the top level of an entry."""
        places = (
            self._places(hit.path, [hit.site])
            if hit.site
            else self._importing(hit.path, hit.specifier or "")
        )
        return self._leads_to_entry(list(places))

    def _leads_to_entry(self, pending: list[Place]) -> bool:
        seen: set[tuple[str, Label]] = set()
        while pending:
            file, context = pending.pop()
            if (file, context.function) in seen or self._is_guarded(file, context):
                continue
            seen.add((file, context.function))
            if context.function:
                pending += self._callers(file, context.function)
            elif self._scope.files[file] is None:
                return True
            else:
                pending += self._importers[file]
        return False

    def _is_guarded(self, file: str, context: Context) -> bool:
        return any(self._proves(file, condition) for condition in context.conditions)

    def _proves(self, file: str, condition: Condition) -> bool:
        """A function that is not called, and a promise that is not awaited, are always true."""
        is_called = condition.origin[-1] == RESULT
        origin = condition.origin[:-1] if is_called else condition.origin
        for guard, holds in self._guards:
            is_promise = Shape.ASYNC in guard.shapes
            is_tested = is_called or not (is_promise or Shape.FUNCTION in guard.shapes)
            is_settled = is_tested and (condition.is_awaited or not is_promise)
            if holds == condition.holds and is_settled and guard.is_surely(file, origin):
                return True
            if (
                holds == condition.holds
                and not (is_called or is_promise)
                and self._holds_result(guard, file, origin)
            ):
                return True
        return False

    def _holds_result(self, guard: Callee, file: str, origin: Path) -> bool:
        """Whether this is a constant, in any file, that was given what the guard returned."""
        names = self._sources.names.of(file, origin, certain=True)
        results = (name for name in names if name.where == FILE and name.path[1:][-1:] == (RESULT,))
        return any(guard.is_surely(name.module, (OWN, *name.path[:-1])) for name in results)

    def _callers(self, file: str, label: Label) -> Iterator[Place]:
        """Where nothing is seen to call a function, or something unseen may, it counts as called where it is made."""
        outline = self._sources.outlines[file]
        function = outline.functions[label]
        made_in = outline.contexts[function.defined_in]
        if self._is_guarded(file, made_in) or not self._is_loaded_unguarded(file):
            return
        callers = [
            it for it in self._references(file, label) if (it[0], it[1].function) != (file, label)
        ]
        yield from callers
        if function.is_decorated or not callers or self._is_entry_export(file, label):
            yield file, made_in

    def _is_loaded_unguarded(self, file: str) -> bool:
        if file not in self._loaded:
            self._loaded[file] = True  # It may be imported by one of its own functions.
            self._loaded[file] = self._leads_to_entry([(file, _TOP)])
        return self._loaded[file]

    def _is_entry_export(self, file: str, label: Label) -> bool:
        return any(
            (name.module, name.path[:1]) == (file, (label.partition(".")[0],))
            for name in self._entry_exports
        )

    @cached_property
    def _entry_exports(self) -> list[Name]:
        """Whatever starts an entry may call what it exports, and so may whatever loads a module by a pattern."""
        files = [
            entry
            for entry in self._scope.entries
            if self._scope.follows and not entry.endswith(".py")
        ]
        links = (link for file in self._scope.files for link in self._sources.links_of(file))
        files += (
            file
            for link in links
            if GAP in link.specifier or "*" in link.specifier
            for file in link.files
        )
        whole = (Name(FILE, file, ()) for file in files if self._sources.has_outline(file))
        return [name for module in whole for name in self._sources.names.with_contents(module)]

    def _references(self, file: str, label: Label) -> Iterator[Place]:
        path = tuple(label.split("."))
        is_implicit = path[-1] == "constructor" or path[-1].startswith("__")
        for used, caller, site in (
            *self._uses.get((file, path[0]), ()),
            *self._uses.get((file, ""), ()),
        ):
            is_within = path[: len(used)] == used and (
                site.use is not Use.CALLED or (is_implicit and used)
            )
            if used[: len(path)] == path or (is_within and (used or "@" not in label)):
                yield from self._places(caller, [site])
        for _, caller, site in self._uses.get((UNKNOWN, path[-1]), ()) if path[1:] else ():
            yield from self._places(caller, [site])

    @cached_property
    def _uses(self) -> dict[tuple[str, str], list[tuple[Path, str, Site]]]:
        """Each site that refers to something, by its file and first step, or for an unknown object its last step."""
        uses: dict[tuple[str, str], list[tuple[Path, str, Site]]] = {}
        for file in self._scope.code:
            for reference in self._sources.outlines[file].references:
                origins, sites = reference.origins, reference.sites
                if any(COMPUTED in origin for origin in origins):
                    # Taking a member by a computed name is as good as passing its owner on.
                    origins = tuple(
                        it[: it.index(COMPUTED)] if COMPUTED in it else it for it in origins
                    )
                    sites = [replace(site, use=Use.STORED) for site in sites]
                names = [
                    name for origin in origins for name in self._sources.names.of(file, origin)
                ]
                if any(site.use is not Use.CALLED for site in sites):
                    names = [
                        held for name in names for held in self._sources.names.with_contents(name)
                    ]
                for name in names:
                    key = (name.module, "".join(name.path[:1]))
                    key = key if name.where == FILE else (UNKNOWN, "".join(name.path[-1:]))
                    uses.setdefault(key, []).extend((name.plain, file, site) for site in sites)
        return uses

    @cached_property
    def _importers(self) -> dict[str, list[Place]]:
        importers: dict[str, list[Place]] = {}
        for file in self._scope.files:
            for link in self._sources.links_of(file):
                for target in link.files + link.passes:
                    importers.setdefault(target, []).extend(self._importing(file, link.specifier))
        return importers

    def _importing(self, file: str, specifier: str) -> Iterator[Place]:
        """An import that the outline doesn't show counts as one at the top level."""
        imports = self._sources.outlines[file].imports if self._sources.has_outline(file) else {}
        sites = imports.get(specifier)
        return self._places(file, sites) if sites else iter([(file, _TOP)])

    def _places(self, file: str, sites: list[Site]) -> Iterator[Place]:
        contexts = self._sources.outlines[file].contexts
        return ((file, contexts[site.context]) for site in sites)
