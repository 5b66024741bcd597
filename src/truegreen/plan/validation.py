"""Answers what `plan.reuse` asks about the tree, each thing when it is first asked for."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from truegreen.config.globs import matcher
from truegreen.context.built import changes_from
from truegreen.graph.resolved import Resolved
from truegreen.ledger.fingerprints import Fingerprints, Version
from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.paths import parent
from truegreen.model.plan import Reason
from truegreen.model.suite import Suite
from truegreen.model.usage import Usage
from truegreen.plan import on_demand
from truegreen.plan.affected import Scopes
from truegreen.plan.builds import Builds, on_built_tree
from truegreen.plan.inputs import GateInputs
from truegreen.plan.listed_packages import ListedPackages
from truegreen.plan.reuse.validator import PassValidator
from truegreen.plan.scope import Scope
from truegreen.plan.scopes import config_files, scopes_of
from truegreen.plan.sizes import Sizes
from truegreen.plan.stored import StoredPasses
from truegreen.plan.traced import TracedUses
from truegreen.project.extended_configs import compiler_configs

if TYPE_CHECKING:
    from truegreen.syntax.javascript.surface import Surface


def validators_for(
    inputs: GateInputs, suite: Suite, scopes: Scopes, stored: StoredPasses
) -> dict[str, PassValidator]:
    """For each of a gate's projects, by name, what tells whether an earlier tree's pass holds."""
    builds = Builds(inputs.gate)
    if inputs.gate.upstream:
        inputs = on_built_tree(inputs)
        scopes = cache(partial(scopes_of, inputs.gate, suite, inputs.gate.context.tree))
    gate = _GateContext(inputs, suite, scopes, stored, builds)
    listed = ListedPackages(inputs, gate.differences)

    def changed_installation(found: FilePass) -> Reason | None:
        return listed.change_since(found) or stored.changed_installation(found)

    validators = {}
    for index, project in enumerate(suite.projects):
        validators[project.name] = PassValidator(
            gate, _ProjectContext(gate, index), gate.differences, changed_installation
        )
    return validators


class _SeenPaths:
    """All the paths that some passes used."""

    def __init__(self, passes: Iterable[FilePass]) -> None:
        self._usages = [found.usage for found in passes if found.usage]
        self.loaded = _union(usage.modules for usage in self._usages)

    def account_for(self, path: str, change: Change) -> bool:
        """To have seen that a file exists says nothing about who reads it."""
        if path in self.loaded or path in self._read:
            return True
        if not change.came_or_went:
            return False
        return path in self._probed or parent(path) in self._listed

    @cached_property
    def _read(self) -> set[str]:
        return _union(usage.read for usage in self._usages)

    @cached_property
    def _probed(self) -> set[str]:
        return _union(usage.probed for usage in self._usages)

    @cached_property
    def _listed(self) -> set[str]:
        return _union(usage.listed for usage in self._usages)


class _GateContext:
    """Implements `plan.reuse.context.GateContext`."""

    def __init__(
        self, inputs: GateInputs, suite: Suite, scopes: Scopes, stored: StoredPasses, builds: Builds
    ) -> None:
        self.gate = inputs.gate
        self.kinds = inputs.kinds
        self.config_path = inputs.gate.context.config_path
        self.keeps_meaning = inputs.keeps_meaning
        self.suite = suite
        self._inputs = inputs
        self._sizes = Sizes(inputs.gate)
        self.scopes = scopes
        self._stored = stored
        self._builds = builds
        self._context = inputs.gate.context
        self.fingerprints = Fingerprints(self._context.tree, self._context.cache)
        self.seen_latest = _SeenPaths(stored.latest.values())
        self._differences: dict[str, Mapping[str, Change]] = {self._context.tree.id: {}}
        # Git may no longer have a tree, which is then missing from `_differences`.
        self._asked = set(self._differences)

    def differences(self, trees: Collection[str]) -> Mapping[str, Mapping[str, Change]]:
        self._differences.update(changes_from(self._context.tree, set(trees) - self._asked))
        self._asked.update(trees)
        return self._differences

    def traced_uses(self, changes: Mapping[str, Change]) -> TracedUses:
        return TracedUses(self._inputs, changes, self._sizes)

    def is_config(self, path: str) -> bool:
        if path in self._configs:
            return True
        return path.endswith(".json") and path in self._compiler_configs

    def is_elsewhere(self, path: str, change: Change, usage: Usage, earlier: str) -> bool:
        trees = []
        if change.after:
            trees.append(self._context.tree)
        if change.before:
            trees.append(self._context.repository.store.tree(earlier))
        surroundings = self.scopes()[0].surroundings  # All projects share them.
        used = (*usage.modules, *usage.read)
        return all(surroundings.is_elsewhere(path, used, tree) for tree in trees)

    def is_recorded(self, path: str, change: Change) -> bool:
        if self.seen_latest.account_for(path, change):
            return True
        # The latest passes of those who used a file that is gone no longer show it.
        return change.after is None and self._seen_ever.account_for(path, change)

    def is_named(self, path: str) -> bool:
        if self._builds.accounts_for(path, self.suite):
            return True
        return any(path in scope.named or path in scope.typed for scope in self.scopes())

    def mapped_to(self, test: str) -> Callable[[str], bool] | None:
        table = self._context.policy.select.map
        globs = [glob for glob, tests in table.items() if matcher(tests)(test)]
        if not globs:
            return None

        def is_mapped(path: str) -> bool:
            return any(path == glob or matcher((glob,))(path) for glob in globs)

        return is_mapped

    @cached_property
    def _seen_ever(self) -> _SeenPaths:
        return _SeenPaths(self._stored.every_pass())

    @cached_property
    def _compiler_configs(self) -> set[str]:
        if self.gate.config.language == "python":
            return set()
        return compiler_configs(self._context.tree)

    @cached_property
    def _configs(self) -> set[str]:
        return config_files(self.gate, self.suite)


class _ProjectContext:
    """Implements `plan.reuse.context.ProjectContext`."""

    def __init__(self, gate: _GateContext, index: int) -> None:
        self._gate = gate
        self._index = index
        self._context = gate.gate.context
        self._resolver: Callable[[str, str], Resolved] | None = None
        self.project = gate.suite.projects[index]
        self.fingerprints = gate.fingerprints
        self.loaded = gate.seen_latest.loaded
        self.blobs = self._context.tree.blobs

    @property
    def scope(self) -> Scope:
        return self._gate.scopes()[self._index]

    def resolve(self, specifier: str, importer: str) -> Resolved:
        with self._context.machine.graph_builder(self._context.tree) as builder:
            if self._resolver is None:
                self._resolver = builder.resolver(self.project, self._gate.gate.config.folder)
            return self._resolver(specifier, importer)

    def changed_global_types(self, earlier: str) -> Reason | None:
        return on_demand.changed_global_types(self._context, self.project, earlier)

    def surfaces(self, versions: Iterable[Version]) -> "Mapping[Version, Surface | None]":
        return on_demand.surfaces(self._context.tree, self._context.cache).of(versions)


def _union(groups: Iterable[Iterable[str]]) -> set[str]:
    return set[str]().union(*groups)
