"""Finds calls of a method on an object that arrives as an argument, and may be the one that a rule names."""

import re
from collections.abc import Iterator
from functools import cached_property

from truegreen.features.rules.callees import Callee
from truegreen.features.rules.certainty import functions_named
from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import RESULT, UNKNOWN, Label, Origin, Site, Use


class Arrivals:
    """For one pattern, such as `lib/db.ts#Db.drop`. Its owner is `Db`, and any instance of that."""

    def __init__(self, callee: Callee, scope: list[str], sources: Sources) -> None:
        self._callee = callee
        self._scope = scope
        self._sources = sources

    def doubtful_calls(self, path: str) -> list[Site]:
        """The file's calls of a method of that name on what is not known, if the owner can get there."""
        calls = list(self._calls_on_unknown(path)) if self._callee.owner else []
        if calls and (self._spells_owner(path) or path in self._receivers):
            return calls
        return []

    def _calls_on_unknown(self, path: str) -> Iterator[Site]:
        for reference in self._sources.outlines[path].references:
            calls = [site for site in reference.sites if site.use is Use.CALLED]
            named = [origin for origin in reference.origins if origin[-1] == self._callee.method]
            if not (calls and named) or self._callee.may_be(path, named, is_called=True):
                continue
            if any(self._is_unknown(path, origin) for origin in named):
                yield from calls

    def _is_unknown(self, path: str, origin: Origin) -> bool:
        """Whether it comes from a parameter, or from a field that nothing is seen to set."""
        places = {name.where for name in self._sources.names.of(path, origin)}
        if places == {FILE}:
            return not any(functions_named(self._sources, path, origin))
        return UNKNOWN in places

    def _spells_owner(self, path: str) -> bool:
        """Whether it gives something the owner's type. A framework may then hand that in."""
        owner = re.escape(self._callee.owner)
        annotation = rf"\w\??: *(?:['\"]|\w+[.<\[])*{owner}\b(?![.(])"
        return re.search(annotation, self._sources.text(path)) is not None

    @cached_property
    def _receivers(self) -> set[str]:
        """The files with a function that is handed the owner, directly or by way of other functions."""
        files = list(dict.fromkeys([*self._scope, *self._sources.users_of(self._scope)]))
        self._sources.outlines.load(files)
        pending = [function for file in files for function in self._given_owner_by(file)]
        seen: set[tuple[str, Label]] = set()
        while pending:
            if (function := pending.pop()) not in seen:
                seen.add(function)
                pending += self._given_arguments_by(*function)
        return {file for file, _ in seen}

    def _given_owner_by(self, file: str) -> Iterator[tuple[str, Label]]:
        for reference in self._sources.outlines[file].references:
            passed = [site for site in reference.sites if site.use is not Use.CALLED]
            if passed and any(self._is_owner(file, origin) for origin in reference.origins):
                for site in passed:
                    yield from self._called_with(file, site)

    def _given_arguments_by(self, file: str, label: Label) -> Iterator[tuple[str, Label]]:
        for site in self._sources.outlines[file].functions[label].argument_uses:
            if site.use is Use.HANDED:
                yield from self._called_with(file, site)

    def _is_owner(self, file: str, origin: Origin) -> bool:
        if origin[0] == UNKNOWN or origin[-2:] == (self._callee.method, RESULT):
            return False
        return self._callee.may_be(file, [(*origin, self._callee.method)], is_called=True)

    def _called_with(self, file: str, argument: Site) -> Iterator[tuple[str, Label]]:
        for receiver in self._sources.outlines[file].contexts[argument.context].wrappers[:1]:
            yield from functions_named(self._sources, file, receiver)
