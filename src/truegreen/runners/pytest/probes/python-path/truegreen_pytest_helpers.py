"""Tells a module that only serves other test files from one whose tests have gone missing."""

from __future__ import annotations

import sys
from collections.abc import Collection
from types import FunctionType, ModuleType


def is_helper(file: str, test_files: Collection[str]) -> bool:
    """Whether it defines nothing that is named like a test, and another test file imports from it.

    A conftest counts as such a file.
    """
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    own = [module for module in modules if _file_of(module) == file]
    offered = {id(module) for module in own}
    for module in own:
        definitions = _definitions(module)
        if any(name.lower().startswith("test") for name in definitions):
            return False
        offered.update(map(id, definitions.values()))
    for module in modules:
        other = _file_of(module)
        is_user = other != file and (other in test_files or other.endswith("/conftest.py"))
        if is_user and not offered.isdisjoint(map(id, vars(module).values())):
            return True
    return False


def _file_of(module: ModuleType) -> str:
    return str(vars(module).get("__file__"))


def _definitions(module: ModuleType) -> dict[str, object]:
    """Its own functions and classes. No other value is touched, since it may be a lazy proxy."""
    return {
        name: value
        for name, value in vars(module).items()
        if issubclass(type(value), (FunctionType, type)) and value.__module__ == module.__name__
    }
