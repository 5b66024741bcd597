"""A real judge of passes, over real git trees, with no runner and no ledger."""

from functools import cached_property
from types import SimpleNamespace

from tests.runners.gates import runner_gate
from truegreen.config.schema import Select
from truegreen.graph.build import GraphBuilder
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.model.graph import Graph
from truegreen.model.suite import Project
from truegreen.plan.kinds import Kinds
from truegreen.plan.reuse.validator import PassValidator
from truegreen.plan.scope import Scope


class TreeUnderTest:
    """Plays both the gate and the sources. Every change counts as recorded."""

    def __init__(self, repository, files, tests):
        self.tree = repository.tree(files)
        self.project, self.blobs = Project("", "", tuple(tests)), self.tree.blobs
        self.fingerprints = Fingerprints(self.tree, repository.cache)
        self.kinds = Kinds(runner_gate("node"), Select(), None)
        self._graphs = GraphBuilder(self.tree, repository.cache)
        self.resolve = self._graphs.resolver(self.project, "")
        self.loaded = set()

    @cached_property
    def scope(self):
        graph = self._graphs.build(self.project.tests, project=self.project)
        return Scope(self.project, graph, Graph({}, {}), (), {}, lambda _package, _importer: True, None)

    def judge(self, differences):
        return PassValidator(self, self, differences, lambda _found: None)

    def traced_uses(self, changes):
        return SimpleNamespace(counting_unopened=[])

    def keeps_meaning(self, path, change):
        return False

    def is_config(self, path):
        return False

    def is_recorded(self, path, change):
        return True

    def is_named(self, path):
        return path in self.scope.named

    def mapped_to(self, test):
        return None
