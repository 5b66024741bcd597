"""What the files of a build, and its sources, are to the passes of a gate that needs it."""

from collections.abc import Callable, Iterable

from truegreen.config.globs import matcher
from truegreen.context.built import COMMITTED
from truegreen.context.gate import ResolvedGate
from truegreen.model.suite import Suite
from truegreen.plan.inputs import GateInputs, TreeKinds
from truegreen.syntax.dialects import is_module


class Builds:
    """The gates whose outputs one gate needs."""

    def __init__(self, gate: ResolvedGate) -> None:
        configs = [gate.context.policy.gates[name] for name in gate.upstream]
        self.is_output = _matcher_of_any(config.outputs for config in configs)
        self._is_declared_input = _matcher_of_any(config.inputs or () for config in configs)

    def accounts_for(self, path: str, suite: Suite) -> bool:
        """Whether this is a module from which they build, and which no compiler reads unseen.

        It then reaches a test through the outputs, or else in a way that the test's record shows.
        """
        if any(project.checks_types or project.has_unknown_compiler for project in suite.projects):
            return False
        return is_module(path) and self._is_declared_input(path) and not self.is_output(path)


def on_built_tree(inputs: GateInputs) -> GateInputs:
    """A gate's view of its built tree. That is the tree itself, if it needs no outputs."""
    if not inputs.gate.upstream:
        return inputs
    return _BuiltInputs(inputs.gate)


class _BuiltInputs(GateInputs):
    def __init__(self, gate: ResolvedGate) -> None:
        super().__init__(gate.on_built_tree)
        self.kinds = _BuiltKinds(self.gate, Builds(gate))


class _BuiltKinds(TreeKinds):
    """A gate has asked for every built file, so neither `inputs` nor a name can excuse one."""

    def __init__(self, gate: ResolvedGate, builds: Builds) -> None:
        in_image = None
        if gate.engine.image:
            in_image = gate.engine.image.uses
        super().__init__(gate.context, gate.config, in_image)
        self._is_output = builds.is_output

    def is_input(self, path: str) -> bool:
        return path == COMMITTED or self._is_output(path) or super().is_input(path)

    def harmless(self, path: str) -> bool:
        if path == COMMITTED:
            return True  # Only git shows it, and a test that asks git is opaque.
        return not self._is_output(path) and super().harmless(path)

    def is_foreign_code(self, path: str) -> bool:
        return not self._is_output(path) and super().is_foreign_code(path)


def _matcher_of_any(lists_of_globs: Iterable[tuple[str, ...]]) -> Callable[[str], bool]:
    """Each list is matched apart, since a `!` in it takes out only what that list has."""
    matchers = [matcher(globs) for globs in lists_of_globs]
    return lambda path: any(matches(path) for matches in matchers)
