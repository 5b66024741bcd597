"""The work that most checks never need, and whose modules they therefore do not load."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.config.faults import Fault
from truegreen.config.schema import Policy, Sandbox, WrittenPolicy
from truegreen.git.repository import Repository
from truegreen.git.store import Store
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolset import Toolset
from truegreen.runners.registry import RUNNERS
from truegreen.state.cache import Cache

if TYPE_CHECKING:
    from truegreen.graph.build import GraphBuilder


def new_graph_builder(tree: Tree, cache: Cache) -> "GraphBuilder":
    """A builder of the tree's import graphs. A tree that has passed needs none."""
    from truegreen.graph.build import GraphBuilder

    return GraphBuilder(tree, cache)


def new_built_tree(
    store: Store,
    tree: Tree,
    files: Mapping[str, Path],
    globs: Iterable[tuple[str, ...]],
    toolset: Toolset,
) -> Tree:
    """The tree with these files that other gates have built."""
    from truegreen.context.built import built_tree

    return built_tree(store, tree, files, globs, toolset)


def with_package_gates(tree: Tree, written: WrittenPolicy) -> Policy | list[Fault]:
    """The policy of a config with a `[workspace]`, or else its faults."""
    from truegreen.config import package_gates
    from truegreen.project.members import TreePackages

    return package_gates.with_package_gates(written, TreePackages(tree, Cache.shared()), RUNNERS)


def detected_policy(repository: Repository, tree: Tree) -> tuple[Policy, list[Diagnostic]]:
    """For a tree with no config: the gates that `init` would write, and what it would warn of."""
    from truegreen.runners.detection.gates import detect_gates

    detected = detect_gates(repository, tree)
    sandbox = Sandbox(lend=detected.lend)
    written = WrittenPolicy(gates=detected.gates, workspace=detected.workspace, sandbox=sandbox)
    if written.workspace is None:
        return written.resolve(RUNNERS), detected.warnings()
    expanded = with_package_gates(tree, written)
    if isinstance(expanded, Policy):
        return expanded, detected.warnings()
    hint = "Run `truegreen init`, and mend that in the config."
    causes = [f"{'.'.join(fault.key)}: {fault.cause}" for fault in expanded]
    raise Refusal(*(Diagnostic("config-invalid", cause, hint) for cause in causes))
