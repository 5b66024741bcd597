"""The files that a rule is about."""

from collections.abc import Iterable, Iterator

from truegreen.config.rules import Rule, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.modules import is_package_named
from truegreen.graph.code.imports import Link
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP

_UNRESOLVED = "Correct it, declare the package in a manifest, or list it in the rule's `external`."
_COMPUTED = "Say what it can load in `select.loads`, or exempt the file with `except`."
UNREADABLE = "Correct the file, or exempt it with `except`."


class Scope:
    """The entries, and with `follows` all that they import. `files` holds the importer that first led to each."""

    def __init__(self, sources: Sources, entries: Iterable[str], *, follows: bool) -> None:
        self._sources = sources
        self.follows = follows
        self.entries = list(entries)
        self.files: dict[str, str | None] = dict.fromkeys(self.entries)
        level = self.entries
        while level:
            level = level if follows else [path for path in level if path in sources.tree.links]
            sources.imports.load(level)
            level = list(self._reached_from(level))
        self.code = [path for path in self.files if sources.has_outline(path)]

    def chain(self, path: str) -> tuple[str, ...]:
        """The shortest way from an entry to `path`."""
        chain = [path]
        while importer := self.files.get(chain[-1]):
            chain.append(importer)
        return tuple(reversed(chain))

    def doubt_imports(self, evidence: Evidence, known: tuple[str, ...]) -> None:
        """Report each import that may hide code. Packages in `known` need not be declared."""
        sources = self._sources
        paths = list(self.files) if self.follows else self.code
        sources.imports.load(paths)
        for path in paths:
            linked = sources.imports[path]
            if linked.unread:
                evidence.doubt_file(
                    "rule-unreadable", linked.unread.why, UNREADABLE, path, linked.unread.line
                )
            if linked.unknown and sources.declared_loads(path) is None:
                evidence.doubt_file(
                    "rule-computed-import", linked.unknown.why, _COMPUTED, path, linked.unknown.line
                )
            for link in linked.links:
                if link.is_missing and not is_package_named(
                    known, path, (link.specifier, *link.packages)
                ):
                    self._doubt_link(evidence, path, link)

    def _doubt_link(self, evidence: Evidence, path: str, link: Link) -> None:
        if GAP not in link.specifier:
            message = f"imports {link.specifier}, which cannot be resolved"
            evidence.doubt_file("rule-unresolved", message, _UNRESOLVED, path, link.line)
        elif self._sources.declared_loads(path) is None:
            message = f"imports {link.specifier}, whose name is computed"
            evidence.doubt_file("rule-computed-import", message, _COMPUTED, path, link.line)

    def _reached_from(self, level: list[str]) -> Iterator[str]:
        for path in level:
            for link in self._sources.links_of(path):
                for target in link.files + link.passes:
                    if target not in self.files:
                        self.files[target] = path
                        yield target


def named_files(
    sources: Sources, evidence: Evidence, key: str, globs: str | tuple[str, ...]
) -> list[str]:
    """The files that the globs under `key` match. Each glob must match some."""
    patterns = several(globs)
    exclusions = tuple(pattern for pattern in patterns if pattern.startswith("!"))
    for pattern in patterns:
        if pattern not in exclusions and not sources.matching((pattern, *exclusions)):
            hint = "If it was renamed, correct the rule. A glob starts at the repository's root."
            evidence.doubt("rule-file-gone", f"`{key}`: {pattern!r} matches no file", hint)
    return sources.matching(patterns)


def entries_of(sources: Sources, evidence: Evidence, rule: Rule) -> list[str]:
    return named_files(sources, evidence, "from" if rule.from_ else "in", rule.from_ or rule.in_)
