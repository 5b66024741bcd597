"""Finds a new import of a package that was installed by hand. A fresh clone's environment would lack it."""

import re
import sys
from collections.abc import Iterable

from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic
from truegreen.project.drift.finding import Drift
from truegreen.project.installed.interpreters import Python

_IMPORT = re.compile(r"^([ \t]*)(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))", re.MULTILINE)
# In a file that has one of these, an indented import may be one that it can do without.
_GUARD = re.compile(
    r"ImportError|ModuleNotFoundError|TYPE_CHECKING|find_spec|importorskip|except( Exception)?:"
)
_SCRIPT_WITH_OWN_REQUIREMENTS = "# /// script"


def undeclared_imports(tree: Tree, before: Tree, changed: list[str], python: Python) -> list[Drift]:
    """What the project imported before is supplied somehow, even if no manifest says how."""
    earlier = _imports(before, filter(before.find, changed))
    anew = {
        module: path for module, path in _imports(tree, changed).items() if module not in earlier
    }
    if not anew:
        return []
    for path in tree.blobs:
        for part in path.removesuffix(".py").split("/") if path.endswith(".py") else ():
            anew.pop(part, None)
    return _undeclared(tree, before, anew, python) if anew else []


def _undeclared(tree: Tree, before: Tree, modules: dict[str, str], python: Python) -> list[Drift]:
    from truegreen.project.drift.requirements import Environment

    environment = Environment(python)
    if not environment.asked_for(tree):
        return []
    unneeded = environment.unneeded(tree, set(environment.installed) - {"pytest", "pip"})
    suspects = {
        module: name
        for name in unneeded
        for module in environment.spellings(name)
        if module in modules
    }
    if not suspects:
        return []
    supplied = set(_imports(before, (path for path in before.blobs if path.endswith(".py"))))
    for name in set(environment.installed).difference(
        unneeded
    ):  # Several packages can share a namespace.
        supplied |= environment.spellings(name)
    drifts = []
    for module in sorted(suspects.keys() - supplied):
        message = f"it imports {module}, but no manifest asks for {suspects[module]}, so a fresh clone would lack it"
        hint = "Add it to pyproject.toml or to a requirements file, and stage that."
        drifts.append(Drift(Diagnostic("dependency-drift", message, hint, modules[module]), True))
    return drifts


def _imports(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    """The top-level modules that these files need from outside the standard library, each with one such file."""
    found: dict[str, str] = {}
    for path, content in tree.read_files(path for path in paths if path not in tree.submodules):
        text = content.decode(errors="replace")
        if _SCRIPT_WITH_OWN_REQUIREMENTS in text:
            continue
        is_guarded = bool(_GUARD.search(text))
        for indent, source, listed in _IMPORT.findall(text):
            if not (indent and is_guarded):
                names = re.findall(r"(?:^|,) *(\w+)", source or listed)
                found |= {name: path for name in names if name not in sys.stdlib_module_names}
    return found
