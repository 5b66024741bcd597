"""Tells a lockfile that the project's own package manager never reads."""

from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child, parent
from truegreen.project.managers import ALL_JS_LOCKFILES, NODE_MANAGERS, NPM, YARN
from truegreen.project.package_json import PackageJson

_BY_NAME = {manager.name: manager for manager in NODE_MANAGERS}


def is_stray_lockfile(tree: Tree, path: str) -> bool:
    """Whether the manifest beside it names another manager, which has a lockfile there too."""
    owner = ALL_JS_LOCKFILES.get(basename(path))
    if owner not in NODE_MANAGERS:
        return False
    folder = parent(path)
    name, _ = PackageJson.in_tree(tree, folder).package_manager or ("", "")
    declared = _BY_NAME.get(name)
    if declared is None or declared == owner:
        return False
    if declared == NPM and owner == YARN:
        return False  # npm takes hints from a yarn.lock.
    return any(child(folder, lockfile) in tree.blobs for lockfile in declared.lockfiles)
