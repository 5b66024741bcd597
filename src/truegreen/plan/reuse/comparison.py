"""Judges the passes of one earlier tree by how that tree differs from the one under test."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import Protocol

from truegreen.model.changes import Change
from truegreen.model.paths import folded, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import Usage
from truegreen.plan.kinds import Kinds
from truegreen.plan.reach import Chains
from truegreen.plan.reuse.context import Past, ProjectContext
from truegreen.plan.reuse.modules import Edits, ModuleChange
from truegreen.plan.reuse.shadows import NewFile, imported_names
from truegreen.syntax.dialects import Dialect, dialect_of, is_module

# Each batch starts git, but the first module that reaches a test makes parsing the rest needless.
_PARSED_AT_ONCE = 8


class GateContext(Protocol):
    """What holds for all of a gate's projects."""

    @property
    def kinds(self) -> Kinds: ...

    def is_config(self, path: str) -> bool:
        """The runner or a compiler loads it as part of its config."""

    def is_recorded(self, path: str, change: Change) -> bool:
        """Some pass shows how this change can be seen."""

    def is_named(self, path: str) -> bool:
        """An edge of some project's graph leads to it."""

    def mapped_to(self, test: str) -> Callable[[str], bool] | None:
        """A test for the paths that `select.map` ties to this test, if it ties any."""


