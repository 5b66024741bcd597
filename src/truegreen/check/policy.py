"""Finds the policy of a tree."""

from collections.abc import Iterator
from pathlib import Path

from truegreen.config.ledger import SharedLedger
from truegreen.config.load import CONFIG, PYPROJECT, load_policy
from truegreen.config.schema import Policy, WrittenPolicy
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.globs import unmatched
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.runners.registry import RUNNERS


def policy_in(tree: Tree) -> tuple[Policy, str] | None:
    """The tree's config and its path."""
    for path in (CONFIG, PYPROJECT):
        if tree.find(path) and (policy := load_policy(path, tree.read(path), RUNNERS)):
            return policy, path
    return None


def config_on_disk(root: Path) -> str | None:
    return next((path for path in (CONFIG, PYPROJECT) if _on_disk(root, path)), None)


def written_policy(tree: Tree, root: Path) -> tuple[Policy, str] | None:
    """A config that is only on disk is an error: the user believes that it applies."""
    found, path = policy_in(tree), config_on_disk(root)
    if path and (not found or (path, found[1]) == (CONFIG, PYPROJECT)):
        message = "this config is on disk but not in the tree that is being checked"
        hint = f"Run `git add {path}`. A revision from before it needs it merged in."
        raise Refusal(Diagnostic("config-not-in-tree", message, hint, path))
    return found


def policy_of(repository: Repository, tree: Tree) -> tuple[Policy, str | None, list[Diagnostic]]:
    """The policy, its path, and warnings. With no config, the gates that `init` would write."""
    if written := written_policy(tree, repository.root):
        _refuse_stale_edges(written[0], tree, written[1])
        return *written, []
    from truegreen.runners.detection.gates import detect_gates

    detected = detect_gates(repository, tree)
    return WrittenPolicy(gates=detected.gates).resolve(RUNNERS), None, detected.warnings()


def require_shared_ledger(policy: Policy, path: str | None) -> SharedLedger:
    if policy.ledger is None:
        hint = 'Add [ledger] to the config, with url = "s3://BUCKET/PREFIX" or a folder.'
        raise Refusal(
            Diagnostic(
                "ledger-not-configured", "--publish has no shared ledger to write to", hint, path
            )
        )
    return policy.ledger


def unmatched_globs(
    table: str, globs: dict[str, tuple[str, ...] | None], tree: Tree, path: str | None
) -> Iterator[Diagnostic]:
    """A glob that matches nothing is probably a slip, and would make the check narrower than was meant."""
    for key, patterns in globs.items():
        for glob in unmatched(patterns, tree.blobs) if patterns else ():
            hint = "Correct or remove it. A glob starts at the repository's root, and `dir/**` is all in a folder."
            yield Diagnostic(
                "glob-unmatched", f"{table}.{key}: {glob!r} matches nothing", hint, path
            )


def _on_disk(root: Path, path: str) -> bool:
    file = root / path
    return file.is_file() and (path == CONFIG or "[tool.truegreen" in text_of(file.read_bytes()))


def _refuse_stale_edges(policy: Policy, tree: Tree, path: str) -> None:
    stale = [
        Diagnostic("config-stale", found.message, found.hint, path)
        for table, edges in (("map", policy.select.map), ("loads", policy.select.loads))
        for source, targets in edges.items()
        for globs in ((source,), targets)
        for found in unmatched_globs(f"select.{table}", {f'"{source}"': globs}, tree, path)
    ]
    if stale:
        raise Refusal(*stale)
