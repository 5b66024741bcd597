"""The call graph of a scope, backwards: where each function is used, and each file imported."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.features.rules.scope import Scope
from truegreen.graph.code.names import FILE, Name, Steps
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP
from truegreen.syntax.outline.facts import (
    COMPUTED,
    UNKNOWN,
    Context,
    Label,
    Reference,
    Site,
    Use,
    before_step,
)


class Location(NamedTuple):
    """Where some code stands: its file, and its context there."""

    file: str
    context: Context


class _Usage(NamedTuple):
    """One use of what lies at `path` in some module."""

    path: Steps
    location: Location
    is_call: bool


class Callers:
    """Errs towards more callers: passing a function or its owner on counts as calling it."""

    def __init__(self, scope: Scope, sources: Sources) -> None:
        self._scope = scope
        self._sources = sources

    def location(self, file: str, site: Site) -> Location:
        """Where a site of this file stands."""
        return Location(file, self._sources.outlines[file].contexts[site.context])

    def imports_in(self, file: str, specifier: str) -> list[Location]:
        """Where a file imports a module. What its outline does not show is at the top level."""
        sites: list[Site] = []
        if self._sources.has_outline(file):
            sites = self._sources.outlines[file].imports.get(specifier, [])
        if not sites:
            return [Location(file, Context())]
        return [self.location(file, site) for site in sites]

    def importers_of(self, file: str) -> list[Location]:
        """Where the scope imports a file that is not one of its entries."""
        return self._importers[file]

    def users_of(self, file: str, label: Label) -> Iterator[Location]:
        """Where a function may be called."""
        path = tuple(label.split("."))
        of_its_owner = self._usages.get((file, path[0]), [])
        of_its_module = self._usages.get((file, ""), [])
        for usage in of_its_owner + of_its_module:
            if _may_reach(usage, label, path):
                yield usage.location
        if len(path) > 1:  # A method of this name on an unknown object may be this one.
            for usage in self._usages.get((UNKNOWN, path[-1]), ()):
                yield usage.location

    def is_exported_to_outside(self, file: str, label: Label) -> bool:
        """Whether code that is not in the scope may call a function."""
        top = label.partition(".")[0]
        return any(name.module == file and name.path[:1] == (top,) for name in self._outside_names)

    @cached_property
    def _outside_names(self) -> list[Name]:
        """What starts an entry may call its exports. So may what loads a module by a pattern."""
        files: list[str] = []
        if self._scope.follows_imports:
            files = [entry for entry in self._scope.entries if not entry.endswith(".py")]
        for importer in self._scope.files:
            for edge in self._sources.edges_from(importer):
                if GAP in edge.specifier or "*" in edge.specifier:
                    files.extend(edge.files)
        names = []
        for file in filter(self._sources.has_outline, files):
            names.extend(self._sources.names.with_contents(Name(FILE, file, ())))
        return names

    @cached_property
    def _importers(self) -> dict[str, list[Location]]:
        importers: dict[str, list[Location]] = {}
        for file in self._scope.files:
            for edge in self._sources.edges_from(file):
                for target in edge.files + edge.inits:
                    importers.setdefault(target, []).extend(self.imports_in(file, edge.specifier))
        return importers

    @cached_property
    def _usages(self) -> dict[tuple[str, str], list[_Usage]]:
        usages: dict[tuple[str, str], list[_Usage]] = {}
        for file in self._scope.code:
            for reference in self._sources.outlines[file].references:
                for name, usage in self._usages_by(file, reference):
                    usages.setdefault(_index_key(name), []).append(usage)
        return usages

    def _usages_by(self, file: str, reference: Reference) -> Iterator[tuple[Name, _Usage]]:
        # Taking a member by a computed name is as good as passing its owner on.
        is_computed = any(COMPUTED in origin for origin in reference.origins)
        is_passed_on = is_computed or any(site.use is not Use.CALLED for site in reference.sites)
        locations = [self.location(file, site) for site in reference.sites]
        for name in self._names_used(file, reference, with_contents=is_passed_on):
            for site, location in zip(reference.sites, locations, strict=True):
                is_call = site.use is Use.CALLED and not is_computed
                yield name, _Usage(name.plain_path, location, is_call)

    def _names_used(self, file: str, reference: Reference, *, with_contents: bool) -> list[Name]:
        names: list[Name] = []
        for origin in reference.origins:
            names.extend(self._sources.names.of(file, before_step(origin, COMPUTED)))
        if not with_contents:
            return names
        contents = []
        for name in names:
            contents.extend(self._sources.names.with_contents(name))
        return contents


def _index_key(name: Name) -> tuple[str, str]:
    """A name of the tree goes by its file and its first step, and any other by its last step."""
    if name.where == FILE:
        return name.module, "".join(name.path[:1])
    return UNKNOWN, "".join(name.path[-1:])


def _may_reach(usage: _Usage, label: Label, path: Steps) -> bool:
    """Whether a usage names the function, or gives access to the object or module that holds it."""
    if usage.path[: len(path)] == path:
        return True
    is_of_an_owner = path[: len(usage.path)] == usage.path
    if not is_of_an_owner:
        return False
    if not usage.path:  # Whoever has the module cannot get at a local or unnamed function.
        return not usage.is_call and "@" not in label
    runs_with_its_class = path[-1] == "constructor" or path[-1].startswith("__")
    return not usage.is_call or runs_with_its_class
