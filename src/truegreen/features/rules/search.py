"""Finds where files call, import, name or spell what a rule lists."""

import re
from collections.abc import Iterator
from fnmatch import translate

from truegreen.config.rules import Match, several
from truegreen.features.rules.call_search import CallSearch
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.import_search import ImportSearch
from truegreen.features.rules.scope import Scope
from truegreen.features.rules.string_search import string_hits
from truegreen.graph.code.sources import Sources


class Search:
    """The patterns of one `forbid`, `when` or `require`. What may hide a hit becomes a doubt."""

    def __init__(self, match: Match, sources: Sources, evidence: Evidence) -> None:
        self._match = match
        self._sources = sources
        self._evidence = evidence
        self._imports = ImportSearch(several(match.import_), sources, evidence)
        self._calls = CallSearch(several(match.call), sources, evidence)

    @property
    def patterns(self) -> list[str]:
        """Each pattern that can have hits, as a `Hit` spells it."""
        match = self._match
        imports = [text for text in several(match.import_) if not text.startswith("!")]
        return [
            *(f"call {text}" for text in several(match.call)),
            *(f"import {text}" for text in imports),
            *(f"name {text}" for text in several(match.name)),
            *(f"string {text}" for text in several(match.string)),
        ]

    @property
    def packages(self) -> tuple[str, ...]:
        """The packages that the patterns name."""
        return self._imports.packages + self._calls.packages

    @property
    def needs_imports(self) -> bool:
        """Whether an import that cannot be resolved may hide a hit."""
        return bool(self._match.call or self._match.import_)

    def hits(self, scope: Scope) -> list[Hit]:
        """All hits in the scope's modules. Imports alone are found without any outline."""
        match = self._match
        hits = list(self._imports.hits(scope))
        if not (match.call or match.name or match.string):
            return hits
        scope.load_outlines(self._evidence, with_imported=bool(match.call))
        for path in scope.code:
            hits.extend(self._calls.hits_in(path))
            for pattern in several(match.name):
                hits.extend(self._name_hits(path, pattern))
            for pattern in several(match.string):
                hits.extend(string_hits(self._sources, path, pattern))
        self._calls.doubt_passed_objects(scope)
        return hits

    def _name_hits(self, path: str, pattern: str) -> Iterator[Hit]:
        names = self._sources.outlines[path].names
        matches = re.compile(translate(pattern)).match
        for name in filter(matches, names):
            for site in names[name]:
                yield Hit(path, site.line, f"name {pattern}", f"names {name}", site)
