"""Finds the files and packages that a tsconfig extends. A native compiler reads them unseen."""

import re

from truegreen.git.tree import Tree
from truegreen.model.paths import basename
from truegreen.model.texts import text_of

_TSCONFIG_PATTERNS = (r"tsconfig[\w.-]*\.json", r"jsconfig[\w.-]*\.json")
_EXTENDS = re.compile(r'"extends"\s*:\s*("[^"]*"|\[[^\]]*\])')
_PACKAGE = re.compile(r"(?:.*node_modules/|(?=[\w@]))((?:@[^/]+/)?[^/]+)")


def extended_packages(tree: Tree) -> set[str]:
    """The packages that any of the `compiler_configs` extends."""
    matches = map(_PACKAGE.match, _targets_in(tree, compiler_configs(tree)))
    return {package[1] for package in matches if package}


def compiler_configs(tree: Tree) -> set[str]:
    """The tsconfigs, and each file with the name of one that they extend."""
    done: set[str] = set()
    waiting = {path for pattern in _TSCONFIG_PATTERNS for path in tree.named(pattern)}
    while waiting:
        done |= waiting
        for target in _targets_in(tree, waiting):
            stem = basename(target).removesuffix(".json")
            waiting |= tree.named(re.escape(f"{stem}.json")).keys()
        waiting -= done
    return done


def _targets_in(tree: Tree, paths: set[str]) -> list[str]:
    targets = []
    for _, content in tree.read_files(paths):
        for value in _EXTENDS.findall(text_of(content)):
            targets += re.findall(r'"([^"]+)"', value)
    return targets
