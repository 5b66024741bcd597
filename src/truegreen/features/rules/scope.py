"""The files that a rule is about."""

from collections.abc import Iterable

from truegreen.config.rules import Rule, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.module_patterns import any_package_matches
from truegreen.graph.code.edges import ImportEdge
from truegreen.graph.code.sources import Sources
from truegreen.syntax.facts import GAP

UNREADABLE_HINT = "Correct the file, or exempt it with `except`."
_COMPUTED_HINT = "Say what it can load in `select.loads`, or exempt the file with `except`."
_UNRESOLVED_HINT = (
    "Correct it, declare the package in a manifest, or list it in the rule's `external`."
)


class Scope:
    """Some entry files, and with `follows_imports` all that they import.

    Symlinks are always followed.
    """

    def __init__(self, sources: Sources, entries: Iterable[str], *, follows_imports: bool) -> None:
        self._sources = sources
        self.follows_imports = follows_imports
        self.entries = list(entries)
        # Each file, with the importer that first led to it. An entry has none.
        self.files: dict[str, str | None] = dict.fromkeys(self.entries)
        level = self.entries
        while level:
            level = self._add_imported_by(level)
        # Those of the files that are modules.
        self.code = [path for path in self.files if sources.has_outline(path)]

    def chain(self, path: str) -> tuple[str, ...]:
        """The shortest chain of imports from an entry to `path`."""
        chain = [path]
        while importer := self.files.get(chain[-1]):
            chain.append(importer)
        return tuple(reversed(chain))

    def doubt_imports(self, evidence: Evidence, externals: tuple[str, ...]) -> None:
        """Report each import that may hide code. The `externals` need not be declared packages."""
        paths = self.code
        if self.follows_imports:
            paths = list(self.files)
        self._sources.imports.load(paths)
        for path in paths:
            imports = self._sources.imports[path]
            if unread := imports.unread:
                evidence.doubt_file(
                    "rule-unreadable", unread.why, UNREADABLE_HINT, path, unread.line
                )
            if unknown := imports.unknown:
                self._doubt_computed(evidence, unknown.why, path, unknown.line)
            for edge in imports.edges:
                if edge.is_missing:
                    self._doubt_missing(evidence, path, edge, externals)

    def load_outlines(self, evidence: Evidence, *, with_imported: bool) -> None:
        """Load the outlines together, and report the files that could not be read whole."""
        sources = self._sources
        paths = list(self.code)
        if with_imported and not self.follows_imports:
            sources.imports.load(self.code)
            for path in self.code:
                for edge in sources.imports[path].edges:
                    paths.extend(edge.files)
        sources.outlines.load(dict.fromkeys(paths))
        for path in self.code:
            outline = sources.outlines[path]
            if outline.problem:
                evidence.doubt_file(
                    "rule-unreadable", outline.problem, UNREADABLE_HINT, path, outline.problem_line
                )

    def _add_imported_by(self, level: list[str]) -> list[str]:
        """Take one step of a breadth-first search, and return the files that are new."""
        if not self.follows_imports:
            level = [path for path in level if path in self._sources.tree.links]
        self._sources.imports.load(level)
        added = []
        for path in level:
            for edge in self._sources.edges_from(path):
                for target in edge.files + edge.inits:
                    if target not in self.files:
                        self.files[target] = path
                        added.append(target)
        return added

    def _doubt_missing(
        self, evidence: Evidence, path: str, edge: ImportEdge, externals: tuple[str, ...]
    ) -> None:
        if any_package_matches(externals, path, (edge.specifier, *edge.packages)):
            return
        if GAP in edge.specifier:
            message = f"imports {edge.specifier}, whose name is computed"
            self._doubt_computed(evidence, message, path, edge.line)
        else:
            message = f"imports {edge.specifier}, which cannot be resolved"
            evidence.doubt_file("rule-unresolved", message, _UNRESOLVED_HINT, path, edge.line)

    def _doubt_computed(self, evidence: Evidence, message: str, path: str, line: int) -> None:
        if self._sources.declared_loads(path) is None:
            evidence.doubt_file("rule-computed-import", message, _COMPUTED_HINT, path, line)


def named_files(
    sources: Sources, evidence: Evidence, key: str, globs: str | tuple[str, ...]
) -> list[str]:
    """The files that the globs under a rule's `key` match. A glob that matches none is a doubt."""
    patterns = several(globs)
    exclusions = [pattern for pattern in patterns if pattern.startswith("!")]
    for pattern in patterns:
        if pattern not in exclusions and not sources.matching((pattern, *exclusions)):
            hint = "If it was renamed, correct the rule. A glob starts at the repository's root."
            evidence.doubt("rule-file-gone", f"`{key}`: {pattern!r} matches no file", hint)
    return sources.matching(patterns)


def entries_of(sources: Sources, evidence: Evidence, rule: Rule) -> list[str]:
    """The files that a rule's `from` or `in` names."""
    if rule.from_:
        return named_files(sources, evidence, "from", rule.from_)
    return named_files(sources, evidence, "in", rule.in_)
