"""Which files a gate's tools can come upon by themselves, with no edge of the graph to show it.

Tools look for their configs at and above the files that they handle, and follow what those configs
mention. So they never get into a package of which the gate uses nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from truegreen.config.gates import TestGate
from truegreen.context.gate import ResolvedGate
from truegreen.git.tree import Tree
from truegreen.graph.javascript.known import PLAIN_PLUGINS
from truegreen.graph.mentions import Mentions
from truegreen.model.chains import Chains, uses
from truegreen.model.graph import Graph, folder_node, is_file_node
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.suite import Project, Suite
from truegreen.plan.kinds import is_asset, is_data
from truegreen.plan.reach import GateGraphs
from truegreen.project.managers import ALL_JS_LOCKFILES, ALL_PYTHON_LOCKFILES


class Surroundings:
    """What lies around a gate's files in one tree. `is_shared` tells the gate's settings."""

    def __init__(
        self,
        gate: ResolvedGate,
        suite: Suite,
        tree: Tree,
        graphs: GateGraphs,
        is_shared: Callable[[str], bool],
    ) -> None:
        self._context = gate.context
        self._gate = gate.config
        self._suite = suite
        self._tree = tree
        self._graphs = graphs.projects
        self._configs = graphs.configs
        self._is_shared = is_shared
        self._mentions: dict[str, Mentions] = {}
        self._needed: dict[tuple[str, frozenset[str]], set[str]] = {}

    def is_elsewhere(
        self, path: str, also_used: Iterable[str] = (), tree: Tree | None = None
    ) -> bool:
        """Whether the path lies in a package that has no bearing on the gate.

        `also_used` are files that a test was seen to use. Given another `tree`, its configs decide.
        """
        if any(map(_may_use_anything, self._suite.projects)):
            return False
        tree = tree or self._tree
        with self._mentions_in(tree) as mentions:
            package = mentions.package_of(path)
            if not package:
                return False
        needed = self._needed_in(tree, also_used)
        return package not in needed and not self._has_open_config(tree, needed)

    def is_passive(self, path: str) -> bool:
        """Whether this is an asset or data that no tool of the gate looks for, or is told of."""
        if not all(project.ignores_assets for project in self._suite.projects):
            return False
        is_out_of_the_way = is_data(path) and parent(path) not in self._used_folders
        if not is_asset(path) and not is_out_of_the_way:
            return False
        if self._has_open_config(self._tree, self._needed_in(self._tree, ())):
            return False
        # A folder that holds code is mentioned for the sake of that code.
        folders = set(ancestors(parent(path))) - self._used_folders
        return self._mentioned.isdisjoint([path, path.removesuffix(".json"), *folders])

    def is_compiler_config(self, path: str) -> bool:
        """Whether a tsconfig of the gate's files extends this file, which may have any name."""
        if not path.endswith(".json") or self._gate.language == "python":
            return False
        with self._mentions_in(self._tree) as mentions:
            return path in mentions.tsconfigs_for(self._used_folders)

    def _has_open_config(self, tree: Tree, packages: set[str]) -> bool:
        with self._mentions_in(tree) as mentions:
            return any(mentions.package_of(config) in packages for config in self._open_configs)

    def _needed_in(self, tree: Tree, also_used: Iterable[str]) -> set[str]:
        more = frozenset(also_used) - self._used
        if (tree.id, more) not in self._needed:
            with self._mentions_in(tree) as mentions:
                self._needed[tree.id, more] = mentions.packages_needed_for(self._used | more)
        return self._needed[tree.id, more]

    @contextmanager
    def _mentions_in(self, tree: Tree) -> Iterator[Mentions]:
        with self._context.machine.graph_builder(tree) as builder:
            if tree.id not in self._mentions:
                self._mentions[tree.id] = Mentions(
                    builder.workspace, self._may_mention, self._command, self._gate.folder
                )
            yield self._mentions[tree.id]

    def _may_mention(self, path: str) -> bool:
        """A lockfile lists every package, and our own config every gate."""
        if basename(path) in ALL_JS_LOCKFILES or basename(path) in ALL_PYTHON_LOCKFILES:
            return False
        if path == self._context.config_path:
            return False
        is_loaded = path in self._suite.configs or path in self._configs.edges
        return is_loaded or self._is_shared(path)

    @cached_property
    def _command(self) -> str:
        words = [*self._gate.stated_command, *self._gate.set_env.values()]
        if isinstance(self._gate, TestGate):
            words.extend(self._gate.args)
        return " ".join(words)

    @cached_property
    def _open_configs(self) -> list[str]:
        """Those that may read any file. A `conftest.py` runs with the tests, and is judged so."""
        found = list(self._configs.openings)
        for path, packages in self._configs.packages.items():
            if not all(map(PLAIN_PLUGINS.match, packages)):
                found.append(path)
        for path, edges in self._configs.edges.items():
            # An import whose name is partly computed spells no package.
            if is_file_node(path) and not all(is_file_node(edge.target) for edge in edges):
                found.append(path)
        return [path for path in found if not path.endswith(".py")]

    @cached_property
    def _mentioned(self) -> set[str]:
        with self._mentions_in(self._tree) as mentions:
            tsconfigs = mentions.tsconfigs_for(self._used_folders)
            return tsconfigs | mentions.paths_in(self._needed_in(self._tree, ()))

    @cached_property
    def _used(self) -> frozenset[str]:
        """The files that the runner and the tests are known to use, and the projects' roots."""
        used = set(self._suite.configs)
        for project, entries, graph in self._graphs:
            used.add(child(project.root, ""))
            used.update(_used_by(project, entries, graph))
        return frozenset(used)

    @cached_property
    def _used_folders(self) -> set[str]:
        """The folders in which a tool may look for its config."""
        folders = {self._gate.folder, *map(parent, self._used)}
        return {above for folder in folders for above in ancestors(folder)}


def _may_use_anything(project: Project) -> bool:
    return bool(project.beyond_graph) or project.checks_types or project.browses


def _used_by(project: Project, entries: list[str], graph: Graph) -> Iterator[str]:
    """To name the whole project names no one file in it, and gives no tool a file to handle."""
    whole = set(map(folder_node, ancestors(project.root)))
    steps = {node: ends for node, ends in uses(graph, types=True).items() if node not in whole}
    return filter(is_file_node, Chains(entries, steps))
