"""Follows unittest's loader, to learn which files are tests and which file each case came from."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from truegreen_imports import file_of
from truegreen_unittest_channel import Channel
from truegreen_unittest_turns import Turns

__unittest = True  # Keeps our frames out of its reports.


def wrap(owner: type, name: str, around: Callable[..., Any]) -> None:
    """Have a method call `around`, with the original and then its own arguments."""
    original = getattr(owner, name)

    def method(*given: Any, **named: Any) -> Any:
        return around(original, *given, **named)

    method.__name__ = name
    method.__dict__["__wrapped__"] = original
    setattr(owner, name, method)


def cases_in(test: Any) -> Iterator[Any]:
    """Every case of a suite, in order. To unittest, a suite is whatever can be iterated."""
    try:
        members = iter(test)
    except TypeError:
        if test is not None:
            yield test
        return
    for member in members:
        yield from cases_in(member)


class Loading:
    """A case belongs to the file that was being loaded when it turned up.

    So a module answers for all that its `load_tests` adds, such as doctests. A package answers only
    for what none of the files in it does.
    """

    def __init__(self, channel: Channel, turns: Turns) -> None:
        self._channel = channel
        self._turns = turns
        # The test files, in the order in which they were loaded.
        self.files: dict[str, None] = {}
        self.packages: list[str] = []
        # Some package has a `load_tests`.
        self.has_hook = False
        self.after_load: Callable[[], None] = lambda: None
        # By id, each case with its file. Holding the case keeps the id its own.
        self._owners: dict[int, tuple[object, str]] = {}
        self._depth = 0
        # The path that discovery is looking at, and the module that is being loaded.
        self._candidate = ""
        self._module: str | None = None
        self._is_over = False
        loader = unittest.TestLoader
        self._follow(loader, "_find_test_path", self._find)
        self._follow(loader, "_get_module_from_name", self._import)
        self._follow(loader, "loadTestsFromModule", self._load_module)
        self._follow(loader, "loadTestsFromTestCase", self._load_class)

    @property
    def is_busy(self) -> bool:
        """Whether some test file or package is being loaded just now."""
        return self._depth > 0

    def owner_of(self, case: object) -> str | None:
        """The case's file. One that a runner has copied goes by its class, if that is in one."""
        if known := self._owners.get(id(case)):
            return known[1]
        file = _path_of(sys.modules.get(type(case).__module__))
        if file in self.files:
            return file
        return None

    def close(self) -> None:
        """Let go of the cases. What is loaded from now on is some test's own affair."""
        self._is_over = True
        self._owners.clear()

    def _follow(self, loader: type, name: str, action: Callable[..., Any]) -> None:
        def around(load: Callable[..., Any], *given: Any, **named: Any) -> Any:
            if self._is_over or self._module:
                return load(*given, **named)
            self._depth += 1
            try:
                return action(lambda: load(*given, **named), _subject(given, named))
            finally:
                self._depth -= 1
                self.after_load()

        wrap(loader, name, around)

    def _find(self, load: Callable[[], Any], path: str) -> Any:
        self._candidate = os.path.abspath(path)
        package = f"{self._candidate}/__init__.py"
        found = load()
        if self._module:
            self._end_module(found[0])
        elif package in self.packages:
            self._assign(found[0], package)  # It failed to load, or was skipped.
        return found

    def _import(self, load: Callable[[], Any], name: str) -> Any:
        """Discovery has decided that the candidate is a package or a test file."""
        if not self._candidate.endswith(".py"):
            self.packages.append(f"{self._candidate}/__init__.py")
            self._turns.begin_package()
            return load()
        self._begin_module(self._candidate)
        if not self._channel.may_import(self._candidate):
            raise unittest.SkipTest("it is not to be imported")
        return load()

    def _load_module(self, load: Callable[[], Any], module: Any) -> Any:
        file = _path_of(module)
        if file is None or not file.endswith("/__init__.py"):
            return self._load_as(file, load)
        if hasattr(module, "load_tests"):
            # It may add cases only when the files in it have some, which in a listing none has.
            self.has_hook = True
            self._add_file(file)
        tests = load()
        self._assign(tests, file)
        return tests

    def _load_class(self, load: Callable[[], Any], kind: type) -> Any:
        if self.is_busy and self._depth > 1:
            return load()  # It is a package's.
        return self._load_as(_path_of(sys.modules.get(kind.__module__)), load)

    def _load_as(self, file: str | None, load: Callable[[], Any]) -> Any:
        if file is None:
            return load()
        self._begin_module(file)
        tests = None
        try:
            tests = load()
        finally:
            self._end_module(tests)
        return tests

    def _begin_module(self, file: str) -> None:
        self._module = file
        self._add_file(file)
        self._turns.begin_import(file)

    def _end_module(self, tests: object) -> None:
        if self._module:
            self._assign(tests, self._module)
            self._turns.end_import(self._module)
        self._module = None

    def _add_file(self, file: str) -> None:
        if file not in self.files:
            self.files[file] = None
            self._channel.tell("start", file)
            self._turns.add_file(file)

    def _assign(self, tests: object, file: str) -> None:
        for case in cases_in(tests):
            if id(case) not in self._owners:
                self._owners[id(case)] = (case, file)
                self._add_file(file)


def _subject(given: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """The first argument of a method of the loader, after the loader itself."""
    return (*given, *named.values())[1]


def _path_of(module: object) -> str | None:
    """A module that is installed, or has no file, is no test file of the project."""
    file = file_of(module)
    if file is None or "-packages/" in file or file.startswith(os.path.dirname(os.__file__)):
        return None
    return os.path.abspath(file)
