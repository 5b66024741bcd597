"""Lists the ways in which the differences from one earlier tree may reach a test."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from truegreen.model.changes import Change
from truegreen.model.paths import folded, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import UNRECORDED, Usage
from truegreen.plan.reuse.checked_types import TypeChanges, has_unknown_types
from truegreen.plan.reuse.collected import cause_in_test_file
from truegreen.plan.reuse.context import EarlierTree, GateContext, ProjectContext, cause_at
from truegreen.plan.reuse.modules import ModuleChange, ModuleEdits
from truegreen.plan.reuse.settings import SettingChanges
from truegreen.plan.reuse.shadows import NewFile, imported_names
from truegreen.plan.reuse.unobserved import UnobservedUses

# Each batch starts git, but the first module that reaches a test makes parsing the rest needless.
_PARSED_AT_ONCE = 8


class Comparison:
    """One earlier tree beside the tree under test. It serves all the passes of that tree.

    A cause of the kind `unknown` is a doubt, and any other is evidence. Either ends a pass.
    """

    def __init__(
        self,
        gate: GateContext,
        context: ProjectContext,
        edits: ModuleEdits,
        tree: str,
        changes: Mapping[str, Change],
    ) -> None:
        self.changes = changes
        self._gate = gate
        self._context = context
        self._edits = edits
        self._tree = tree
        self._earlier = EarlierTree(context, changes)
        self._files = {path: change for path, change in changes.items() if not change.is_folder}
        # The files and folders that were added or removed.
        self._came_or_went = [path for path, change in changes.items() if change.came_or_went]
        self._new_files = [
            NewFile(self._earlier, path)
            for path, change in self._files.items()
            if not change.before
        ]
        self._traced = gate.traced_uses(changes)
        self._settings = SettingChanges(
            gate, context.project.resolution, tree, self._files, self._traced.counting_unopened
        )
        self._unobserved = UnobservedUses(gate, self._earlier, self._files)
        self._types = TypeChanges(self._earlier, changes)
        self._module_changes: dict[str, ModuleChange] = {}

    def causes(self, test: str, usage: Usage, lent: Collection[str]) -> Iterator[Reason]:
        """Why a pass with this record may not hold. `lent` are the installed files that it used.

        The cheapest causes come first, and nothing is worked out before it is asked for.
        """
        yield from self._settings.causes(usage)
        yield from self._files_read(usage)
        yield from self._folders_listed(usage)
        yield from self._paths_probed(usage)
        yield from self._paths_missed(usage)
        yield from self._opened_unwatched(usage)
        yield from self._modules_loaded(test, usage)
        yield from self._types.causes(usage)
        yield from self._imports_shadowed(test, usage, lent)
        yield from self._unobserved.causes(test, usage)
        if has_unknown_types(self._context.project, usage) and self._in_global_types:
            yield self._in_global_types

    def causes_in_settings(self, usage: Usage) -> Iterator[Reason]:
        """Those of the causes that lie in a manifest, a config, a symlink or a submodule."""
        return self._settings.causes(usage)

    def module_change(self, path: str) -> ModuleChange:
        """The change to one module, with all that has been worked out about it for other tests."""
        if path not in self._module_changes:
            change = ModuleChange(self._earlier, self._edits, path, self.changes[path])
            self._module_changes[path] = change
        return self._module_changes[path]

    @cached_property
    def _in_global_types(self) -> Reason | None:
        return self._context.changed_global_types(self._tree)

    def _files_read(self, usage: Usage) -> Iterator[Reason]:
        """Any change counts in a file whose very bytes the test saw."""
        for path in sorted(self.changes.keys() & usage.read):
            yield cause_at(Why.READ, path)

    def _folders_listed(self, usage: Usage) -> Iterator[Reason]:
        """A listing changes if an entry of the folder, or the folder itself, came or went."""
        if not self._came_or_went:
            return
        listed = set(usage.listed)
        for path in self._came_or_went:
            if parent(path) in listed or path in listed:
                yield cause_at(Why.LISTED, path)

    def _paths_probed(self, usage: Usage) -> Iterator[Reason]:
        """To ask about a path shows whether it exists, and as what. That is its mode."""
        for path in sorted(self.changes.keys() & usage.probed):
            if self.changes[path].mode_changed:
                yield cause_at(Why.PROBED, path)

    def _paths_missed(self, usage: Usage) -> Iterator[Reason]:
        """On a disk that ignores case, a path that was missed may find a new one spelled apart."""
        if not self._new_by_folded_path:
            return
        asked_for = map(folded, (*usage.read, *usage.probed, *usage.listed))
        for path in sorted(self._new_by_folded_path.keys() & asked_for):
            yield cause_at(Why.PROBED, self._new_by_folded_path[path])

    @cached_property
    def _new_by_folded_path(self) -> dict[str, str]:
        new = [path for path in self._came_or_went if not self.changes[path].before]
        return {folded(path): path for path in new}

    def _opened_unwatched(self, usage: Usage) -> Iterator[Reason]:
        """What the kernel saw and no probe did. For an opaque test, also what neither can see."""
        if usage.trace is None:
            return
        if usage.opaque in (None, UNRECORDED):
            for path in sorted(self.changes.keys() & usage.trace.opened):
                yield cause_at(Why.OPENED, path)
        if usage.opaque:
            for use in self._traced.of(usage.trace, (*usage.modules, *usage.read)):
                yield cause_at(Why.OPAQUE, use.path, usage.opaque)

    def _modules_loaded(self, test: str, usage: Usage) -> Iterator[Reason]:
        """A module counts only by the parts of it that the test could meet."""
        changed = [path for path in self._files if path in usage.modules]
        # The test's own file comes first: it is taken whole, so it needs no parsing.
        paths = sorted(changed, key=lambda path: (path != test, path))
        for start in range(0, len(paths), _PARSED_AT_ONCE):
            batch = paths[start : start + _PARSED_AT_ONCE]
            if not has_unknown_types(self._context.project, usage):
                self._prefetch_both_versions([path for path in batch if path != test])
            for path in batch:
                if cause := self._cause_in_module(path, test, usage):
                    yield cause

    def _cause_in_module(self, path: str, test: str, usage: Usage) -> Reason | None:
        change = self.module_change(path)
        if path in usage.collected:
            return cause_in_test_file(self._context, path, self.changes[path], change, usage)
        return change.cause(test, usage)

    def _prefetch_both_versions(self, paths: list[str]) -> None:
        versions = []
        for path in paths:
            change = self.changes[path]
            if change.before and change.after:
                versions.append((path, change.before))
                versions.append((path, change.after))
        self._context.fingerprints.load(versions)

    def _imports_shadowed(self, test: str, usage: Usage, lent: Collection[str]) -> Iterator[Reason]:
        """A new file is in no record, but an import may now find it in place of another."""
        if not self._new_files:
            return
        imported = imported_names(usage, lent)
        for new_file in self._new_files:
            if new_file.may_shadow(test, usage, imported):
                yield cause_at(Why.SHADOWED, new_file.path)
