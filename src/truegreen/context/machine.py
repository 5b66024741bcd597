"""What lasts as long as the process, whichever trees it looks at."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, RLock
from typing import TYPE_CHECKING

from truegreen.context.on_demand import new_graph_builder
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.ledger.outputs import Outputs
from truegreen.ledger.passes import Ledger
from truegreen.state.cache import Cache
from truegreen.state.folders import cache_home, state_home
from truegreen.state.parallel import Once

if TYPE_CHECKING:
    from truegreen.graph.build import GraphBuilder


class Machine:
    """One repository, and the stores that this machine keeps for it. Threads may share it."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.cache = Cache.shared()
        self.ledger = Ledger(state_home(), repository.root)
        self.outputs = Outputs(cache_home() / "outputs")
        # Many gates of a workspace need the same outputs.
        self.built_trees: Once[Tree] = Once()
        self._graph_builders: dict[str, GraphBuilder] = {}
        self._graph_lock = RLock()
        self._self_tests: dict[str, str | None] = {}
        self._self_test_lock = Lock()

    @contextmanager
    def graph_builder(self, tree: Tree) -> Iterator["GraphBuilder"]:
        """Borrow the tree's graph builder. Threads take turns, so that no file is read twice."""
        with self._graph_lock:
            if tree.id not in self._graph_builders:
                self._graph_builders[tree.id] = new_graph_builder(tree, self.cache)
            yield self._graph_builders[tree.id]

    def self_test(self, key: str, attempt: Callable[[], str | None]) -> str | None:
        """The failure of a probe's self-test, or None. Each is tried once, and one at a time."""
        with self._self_test_lock:
            if key not in self._self_tests:
                self._self_tests[key] = attempt()
            return self._self_tests[key]
