"""Which gates' fixers run, and on which files."""

from collections.abc import Collection

from truegreen.config.gates import EachGate, Gate
from truegreen.config.globs import matching
from truegreen.context.tree import TreeContext
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.plan.roles import wanted_by


def fixing_gates(context: TreeContext) -> list[str]:
    """The gates that the request calls for and that have a fixer, in the config's order."""
    gates = context.policy.gates
    asked = set(wanted_by(context.request, context.policy).asked)
    if not context.request.gates:
        asked.update(name for name, gate in gates.items() if _only_mends(gate))
    return [name for name, gate in gates.items() if name in asked and gate.fix]


def _only_mends(gate: Gate) -> bool:
    """No check runs it unasked, so it is there to mend the files that change."""
    return isinstance(gate, EachGate) and gate.stage == "manual"


def uncommitted_paths(context: TreeContext) -> set[str]:
    """The paths that no parent of the next commit has as they are now.

    A merge thus leaves alone the files that it takes whole from the other side.
    """
    paths = set(context.tree.blobs)
    for parent in parent_trees(context.repository):
        paths.intersection_update(context.tree.changes_since(parent))
    return paths


def parent_trees(repository: Repository) -> list[Tree]:
    """The trees of `HEAD`, and of all that is being merged into it."""
    revisions = ["HEAD"]
    merge_heads = repository.git_dir / "MERGE_HEAD"
    if merge_heads.exists():
        revisions.extend(merge_heads.read_text().split())
    trees = (repository.resolve(revision, "tree") for revision in revisions)
    return [repository.store.tree(tree) for tree in trees if tree]


def files_for(gate: Gate, tree: Tree, paths: Collection[str]) -> list[str]:
    """Those of `paths` that concern a gate's fixer. It would write through a symlink."""
    files = sorted(path for path in paths if is_plain_file(tree, path))
    if isinstance(gate, EachGate):
        return list(matching(gate.each, files))
    return files


def is_plain_file(tree: Tree, path: str) -> bool:
    """Whether the tree has it, as neither a symlink nor a submodule."""
    return path in tree.blobs and path not in tree.links and path not in tree.submodules
