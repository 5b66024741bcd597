"""What is known of a linter's gate on the tree under test, whichever tree it is compared with."""

from collections.abc import Iterable
from functools import cached_property

from truegreen.config.gates import EachGate
from truegreen.git.tree import Tree
from truegreen.model.checked_types import is_typescript
from truegreen.model.graph import Graph
from truegreen.model.paths import contains
from truegreen.model.suite import Suite
from truegreen.plan.builds import on_built_tree
from truegreen.plan.inputs import GateInputs
from truegreen.plan.on_demand import starts_only_checkers
from truegreen.syntax.dialects import is_module


class Tool:
    """The gate, its files and their imports."""

    def __init__(self, inputs: GateInputs, suite: Suite) -> None:
        config = inputs.gate.config
        assert isinstance(config, EachGate)
        self.inputs = on_built_tree(inputs)
        self.context = self.inputs.gate.context
        self.tree = self.context.tree
        self.self_contained = config.self_contained
        [self.project] = suite.projects
        self.files = frozenset(self.project.tests)
        self._graphs: dict[str, Graph] = {}

    @cached_property
    def is_well_known(self) -> bool:
        """Whether it is a checker, which never runs the code that it is given."""
        return starts_only_checkers(self.inputs.gate)

    def is_source(self, path: str) -> bool:
        """Whether the graph shows all of the gate's files that this one can matter to."""
        return self._is_entry(path) and not self.inputs.kinds.shared(path)

    def graph_of(self, tree: Tree) -> Graph:
        """What the gate's files import in a tree, and the others that may declare their types."""
        if tree.id not in self._graphs:
            entries = [path for path in tree.blobs if self._is_entry(path)]
            self._graphs[tree.id] = self.graph_from(entries, tree)
        return self._graphs[tree.id]

    def graph_from(self, entries: Iterable[str], tree: Tree) -> Graph:
        """All that these modules reach. Strings count only for a tool that may run them."""
        with self.context.machine.graph_builder(tree) as builder:
            return builder.build(
                entries, project=self.project, cwd=self.project.root, named=not self.is_well_known
            )

    def _is_entry(self, path: str) -> bool:
        if path in self.files:
            return is_module(path)
        return is_typescript(path) and contains(self.project.root, path)
