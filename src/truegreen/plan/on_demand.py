"""The parts of planning that a tree which has passed never needs, and so does not load."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.context.gate import ResolvedGate
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project, Suite
from truegreen.model.trace import ONLY_OPEN
from truegreen.plan.reach import GateGraphs
from truegreen.project.installed.toolset import Toolset
from truegreen.state.cache import Cache

if TYPE_CHECKING:
    from truegreen.graph.build import GraphBuilder
    from truegreen.graph.commands import CommandFiles
    from truegreen.graph.files import Files
    from truegreen.graph.javascript.installed import InstalledPackages
    from truegreen.ledger.surfaces import Surfaces
    from truegreen.plan.meaning.comparing import Meanings
    from truegreen.plan.surroundings import Surroundings
    from truegreen.project.installed.stock import Stock


def tree_files(tree: Tree) -> "Files":
    """What follows the tree's symlinks."""
    from truegreen.graph.files import Files

    return Files(tree)


def command_files(builder: "GraphBuilder", folder: str, configs: Iterable[str]) -> "CommandFiles":
    """What finds the files that a command names."""
    from truegreen.graph.commands import CommandFiles

    return CommandFiles(builder.files, builder.environment, folder, list(configs))


def installed_packages(root: Path, cache: Cache) -> "InstalledPackages":
    """What looks into the packages that are installed below `root`."""
    from truegreen.graph.javascript.installed import InstalledPackages

    return InstalledPackages(root, cache)


def meanings(gate: ResolvedGate, *, has_records: bool) -> "Meanings":
    """What compares manifests by the fields that the gate's tools heed."""
    from truegreen.plan.meaning.comparing import Meanings

    return Meanings(gate, has_records=has_records)


def new_surroundings(
    gate: ResolvedGate,
    suite: Suite,
    tree: Tree,
    graphs: GateGraphs,
    is_shared: Callable[[str], bool],
) -> "Surroundings":
    """What tells which files a gate's tools can come upon by themselves."""
    from truegreen.plan.surroundings import Surroundings

    return Surroundings(gate, suite, tree, graphs, is_shared)


def take_stock(toolset: Toolset, cache: Cache) -> "Stock | None":
    """What is installed, package by package."""
    from truegreen.project.installed import stocktaking

    return stocktaking.take_stock(toolset, cache)


def extended_packages(tree: Tree) -> set[str]:
    """The packages whose compiler settings the tree extends."""
    from truegreen.project import extended_configs

    return extended_configs.extended_packages(tree)


def starts_only_checkers(gate: ResolvedGate) -> bool:
    """Whether a gate's command runs nothing but tools that never judge a file by its size."""
    from truegreen.runners.programs import programs_of

    programs = programs_of(gate.config, gate.context.tree)
    return bool(programs) and ONLY_OPEN.issuperset(programs)


def surfaces(tree: Tree, cache: Cache) -> "Surfaces":
    """What tells which types a TypeScript file gives to others."""
    from truegreen.ledger.surfaces import Surfaces

    return Surfaces(tree, cache)


def changed_global_types(context: TreeContext, project: Project, earlier: str) -> Reason | None:
    """A change since that tree to types which a project's tests have without importing them."""
    if not project.checks_types:
        return None
    from truegreen.plan import global_types

    changes = context.tree.changes_from([earlier]).get(earlier)
    if changes is None:
        return Reason(Why.NO_BASE)
    tree = context.repository.store.tree(earlier)
    return global_types.changed_global_types(context, project, tree, changes)
