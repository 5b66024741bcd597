"""Finds where files call, import, name or spell what a rule lists."""

import re
from collections.abc import Iterator
from fnmatch import translate
from typing import TYPE_CHECKING, NamedTuple

from truegreen.config.rules import Match, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.import_search import ImportSearch
from truegreen.features.rules.joined_strings import joined_matches
from truegreen.features.rules.scope import UNREADABLE, Scope
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import (
    COMPUTED,
    GLOBAL,
    OWN,
    UNKNOWN,
    Origin,
    Reference,
    Site,
    Use,
    spelling,
)

if TYPE_CHECKING:
    from truegreen.features.rules.callees import Callee

_LONGEST_QUOTE = 80
# What calls something by a computed name, or runs code that is built as text.
_HIDING = re.compile(rf"{COMPUTED}|eval|Function|vm\.(?:runIn\w+|Script|compileFunction)")


class Hit(NamedTuple):
    """`pattern` is as the rule spells it, after its key: `call setInterval`."""

    path: str
    line: int
    pattern: str
    message: str
    # Where it stands in the file's outline. For an import, that is looked up by `specifier` if it is needed.
    site: Site | None = None
    specifier: str | None = None
    # The files whose exports it goes through.
    via: tuple[str, ...] = ()


class Search:
    def __init__(self, match: Match, sources: Sources, evidence: Evidence) -> None:
        self._match = match
        self._sources = sources
        self._evidence = evidence
        self._imports = ImportSearch(several(match.import_), sources, evidence)
        self._callees: list[Callee] = []
        if match.call:
            from truegreen.features.rules import callees

            self._callees = [
                callees.Callee(text, sources, evidence) for text in several(match.call)
            ]

    @property
    def patterns(self) -> list[str]:
        match = self._match
        listed = {
            "call": match.call,
            "import": match.import_,
            "name": match.name,
            "string": match.string,
        }
        patterns = ((key, text) for key, texts in listed.items() for text in several(texts))
        return [
            f"{key} {text}" for key, text in patterns if key != "import" or not text.startswith("!")
        ]

    @property
    def packages(self) -> tuple[str, ...]:
        """The packages that it names."""
        return (
            *self._imports.packages,
            *(package for callee in self._callees for package in callee.packages),
        )

    @property
    def needs_imports(self) -> bool:
        return bool(self._match.call or self._match.import_)

    def hits(self, scope: Scope) -> Iterator[Hit]:
        for path, line, pattern, message, specifier, via in self._imports.found_in(scope):
            yield Hit(path, line, f"import {pattern}", message, specifier=specifier, via=via)
        if self._match.call or self._match.name or self._match.string:
            load_outlines(
                self._sources, self._evidence, scope, with_imported=bool(self._match.call)
            )
            for path in scope.code:
                yield from (*self._calls(path), *self._names(path), *self._strings(path))
            self._doubt_arrivals(scope)

    def _calls(self, path: str) -> Iterator[Hit]:
        self._doubt_hidden_calls(path)
        for callee in self._callees:
            for reference in self._sources.outlines[path].references:
                if not callee.may_be(path, reference.origins, is_called=True):
                    continue
                counts_if_passed = callee.may_be(path, reference.origins, is_called=False)
                matching = (
                    it for it in reference.origins if callee.may_be(path, [it], is_called=True)
                )
                ways = [
                    {name.module for name in self._sources.names.of(path, it)} for it in matching
                ]
                via = tuple(set.intersection(*ways))
                for site in reference.sites:
                    if site.use is Use.CALLED or counts_if_passed:
                        message = (
                            f"{'calls' if site.use is Use.CALLED else 'passes on'} {callee.text}"
                        )
                        yield Hit(path, site.line, f"call {callee.text}", message, site, via=via)

    def _doubt_hidden_calls(self, path: str) -> None:
        for reference in self._sources.outlines[path].references if self._callees else ():
            for site, message in self._hidden_by(path, reference):
                hint = "Call it by its name, or exempt the file with `except`."
                self._evidence.doubt_file("rule-computed-call", message, hint, path, site.line)

    def _doubt_arrivals(self, scope: Scope) -> None:
        for callee in (callee for callee in self._callees if callee.owner):
            from truegreen.features.rules.arrivals import Arrivals

            arrivals = Arrivals(callee, scope.code, self._sources)
            message = (
                f"calls {callee.method} on an object that is handed in, which may be {callee.text}"
            )
            hint = f"If it is, match it with `*.{callee.method}`. If not, exempt the file with `except`."
            for path in scope.code:
                for site in arrivals.doubtful_calls(path):
                    self._evidence.doubt_file("rule-computed-call", message, hint, path, site.line)

    def _hidden_by(self, path: str, reference: Reference) -> Iterator[tuple[Site, str]]:
        """A call of something computed, and a module that goes where it is not followed."""
        if any(_hides_calls(path, origin) for origin in reference.origins):
            yield from (
                (site, "what this calls is computed")
                for site in reference.sites
                if site.use is Use.CALLED
            )
        for origin in (
            origin for origin in reference.origins if origin[0] not in (GLOBAL, OWN, UNKNOWN)
        ):
            is_computed = origin[-1] == COMPUTED
            sites = [site for site in reference.sites if is_computed or site.use is not Use.CALLED]
            names = (
                self._sources.names.of(path, origin[:-1] if is_computed else origin)
                if sites
                else ()
            )
            if not any(name.path in ((), ("default",)) for name in names):
                continue
            is_called = all(site.use is Use.CALLED for site in sites)
            for callee in (
                it for it in self._callees if not it.may_be(path, [origin], is_called=is_called)
            ):
                if any(callee.lies_in(path, name) for name in names):
                    yield (
                        sites[0],
                        f"this passes on a whole module, from which {callee.text} can be taken",
                    )

    def _names(self, path: str) -> Iterator[Hit]:
        names = self._sources.outlines[path].names
        for pattern in several(self._match.name):
            for name in filter(re.compile(translate(pattern)).match, names):
                yield from (
                    Hit(path, site.line, f"name {pattern}", f"names {name}", site)
                    for site in names[name]
                )

    def _strings(self, path: str) -> Iterator[Hit]:
        strings = self._sources.outlines[path].strings
        for pattern in several(self._match.string):
            for found in filter(None, map(re.compile(pattern).search, strings)):
                message = f'has a string with "{found[0][:_LONGEST_QUOTE]}"'
                yield from (
                    Hit(path, it.line, f"string {pattern}", message, it)
                    for it in strings[found.string]
                )
            for text, site, via in joined_matches(self._sources, path, pattern):
                message = f'puts together a string with "{text[:_LONGEST_QUOTE]}"'
                yield Hit(path, site.line, f"string {pattern}", message, site, via=via)


def _hides_calls(path: str, origin: Origin) -> bool:
    is_exec = origin == (GLOBAL, "exec") and path.endswith(".py")
    return is_exec or _HIDING.fullmatch(spelling(origin)) is not None


def load_outlines(
    sources: Sources, evidence: Evidence, scope: Scope, *, with_imported: bool
) -> None:
    """Load the scope's outlines together, and report the files that could not be read whole."""
    wanted = list(scope.code)
    if with_imported and not scope.follows:
        sources.imports.load(scope.code)
        wanted += (
            file
            for path in scope.code
            for link in sources.imports[path].links
            for file in link.files
        )
    sources.outlines.load(filter(sources.has_outline, dict.fromkeys(wanted)))
    for path in scope.code:
        if problem := sources.outlines[path].problem:
            evidence.doubt_file(
                "rule-unreadable", problem, UNREADABLE, path, sources.outlines[path].problem_line
            )
