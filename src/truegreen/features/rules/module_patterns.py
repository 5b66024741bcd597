"""Patterns for modules: packages by name, and the tree's files by glob or by dotted name."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from truegreen.features.rules.evidence import Evidence
from truegreen.graph.code.files import is_code
from truegreen.graph.code.sources import Sources

_DOTTED = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
# An importer at the root, for resolving a name that no file imports.
_PYTHON_AT_ROOT = "__main__.py"


class ModulePattern:
    """A module as a rule names it. One that looks like a path and matches no file is a doubt."""

    def __init__(self, text: str, sources: Sources, evidence: Evidence) -> None:
        self.text = text
        self.package = text.removeprefix("npm:").removeprefix("node:").removesuffix("/**")
        self.files = frozenset(files_of_module(text, sources))
        if not self.files and _looks_like_path(text, sources):
            hint = f"If it was renamed, correct the rule. If it is a package, write npm:{text}."
            evidence.doubt("rule-file-gone", f"{text!r} matches no file", hint)

    def matches_package(self, importer: str, packages: Iterable[str]) -> bool:
        """Whether it names one of these packages, which `importer` imports."""
        return any_package_matches((self.package,), importer, packages)


def any_package_matches(patterns: Collection[str], importer: str, packages: Iterable[str]) -> bool:
    """A pattern covers all below its package: `a/b` in JavaScript, and `a.b` in Python."""
    below = "/*"
    if importer.endswith(".py"):
        below = ".*"
    for package in packages:
        for pattern in patterns:
            if fnmatchcase(package, pattern) or fnmatchcase(package, pattern + below):
                return True
    return False


def files_of_module(text: str, sources: Sources) -> list[str]:
    """The files of the tree that a module pattern stands for."""
    if "/" in text or is_code(text):
        return _files_at_path(text, sources)
    if _DOTTED.fullmatch(text):
        return _files_of_python_module(text, sources)
    return []


def _files_at_path(path: str, sources: Sources) -> list[str]:
    """A folder stands for all that is in it, and an extension may be left out."""
    glob = path
    if sources.tree.has_folder(path):
        glob = f"{path}/**"
    if files := sources.matching((glob,)):
        return files
    return list(filter(is_code, sources.matching((f"{path}.*",))))


def _files_of_python_module(dotted: str, sources: Sources) -> list[str]:
    """A package stands for all that is in it."""
    tree = sources.tree
    name = dotted.rpartition(".")[2]
    if not tree.has_suffix(f"{name}.py") and not tree.has_suffix(f"{name}/__init__.py"):
        return []  # This spares loading the resolver.
    modules = sources.imports.linker.module(dotted, _PYTHON_AT_ROOT)
    inits = [path for path in modules if path.endswith("/__init__.py")]
    folders = tuple(path.removesuffix("__init__.py") for path in inits)
    contents = [path for path in tree.blobs if path.startswith(folders)]
    return [*modules, *contents]


def _looks_like_path(text: str, sources: Sources) -> bool:
    top, slash, _ = text.partition("/")
    if slash and sources.tree.has_folder(top):
        return True
    if text.startswith(("@", "npm:")):
        return False
    return is_code(text) or text.endswith(("/", "/**"))
