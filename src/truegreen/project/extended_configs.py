"""Finds the packages whose settings a tsconfig extends. A native compiler reads them unseen."""

import re

from truegreen.git.tree import Tree
from truegreen.model.paths import basename
from truegreen.model.texts import text_of

_TSCONFIG_PATTERNS = (r"tsconfig[\w.-]*\.json", r"jsconfig[\w.-]*\.json")
_EXTENDS = re.compile(r'"extends"\s*:\s*("[^"]*"|\[[^\]]*\])')
_PACKAGE = re.compile(r"(?:.*node_modules/|(?=[\w@]))((?:@[^/]+/)?[^/]+)")


def extended_packages(tree: Tree) -> set[str]:
    """A config may extend another of the tree, so each file with that one's name is read too."""
    packages = set()
    done: set[str] = set()
    waiting = {path for pattern in _TSCONFIG_PATTERNS for path in tree.named(pattern)}
    while waiting:
        done |= waiting
        for target in _targets_in(tree, waiting):
            if package := _PACKAGE.match(target):
                packages.add(package[1])
            stem = basename(target).removesuffix(".json")
            waiting |= tree.named(re.escape(f"{stem}.json")).keys()
        waiting -= done
    return packages


def _targets_in(tree: Tree, paths: set[str]) -> list[str]:
    targets = []
    for _, content in tree.read_files(paths):
        for value in _EXTENDS.findall(text_of(content)):
            targets += re.findall(r'"([^"]+)"', value)
    return targets
