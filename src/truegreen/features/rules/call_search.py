"""Finds the calls that a rule lists, and the places where such a call could be hidden."""

import re
from collections.abc import Iterator

from truegreen.features.rules.call_patterns import CallPattern, packages_of
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.passed_objects import PassedObjects
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.names import FILE, Name
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import (
    COMPUTED,
    GLOBAL,
    Origin,
    Reference,
    Site,
    Use,
    is_imported,
    spelling,
)

# What calls something by a computed name, or runs code that is built as text.
_HIDING = re.compile(rf"{COMPUTED}|eval|Function|vm\.(?:runIn\w+|Script|compileFunction)")
_WHOLE_MODULE = ((), ("default",))


class CallSearch:
    """Passing a function on counts as calling it. What may hide a call is a doubt."""

    def __init__(self, patterns: tuple[str, ...], sources: Sources, evidence: Evidence) -> None:
        self._sources = sources
        self._evidence = evidence
        self._patterns = [CallPattern(text, sources, evidence) for text in patterns]
        self.packages = packages_of(self._patterns)

    def hits_in(self, path: str) -> Iterator[Hit]:
        """The calls in one file."""
        if not self._patterns:
            return
        references = self._sources.outlines[path].references
        for reference in references:
            self._doubt_computed_call(path, reference)
            for origin in filter(is_imported, reference.origins):
                self._doubt_escaping_module(path, origin, reference.sites)
        for pattern in self._patterns:
            for reference in references:
                if pattern.may_be_called(path, reference.origins):
                    yield from self._hits_of(pattern, path, reference)

    def doubt_passed_objects(self, scope: Scope) -> None:
        """Report the calls of a listed method on an argument that may be its owner."""
        for pattern in self._patterns:
            if not pattern.owner:
                continue
            method = pattern.method
            message = f"calls {method} on an object that is handed in, which may be {pattern.text}"
            hint = f"If it is, match it with `*.{method}`. If not, exempt the file with `except`."
            objects = PassedObjects(pattern, scope.code, self._sources)
            for path in scope.code:
                for site in objects.doubtful_calls(path):
                    self._evidence.doubt_file("rule-computed-call", message, hint, path, site.line)

    def _hits_of(self, pattern: CallPattern, path: str, reference: Reference) -> Iterator[Hit]:
        counts_if_passed_on = pattern.may_be_passed_on(path, reference.origins)
        via = self._files_on_every_route(pattern, path, reference)
        for site in reference.sites:
            if site.use is Use.CALLED:
                message = f"calls {pattern.text}"
            elif counts_if_passed_on:
                message = f"passes on {pattern.text}"
            else:
                continue
            yield Hit(path, site.line, f"call {pattern.text}", message, site, via=via)

    def _files_on_every_route(
        self, pattern: CallPattern, path: str, reference: Reference
    ) -> tuple[str, ...]:
        routes = []
        for origin in reference.origins:
            if pattern.may_be_called(path, [origin]):
                routes.append({name.module for name in self._sources.names.of(path, origin)})
        return tuple(set.intersection(*routes))

    def _doubt_computed_call(self, path: str, reference: Reference) -> None:
        if not any(_hides_calls(path, origin) for origin in reference.origins):
            return
        for site in reference.sites:
            if site.use is Use.CALLED:
                self._doubt_hidden("what this calls is computed", path, site)

    def _doubt_escaping_module(self, path: str, origin: Origin, sites: list[Site]) -> None:
        """A module that is passed on, or indexed by a computed name, is not followed."""
        module = origin
        if origin[-1] == COMPUTED:
            module = origin[:-1]
        else:
            sites = [site for site in sites if site.use is not Use.CALLED]
        if not sites:
            return
        names = self._sources.names.of(path, module)
        if not any(name.path in _WHOLE_MODULE for name in names):
            return
        if any(map(self._is_class_or_function, names)):
            return
        for pattern in self._patterns:
            if _is_hit_anyway(pattern, path, origin, sites):
                continue
            if any(pattern.lies_in(path, name) for name in names):
                message = f"this passes on a whole module, from which {pattern.text} can be taken"
                self._doubt_hidden(message, path, sites[0])

    def _is_class_or_function(self, name: Name) -> bool:
        """As a default export, one is no more a module than it is under a name of its own."""
        if name.where != FILE or not name.path:
            return False
        outline = self._sources.outlines[name.module]
        label = ".".join(name.path)
        return label in outline.functions or label in outline.classes

    def _doubt_hidden(self, message: str, path: str, site: Site) -> None:
        hint = "Call it by its name, or exempt the file with `except`."
        self._evidence.doubt_file("rule-computed-call", message, hint, path, site.line)


def _is_hit_anyway(pattern: CallPattern, path: str, origin: Origin, sites: list[Site]) -> bool:
    if all(site.use is Use.CALLED for site in sites):
        return pattern.may_be_called(path, [origin])
    return pattern.may_be_passed_on(path, [origin])


def _hides_calls(path: str, origin: Origin) -> bool:
    if origin == (GLOBAL, "exec") and path.endswith(".py"):
        return True
    return _HIDING.fullmatch(spelling(origin)) is not None
