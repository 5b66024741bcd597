"""Patterns for modules: packages by name, and the tree's files by glob or by Python's dotted name."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from truegreen.features.rules.evidence import Evidence
from truegreen.graph.code.sources import Sources, is_code

_DOTTED = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
# Stands at the root, for resolving a name that no file imports.
_PYTHON_AT_ROOT = "__main__.py"


def is_package_named(patterns: Iterable[str], importer: str, packages: Iterable[str]) -> bool:
    """A pattern covers all below its package: `a/b` in JavaScript, and `a.b` in Python."""
    below = ".*" if importer.endswith(".py") else "/*"
    return any(
        fnmatchcase(it, name) or fnmatchcase(it, name + below)
        for it in packages
        for name in patterns
    )


class ModulePattern:
    """One that is written as a path and matches no file makes the rule incomplete."""

    def __init__(self, text: str, sources: Sources, evidence: Evidence | None = None) -> None:
        self.text = text
        self.package = text.removeprefix("npm:").removeprefix("node:").removesuffix("/**")
        self.files = frozenset(_files(text, sources))
        if evidence and not self.files and _is_path(text, sources):
            hint = f"If it was renamed, correct the rule. If it is a package, write npm:{text}."
            evidence.doubt("rule-file-gone", f"{text!r} matches no file", hint)

    def names(self, importer: str, packages: Iterable[str]) -> bool:
        return is_package_named((self.package,), importer, packages)


def _is_path(text: str, sources: Sources) -> bool:
    top, slash, _ = text.partition("/")
    if slash and sources.tree.has_folder(top):
        return True
    return (is_code(text) or text.endswith(("/", "/**"))) and not text.startswith(("@", "npm:"))


def _files(text: str, sources: Sources) -> list[str]:
    tree = sources.tree
    if "/" in text or is_code(text):
        found = sources.matching((f"{text}/**" if tree.has_folder(text) else text,))
        return found or list(filter(is_code, sources.matching((f"{text}.*",))))
    if not (_DOTTED.fullmatch(text) and tree.has_suffix(".py")):
        return []
    name = text.rpartition(".")[2]
    if not (tree.has_suffix(f"{name}.py") or tree.has_suffix(f"{name}/__init__.py")):
        return []
    found = list(sources.imports.linker.module(text, _PYTHON_AT_ROOT))
    packages = tuple(
        path.removesuffix("__init__.py") for path in found if path.endswith("/__init__.py")
    )
    return [*found, *(path for path in tree.blobs if path.startswith(packages))]
