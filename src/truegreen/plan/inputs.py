"""What one gate depends on in the tree, and how that differs from the base."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.config.gates import Gate
from truegreen.config.globs import matcher, may_match_below
from truegreen.context.bases import Base
from truegreen.context.gate import FOUND_COMMAND, ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.model.changes import Change
from truegreen.model.paths import basename
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import may_use_service
from truegreen.plan.kinds import Kinds
from truegreen.plan.links import behind_links, is_within
from truegreen.plan.named_code import NamedCode, named_code
from truegreen.plan.on_demand import meanings
from truegreen.project.managers import ALL_JS_LOCKFILES
from truegreen.runners.registry import found_command
from truegreen.state.codec import digest
from truegreen.syntax.dialects import is_module

if TYPE_CHECKING:
    from truegreen.plan.meaning.comparing import Meanings


class TreeKinds(Kinds):
    """What a path is to one gate in one tree: by name, through symlinks, and by its command."""

    def __init__(
        self, context: TreeContext, gate: Gate, in_image: Callable[[str], bool] | None = None
    ) -> None:
        super().__init__(gate, context.policy.select, context.config_path, in_image)
        self._context = context

    def shared(self, path: str) -> bool:
        """Also true of what lies behind a shared link, and of the code that the command names."""
        return super().shared(path) or self._is_shared_in_this_tree(path)

    def shared_only_by_name(self, path: str) -> bool:
        """Never true of what a link or the command leads to."""
        return super().shared_only_by_name(path) and not self._is_shared_in_this_tree(path)

    def _is_shared_in_this_tree(self, path: str) -> bool:
        if is_within(path, self._behind_shared):
            return True
        if path in self._context.tree.blobs:
            return path in self.named_code.used
        # Only the base can tell that the command named a file which is gone.
        return path in self._named_code_at_base.used

    def is_input(self, path: str) -> bool:
        """Also true of what lies behind a link among the inputs, and of such a link once gone."""
        if super().is_input(path):
            return True
        return is_within(path, self._behind_inputs) or self._was_link_to_inputs(path)

    def first_input(self, paths: Iterable[str]) -> str | None:
        """The first of these paths that the gate depends on."""
        return next(filter(self.is_input, paths), None)

    @cached_property
    def named_code(self) -> NamedCode:
        """The code that the gate's command names."""
        return named_code(self._context, self._gate, self._context.tree)

    @cached_property
    def _named_code_at_base(self) -> NamedCode:
        base = self._context.base
        if base is None:
            return NamedCode()
        return named_code(self._context, self._gate, base.tree)

    def _was_link_to_inputs(self, path: str) -> bool:
        if self._context.tree.find(path) or not may_match_below(self._gate.inputs or (), path):
            return False
        base = self._context.base
        if base is None:
            return False
        return path in base.tree.links or path in base.tree.submodules

    @cached_property
    def _behind_shared(self) -> set[str]:
        return behind_links(self._context.tree, super().shared, self._select.shared)

    @cached_property
    def _behind_inputs(self) -> set[str]:
        return behind_links(self._context.tree, super().is_input, self._gate.inputs or ())


