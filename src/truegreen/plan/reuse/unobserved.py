"""The ways in which a test can depend on a file that its record does not show.

Where no probe sees a use, the import graph decides instead, and each file is taken whole. A change
that neither a record nor the graph accounts for ends the pass, unless the kernel's trace rules it
out.
"""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from truegreen.model.chains import Chains
from truegreen.model.changes import Change
from truegreen.model.checked_types import is_typescript
from truegreen.model.paths import parent
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import Usage
from truegreen.plan.reuse.checked_types import has_unknown_types
from truegreen.plan.reuse.context import EarlierTree, GateContext, cause_at, may_load_unnamed_code
from truegreen.plan.reuse.settings import searched_folders
from truegreen.syntax.dialects import Dialect, dialect_of, is_code, is_module

_MAY_DECLARE_TYPES = (Dialect.TYPESCRIPT, Dialect.TSX, Dialect.COMPONENT)


class UnobservedUses:
    """Finds those causes among `files`, the files that changed since one earlier tree."""

    def __init__(
        self, gate: GateContext, earlier: EarlierTree, files: Mapping[str, Change]
    ) -> None:
        self._gate = gate
        self._earlier = earlier
        self._context = earlier.current
        self._files = files
        self._deleted = [path for path, change in files.items() if not change.after]
        self._came_or_went = [path for path, change in files.items() if change.came_or_went]
        self._is_unrecorded = cache(self._may_matter_unrecorded)
        self._reached_by_named_data = cache(self._tests_that_name)

    def causes(self, test: str, usage: Usage) -> Iterator[Reason]:
        """Why a pass may not hold although nothing in its record has changed."""
        yield from self._deleted_import_targets(usage)
        yield from self._dependencies_without_a_trace(test, usage)
        yield from self._types_that_vue_reads(usage)
        unrecorded = self._unrecorded_for(usage)
        named = self._reached_by_named_data(unrecorded)
        if test in named:
            yield named[test]
        for path in unrecorded:
            if self._gate.kinds.is_input(path) and not self._gate.is_named(path):
                yield cause_at(Why.UNKNOWN, path)

    def _deleted_import_targets(self, usage: Usage) -> Iterator[Reason]:
        """vite and jest look, unseen, for what is mocked or imported in a function that never runs.

        An import that is now unresolved may have found any of the deleted files.
        """
        if not self._deleted:
            return
        scripts = (path for path in usage.modules if not path.endswith(".py"))
        if any(self._context.scope.has_unresolved(path) for path in scripts):
            for path in self._deleted:
                yield cause_at(Why.PROBED, path)

    def _dependencies_without_a_trace(self, test: str, usage: Usage) -> Iterator[Reason]:
        """Set-up that ran in another process, what `select.map` declares, and checked types."""
        project = self._context.project
        roots = [path for path in project.setup if _ran_unrecorded(path, usage)]
        # The runner did not come upon these when the pass was earned.
        roots.extend(path for path in project.imported if path not in usage.modules)
        if is_mapped := self._gate.mapped_to(test):
            for path in self._files:
                if is_mapped(path):
                    yield cause_at(Why.REACHES, path)
            roots.extend(self._context.scope.mapped(test))
        if has_unknown_types(project, usage):
            roots.extend(usage.modules)
        elif usage.types and usage.types.reached:
            # Some were compiled apart from the test, as a global set-up is.
            roots.extend(sorted(set(filter(is_typescript, usage.modules)) - {*usage.types.reached}))

        if roots and self._may_be_used_as_code(usage):
            yield from _chains_to(roots, self._dependents)
            yield from self._deleted_modules()

    def _may_be_used_as_code(self, usage: Usage) -> bool:
        """A document that any code had read would be in the record or in the trace."""
        if usage.trace is None or self._came_or_went:
            return bool(self._files)
        return any(dialect_of(path) or not self._gate.kinds.harmless(path) for path in self._files)

    @cached_property
    def _dependents(self) -> Chains:
        checks_types = self._context.project.checks_types
        return self._context.scope.dependents(self._files, types=checks_types)

    def _types_that_vue_reads(self, usage: Usage) -> Iterator[Reason]:
        """Vue compiles the type in `defineProps<T>()` into code, wherever it is declared."""
        if not self._may_declare_types:
            return
        readers = [path for path in usage.modules if self._reads_types(path)]
        if not readers:
            return
        for dependents in self._dependents_of_types:
            for cause in _chains_to(readers, dependents):
                # A change to the component itself is judged by its fingerprint.
                if len(cause.chain) > 1:
                    yield cause
        yield from self._deleted_modules()

    def _reads_types(self, path: str) -> bool:
        if not path.endswith(".vue"):
            return False
        fingerprint = self._earlier.fingerprint(path)
        return fingerprint is None or fingerprint.reads_types

    @cached_property
    def _may_declare_types(self) -> list[str]:
        return [path for path in self._files if dialect_of(path) in _MAY_DECLARE_TYPES]

    @cached_property
    def _dependents_of_types(self) -> list[Chains]:
        """Each component is followed apart, so that its own change hides no chain to it."""
        groups = [[path] for path in self._may_declare_types if path.endswith(".vue")]
        groups.append([path for path in self._may_declare_types if not path.endswith(".vue")])
        return [self._context.scope.dependents(group, types=True) for group in groups]

    def _deleted_modules(self) -> Iterator[Reason]:
        """The graph is that of the tree under test, so it cannot tell who used these."""
        for path in self._deleted:
            if is_module(path):
                yield cause_at(Why.UNKNOWN, path)

    def _unrecorded_for(self, usage: Usage) -> tuple[str, ...]:
        """The changed files that may matter to a test, and that no test was seen to use.

        A trace shows every file that was read. It does not show a search that found nothing.
        """
        if usage.trace is None:
            return self._all_unrecorded
        if not self._came_or_went:
            return ()
        searched = searched_folders(usage, usage.trace)
        may_be_found = [path for path in self._came_or_went if parent(path) in searched]
        unrecorded = tuple(filter(self._is_unrecorded, may_be_found))
        if any(map(is_code, unrecorded)) and self._imports_only_by_name(usage):
            # Code is found by an import, and `shadows` has dealt with those.
            return tuple(path for path in unrecorded if not is_code(path))
        return unrecorded

    def _imports_only_by_name(self, usage: Usage) -> bool:
        project = self._context.project
        if may_load_unnamed_code(project, usage) or has_unknown_types(project, usage):
            return False
        return all(map(self._context.scope.is_closed, usage.modules))

    @cached_property
    def _all_unrecorded(self) -> tuple[str, ...]:
        return tuple(filter(self._is_unrecorded, self._files))

    def _may_matter_unrecorded(self, path: str) -> bool:
        kinds = self._gate.kinds
        change = self._files[path]
        if self._gate.is_recorded(path, change):
            return False
        if kinds.harmless(path) or kinds.is_foreign_code(path):
            return False
        # Python compiles its modules itself, so no tool has read one unseen.
        if path.endswith(".py") and not change.came_or_went and not self._context.project.opaque:
            return False
        return not self._gate.keeps_meaning(path, change)

    def _tests_that_name(self, unrecorded: tuple[str, ...]) -> dict[str, Reason]:
        """Data that code names may be read natively, unseen. Code would have been seen to load."""
        data = [path for path in unrecorded if not is_code(path)]
        named = [path for path in data if self._gate.is_named(path)]
        if not named:
            return {}
        return self._context.scope.reaching(named)


def _ran_unrecorded(setup_file: str, usage: Usage) -> bool:
    """A `conftest.py` runs in the test's own process, so one that was not recorded did not run."""
    return setup_file not in usage.modules and not setup_file.endswith("conftest.py")


def _chains_to(ends: list[str], dependents: Chains) -> Iterator[Reason]:
    for end in ends:
        if end in dependents:
            chain = dependents.to(end)
            yield Reason(Why.REACHES, chain[0], chain)
