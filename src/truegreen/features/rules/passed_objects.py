"""Finds calls of a method on an argument that may be the object which a rule names."""

import re
from collections.abc import Iterator
from functools import cached_property

from truegreen.features.rules.call_patterns import CallPattern
from truegreen.features.rules.certainty import FunctionId, functions_entered, receiver_at
from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import RESULT, UNKNOWN, Origin, Reference, Site, Use


class PassedObjects:
    """For one pattern, such as `lib/db.ts#Db.drop`. Its owner is `Db`, and any instance of that."""

    def __init__(self, pattern: CallPattern, scope: list[str], sources: Sources) -> None:
        self._pattern = pattern
        self._scope = scope
        self._sources = sources

    def doubtful_calls(self, path: str) -> list[Site]:
        """The file's calls of the method on unknown objects, if the owner can get there."""
        calls = []
        for reference in self._sources.outlines[path].references:
            sites = [site for site in reference.sites if site.use is Use.CALLED]
            if sites and self._is_method_of_unknown(path, reference):
                calls.extend(sites)
        if calls and (self._annotates_with_owner(path) or path in self._receiving_files):
            return calls
        return []

    def _is_method_of_unknown(self, path: str, reference: Reference) -> bool:
        origins = [origin for origin in reference.origins if origin[-1] == self._pattern.method]
        if self._pattern.may_be_called(path, origins):
            return False  # That is a finding already.
        return any(self._is_unknown(path, origin) for origin in origins)

    def _is_unknown(self, path: str, origin: Origin) -> bool:
        """Whether it comes from a parameter, or from a field that nothing is seen to set."""
        places = {name.where for name in self._sources.names.of(path, origin)}
        if places == {FILE}:
            return not any(functions_entered(self._sources, path, [origin]))
        return UNKNOWN in places

    def _annotates_with_owner(self, path: str) -> bool:
        """Whether the file gives something the owner's type. A framework may then pass it in."""
        owner = re.escape(self._pattern.owner)
        annotation = rf"\w\??: *(?:['\"]|\w+[.<\[])*{owner}\b(?![.(])"
        return re.search(annotation, self._sources.text(path)) is not None

    @cached_property
    def _receiving_files(self) -> set[str]:
        """The files with a function that is given the owner, directly or by other functions."""
        files = [*self._scope, *self._sources.dependents_of(self._scope)]
        self._sources.outlines.load(files)
        pending: list[FunctionId] = []
        for file in files:
            pending.extend(self._given_owner_by(file))
        seen = set()
        while pending:
            function = pending.pop()
            if function not in seen:
                seen.add(function)
                pending.extend(self._given_arguments_by(function))
        return {function.file for function in seen}

    def _given_owner_by(self, file: str) -> Iterator[FunctionId]:
        for reference in self._sources.outlines[file].references:
            passed = [site for site in reference.sites if site.use is not Use.CALLED]
            if passed and any(self._is_owner(file, origin) for origin in reference.origins):
                for site in passed:
                    yield from self._receivers(file, site)

    def _given_arguments_by(self, function: FunctionId) -> Iterator[FunctionId]:
        for site in function.look_up(self._sources).argument_uses:
            if site.use is Use.HANDED:
                yield from self._receivers(function.file, site)

    def _is_owner(self, file: str, origin: Origin) -> bool:
        method = self._pattern.method
        if origin[0] == UNKNOWN or origin[-2:] == (method, RESULT):
            return False
        return self._pattern.may_be_called(file, [(*origin, method)])

    def _receivers(self, file: str, argument: Site) -> Iterator[FunctionId]:
        return functions_entered(self._sources, file, receiver_at(self._sources, file, argument))