class Comparison:
    """A pass holds if it has no cause. One of the kind `unknown` is a doubt, and any other is evidence."""

    def __init__(
        self,
        gate: GateContext,
        sources: ProjectContext,
        edits: Edits,
        changes: Mapping[str, Change],
    ) -> None:
        self.changes = changes
        self._gate, self._sources, self._edits = gate, sources, edits
        self._past = Past(sources, changes)
        self._files = {path: change for path, change in changes.items() if not change.is_folder}
        self._entries = {path: change for path, change in changes.items() if change.came_or_went}
        self._gone = [path for path, change in self._files.items() if not change.after]
        self._new = {
            path: NewFile(self._past, path)
            for path, change in self._files.items()
            if not change.before
        }
        self._modules: dict[str, ModuleChange] = {}

    def causes(self, test: str, usage: Usage, lent: Collection[str]) -> Iterator[Reason]:
        """Why the pass may not hold, the cheapest to find first. Nothing is worked out before it is needed."""
        yield from self.for_everyone
        yield from self._observed(usage)
        yield from self._loaded(test, usage)
        imported = imported_names(usage, lent) if self._new else ()
        yield from (
            _reason(Why.SHADOWED, p)
            for p, new in self._new.items()
            if new.may_shadow(test, usage, imported)
        )
        yield from self._only_resolved(usage)
        yield from self._unobservable(test, usage)
        yield from (reaching[test] for reaching in self._named_data if test in reaching)
        yield from (_reason(Why.UNKNOWN, path) for path in self._unaccounted)

    def module(self, path: str) -> ModuleChange:
        if path not in self._modules:
            self._modules[path] = ModuleChange(self._past, self._edits, path, self.changes[path])
        return self._modules[path]

    @cached_property
    def for_everyone(self) -> list[Reason]:
        gate = self._gate
        shared = [_reason(Why.SHARED, path) for path in self._files if gate.kinds.shared(path)]
        links = [_reason(Why.LINK, path) for path, change in self._files.items() if change.is_link]
        return (
            shared
            or links
            or [_reason(Why.SHARED, path) for path in self._files if gate.is_config(path)]
        )

    def _loaded(self, test: str, usage: Usage) -> Iterator[Reason]:
        paths = sorted(
            self._files.keys() & usage.modules.keys(), key=lambda path: (path != test, path)
        )
        for start in range(0, len(paths), _PARSED_AT_ONCE):
            batch = paths[start : start + _PARSED_AT_ONCE]
            self._sources.fingerprints.load(
                version for path in batch if path != test for version in self._versions(path)
            )
            yield from filter(None, (self.module(path).cause(test, usage) for path in batch))

    def _observed(self, usage: Usage) -> Iterator[Reason]:
        yield from (_reason(Why.READ, path) for path in sorted(self.changes.keys() & usage.read))
        if self._entries:
            listed = set(usage.listed)
            yield from (
                _reason(Why.LISTED, path)
                for path in self._entries
                if parent(path) in listed or path in listed
            )
        probed = sorted(self.changes.keys() & usage.probed)
        yield from (_reason(Why.PROBED, path) for path in probed if self.changes[path].mode_changed)
        if (
            self._new_spellings
        ):  # On a disk that ignores case, a path that it missed may now be found.
            missed = self._new_spellings.keys() & map(
                folded, (*usage.read, *usage.probed, *usage.listed)
            )
            yield from (_reason(Why.PROBED, self._new_spellings[path]) for path in sorted(missed))

    @cached_property
    def _new_spellings(self) -> dict[str, str]:
        return {folded(path): path for path, change in self._entries.items() if not change.before}

    def _only_resolved(self, usage: Usage) -> Iterator[Reason]:
        """vite and jest look, unseen, for what is mocked or is imported in a function that never runs."""
        scripts = (path for path in usage.modules if not path.endswith(".py"))
        if self._gone and any(self._sources.scope.has_unresolved(path) for path in scripts):
            yield from (_reason(Why.PROBED, path) for path in self._gone)

    def _unobservable(self, test: str, usage: Usage) -> Iterator[Reason]:
        """Where the use of a file leaves no trace in a record, all that it leads to in the graph is taken whole."""
        project, is_mapped = self._sources.project, self._gate.mapped_to(test)
        if is_mapped:
            yield from (_reason(Why.REACHES, path) for path in self._files if is_mapped(path))
        starts = [
            path
            for path in project.setup
            if path not in usage.modules and not path.endswith("conftest.py")
        ]
        starts += self._sources.scope.mapped(test) if is_mapped else ()
        starts += usage.modules if project.checks_types else ()
        if starts and self._files:
            yield from _chains_to(self._upstream, starts)
            yield from (_reason(Why.UNKNOWN, path) for path in self._gone_modules)
        components = (
            [path for path in usage.modules if path.endswith(".vue")] if self._changed_types else ()
        )
        if readers := [path for path in components if self._reads_types(path)]:
            for chains in self._upstream_of_types:
                yield from (cause for cause in _chains_to(chains, readers) if len(cause.chain) > 1)
            yield from (_reason(Why.UNKNOWN, path) for path in self._gone_modules)

    @cached_property
    def _upstream(self) -> Chains:
        return self._sources.scope.dependents(self._files, types=self._sources.project.checks_types)

    @cached_property
    def _changed_types(self) -> list[str]:
        return [
            path
            for path in self._files
            if dialect_of(path) in (Dialect.TYPESCRIPT, Dialect.TSX, Dialect.COMPONENT)
        ]

    @cached_property
    def _upstream_of_types(self) -> list[Chains]:
        """Each component starts apart, since its own change is judged by its fingerprint, and must hide no other."""
        groups = [[path] for path in self._changed_types if path.endswith(".vue")]
        groups.append([path for path in self._changed_types if not path.endswith(".vue")])
        return [self._sources.scope.dependents(group, types=True) for group in groups]

    def _reads_types(self, path: str) -> bool:
        fingerprint = self._past.fingerprint(path)
        return fingerprint is None or fingerprint.reads_types

    @cached_property
    def _gone_modules(self) -> list[str]:
        """This tree's graph cannot tell who used them."""
        return list(filter(is_module, self._gone))

    @cached_property
    def _unrecorded(self) -> list[str]:
        kinds = self._gate.kinds
        paths = (
            path for path, change in self._files.items() if not self._gate.is_recorded(path, change)
        )
        return [path for path in paths if not (kinds.harmless(path) or kinds.is_foreign_code(path))]

    @cached_property
    def _named_data(self) -> list[dict[str, Reason]]:
        """Data that the code names and no record shows may be read natively. Code would have been seen loading."""
        data = [path for path in self._unrecorded if dialect_of(path) in (None, Dialect.STYLE)]
        named = list(filter(self._gate.is_named, data))
        return [self._sources.scope.reaching(named)] if named else []

    @cached_property
    def _unaccounted(self) -> list[str]:
        inputs = filter(self._gate.kinds.inputs(), self._unrecorded)
        return [path for path in inputs if not self._gate.is_named(path)]

    def _versions(self, path: str) -> list[tuple[str, str]]:
        change = self.changes[path]
        is_divisible = change.before and change.after and not self._sources.project.checks_types
        return [(path, blob) for blob in (change.before, change.after) if blob and is_divisible]


def _chains_to(chains: Chains, ends: list[str]) -> Iterator[Reason]:
    found = (chains.to(end) for end in ends if end in chains)
    return (Reason(Why.REACHES, chain[0], chain) for chain in found)


def _reason(kind: Why, path: str) -> Reason:
    return Reason(kind, path, (path,))
