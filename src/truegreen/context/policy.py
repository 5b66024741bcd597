"""Finds the config of a tree."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct

from truegreen.config.globs import unmatched
from truegreen.config.ledger import SharedLedger
from truegreen.config.load import CONFIG, PYPROJECT, load_policy
from truegreen.config.schema import Policy
from truegreen.context.on_demand import detected_policy, with_package_gates
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.runners.registry import RUNNERS


class FoundPolicy(Struct, frozen=True):
    """A tree's policy, and where it comes from."""

    policy: Policy
    # None if the tree has no config, and its gates were detected.
    path: str | None
    warnings: tuple[Diagnostic, ...] = ()


def policy_in(tree: Tree) -> FoundPolicy | None:
    """The config that the tree holds, if it has one."""
    for path in (CONFIG, PYPROJECT):
        if not tree.find(path):
            continue
        policy = load_for(tree, path, tree.read(path))
        if policy is not None:
            return FoundPolicy(policy, path, unchecked_packages(policy, path))
    return None


def load_for(tree: Tree, path: str, content: bytes) -> Policy | None:
    """The policy that a config declares for this tree, whose packages get their gates."""
    return load_policy(path, content, RUNNERS, partial(with_package_gates, tree))


def unchecked_packages(policy: Policy, path: str | None) -> tuple[Diagnostic, ...]:
    """A warning for each package of the workspace that no gate is for."""
    hint = "Give it a script that a table of workspace.gates runs, or put it in `workspace.skip`."
    return tuple(
        Diagnostic("package-unchecked", f"the package {folder} has no gate", hint, path)
        for folder in policy.packages.unchecked
    )


def config_on_disk(root: Path) -> str | None:
    """The config that the working tree holds, tracked or not."""
    if (root / CONFIG).is_file():
        return CONFIG
    pyproject = root / PYPROJECT
    if pyproject.is_file() and "[tool.truegreen" in text_of(pyproject.read_bytes()):
        return PYPROJECT
    return None


def written_policy(tree: Tree, root: Path) -> FoundPolicy | None:
    """The tree's config. One that is only on disk is refused: the user believes that it applies."""
    found = policy_in(tree)
    on_disk = config_on_disk(root)
    if on_disk is None:
        return found
    is_outranked = found is not None and found.path == PYPROJECT and on_disk == CONFIG
    if found is None or is_outranked:
        message = "this config is on disk but not in the tree that is being checked"
        hint = f"Run `git add {on_disk}`. A revision from before it needs it merged in."
        raise Refusal(Diagnostic("config-not-in-tree", message, hint, on_disk))
    return found


def policy_of(repository: Repository, tree: Tree) -> FoundPolicy:
    """The policy that a check of this tree follows: its config, or else the detected gates."""
    written = written_policy(tree, repository.root)
    if written is None:
        policy, warnings = detected_policy(repository, tree)
        return FoundPolicy(policy, None, tuple(warnings))
    _refuse_stale_edges(written, tree)
    return written


def require_shared_ledger(policy: Policy, path: str | None) -> SharedLedger:
    """The settings that `--publish` needs."""
    if policy.ledger is None:
        message = "--publish has no shared ledger to write to"
        hint = 'Add [ledger] to the config, with url = "s3://BUCKET/PREFIX" or a folder.'
        raise Refusal(Diagnostic("ledger-not-configured", message, hint, path))
    return policy.ledger


def unmatched_globs(
    table: str, globs: Mapping[str, tuple[str, ...] | None], tree: Tree, config_path: str | None
) -> list[Diagnostic]:
    """A problem for each glob, under these keys of a table, that matches nothing.

    Such a glob is probably a slip, and would make the check narrower than was meant.
    """
    hint = (
        "Correct or remove it. "
        "A glob starts at the repository's root, and `dir/**` is all in a folder."
    )
    problems = []
    for key, patterns in globs.items():
        if not patterns:
            continue
        for glob in unmatched(patterns, tree.blobs):
            message = f"{table}.{key}: {glob!r} matches nothing"
            problems.append(Diagnostic("glob-unmatched", message, hint, config_path))
    return problems


def all_needs(policy: Policy, name: str) -> list[str]:
    """The gates that this one needs, directly or not, each after those that it needs itself."""
    return with_needs(policy, policy.gates[name].needs)


def with_needs(policy: Policy, names: Iterable[str]) -> list[str]:
    """These gates and all that they need, each after those that it needs itself."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name in found:
            return
        for needed in policy.gates[name].needs:
            visit(needed)
        found[name] = None

    for name in names:
        visit(name)
    return list(found)


def _refuse_stale_edges(found: FoundPolicy, tree: Tree) -> None:
    """An edge of `select.map` or `select.loads` that leads nowhere would select too little."""
    select = found.policy.select
    problems = []
    for table, edges in (("select.map", select.map), ("select.loads", select.loads)):
        for source, targets in edges.items():
            key = f'"{source}"'
            problems += unmatched_globs(table, {key: (source,)}, tree, found.path)
            problems += unmatched_globs(table, {key: targets}, tree, found.path)
    if problems:
        stale = [Diagnostic("config-stale", one.message, one.hint, one.path) for one in problems]
        raise Refusal(*stale)