class GateInputs:
    """One gate's view of the tree and of its history. Each answer is worked out once."""

    def __init__(self, gate: ResolvedGate) -> None:
        self.gate = gate
        self._context = gate.context
        in_image = None
        if gate.engine.image:
            in_image = gate.engine.image.uses
        self.kinds = TreeKinds(gate.context, gate.config, in_image)

    @cached_property
    def digest(self) -> str:
        """Stands for the part of the tree that a command depends on, and files its pass."""
        tree = self._context.tree
        if self.gate.config.inputs is None:
            return tree.id
        inputs = []
        for path in filter(self.kinds.is_input, tree.blobs):
            inputs.append((path, tree.blobs[path], path in tree.executables, path in tree.links))
        return digest(inputs)

    @cached_property
    def base(self) -> Base | None:
        """The nearest commit on which this gate has passed, or one that the user vouches for."""
        if self.gate.reuses:
            return self._context.bases.nearest(self.gate.key.value)
        return self._context.bases.nearest(None)

    def means_the_same(self, path: str, before: str, after: str) -> bool:
        """Whether two blobs of a manifest differ only in what the gate's tools never heed.

        It does not speak for other code that reads the file, nor for what is installed.
        """
        if is_module(path) or not self.kinds.shared(path):
            return False
        return self._meanings.are_same(path, before, after) and not self.counts_whole(path)

    def same_manifests(self, base: Base) -> list[str]:
        """The manifests that have changed since `base`, but not to the gate's tools.

        This is for tests that have no record, so more fields count than for `means_the_same`.
        """
        edited = [path for path, how in base.changes.items() if how == "M"]
        same = []
        for path in self.kinds.shared_among(edited):
            before = base.tree.blobs[path]
            if self._bare_meanings.are_same(path, before, self._context.tree.blobs[path]):
                same.append(path)
        return [path for path in same if not self.counts_whole(path)]

    @cached_property
    def _bare_meanings(self) -> "Meanings":
        return meanings(self.gate, has_records=False)

    def keeps_meaning(self, path: str, change: Change) -> bool:
        """Whether this change is only such an edit to a manifest, or is to a stray lockfile."""
        if self.is_stray_lockfile(path):
            return True
        if change.mode_changed or not change.before or not change.after:
            return False
        return self.means_the_same(path, change.before, change.after)

    def is_stray_lockfile(self, path: str) -> bool:
        """Whether it is another package manager's, and so says nothing to the gate's tools."""
        if basename(path) not in ALL_JS_LOCKFILES:
            return False
        return self._meanings.is_never_read(path) and not self.counts_whole(path)

    @cached_property
    def _meanings(self) -> "Meanings":
        return meanings(self.gate, has_records=True)

    def counts_whole(self, path: str) -> bool:
        """Whether the user, an image, a service or code that the command names needs its bytes."""
        if self.gate.config.services:
            return True
        if matcher(self._context.policy.select.shared)(path) or path in self._context.tree.links:
            return True
        image = self.gate.engine.image
        if image and image.uses(path):
            return True
        return path in self.kinds.named_code.used

    def why_no_pass(self) -> Reason:
        """Why no earlier pass helps."""
        if not self.gate.reuses:
            return Reason(Why.NO_REUSE)
        earlier = self._context.ledger.facets(self.gate.name)
        parts = self.gate.key.parts
        changed = [name for name, value in parts.items() if earlier.get(name, value) != value]
        if changed:
            return Reason(Why.KEY_CHANGED, detail=", ".join(changed))
        return Reason(Why.NO_BASE)

    def changed_command(self, base: Base) -> Reason | None:
        """Whether the tree starts the runner otherwise than a named base, whose key is unknown."""
        if not base.named:
            return None
        config = self.gate.config
        earlier = found_command(config, base.tree, self._context.cache)
        if earlier == found_command(config, self._context.tree, self._context.cache):
            return None
        return Reason(Why.KEY_CHANGED, detail=FOUND_COMMAND)

    def changed_for_services(self, base: Base) -> Reason | None:
        """A change that a service may use. The import graph does not show what a service opens."""
        services = self.gate.config.services
        if not services:
            return None
        for path in base.changes:
            if self.kinds.shared(path) or not self.kinds.harmless(path):
                return Reason(Why.OPAQUE, path, (path,), may_use_service(services))
        return None

    def may_be_rebuilt(self, path: str) -> bool:
        """Whether this is a built file for which no base speaks.

        A named base does while the builds' inputs are the same. An observed one had these very
        outputs, but a record from other outputs may lack what its test uses with these.
        """
        if self.base and self.base.named and not self.changed_build(self.base):
            return False
        gates = self._context.policy.gates
        return any(matcher(gates[name].outputs)(path) for name in self.gate.upstream)

    def changed_build(self, base: Base) -> Reason | None:
        """Why the outputs that the gate needs may differ from those at a named base.

        Such a base says nothing of what was built there, so this looks at the build's inputs.
        An observed base passed under the same key, which covers those outputs.
        """
        if not base.named:
            return None
        for name in self.gate.upstream:
            kinds = TreeKinds(self._context, self._context.policy.gates[name])
            if path := kinds.first_input(base.changes):
                return Reason(Why.UPSTREAM, path, (path,), name)
        return None
