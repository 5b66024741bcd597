"""Finds a new import of a package that was installed by hand, which a fresh clone would lack."""

from truegreen.git.tree import Tree
from truegreen.project.drift.finding import Drift, dependency_drift
from truegreen.project.drift.imports import imported_modules
from truegreen.project.drift.python_environment import Environment
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.python_search import USUAL_TEST_TOOL

# An environment has these whether or not a manifest names them.
_TAKEN_FOR_GRANTED = {USUAL_TEST_TOOL, "pip"}


def undeclared_among(
    modules: dict[str, str], tree: Tree, before: Tree, python: Python
) -> list[Drift]:
    """`modules` gives a file that imports each. A project without requirements is left alone."""
    environment = Environment(python)
    if not environment.asked_for(tree):
        return []
    unneeded = environment.unneeded(tree, environment.installed.keys() - _TAKEN_FOR_GRANTED)
    suspects = {}
    for package in unneeded:
        for module in environment.spellings(package) & modules.keys():
            suspects[module] = package
    if not suspects:
        return []
    supplied = _supplied_modules(before, environment, unneeded)
    hint = "Add it to pyproject.toml or to a requirements file, and stage that."
    drifts = []
    for module in sorted(suspects.keys() - supplied):
        message = (
            f"it imports {module}, but no manifest asks for {suspects[module]},"
            " so a fresh clone would lack it"
        )
        drifts.append(dependency_drift(modules[module], message, hint))
    return drifts


def _supplied_modules(before: Tree, environment: Environment, unneeded: list[str]) -> set[str]:
    # What the project imported before is supplied somehow, even if no manifest says how.
    sources = [path for path in before.blobs if path.endswith(".py")]
    supplied = set(imported_modules(before, sources))
    # Several packages can share a namespace.
    for package in environment.installed.keys() - unneeded:
        supplied |= environment.spellings(package)
    return supplied
