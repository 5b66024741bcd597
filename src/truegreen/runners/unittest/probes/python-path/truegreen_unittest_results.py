"""Listens to the result object of a run, and sends what became of each case."""

from __future__ import annotations

import re
import unittest
from collections import defaultdict
from collections.abc import Callable
from traceback import walk_tb
from typing import Any, NamedTuple

from truegreen_origins import was_importing
from truegreen_unittest_channel import Channel

# These run around a case. A failure in one is no finding of the case itself.
_FIXTURES = ("setUp", "tearDown", "asyncSetUp", "asyncTearDown", "_pre_setup", "_post_teardown")
# As unittest names the class or the module whose set-up has failed or skipped.
_SCOPE = re.compile(r"\w+ \((.*)\)")
_UNEXPECTED = "It passed, but is marked as an expected failure."


class _Case(NamedTuple):
    file: str | None
    title: str
    # The names of its module and its class.
    scopes: tuple[str, str]


class Results:
    """`cases` are all that are to run, each with its file. It keeps none of them alive."""

    def __init__(self, channel: Channel, result: Any, cases: list[tuple[Any, str | None]]) -> None:
        self._channel = channel
        # The file whose turn it is.
        self.file: str | None = None
        self._cases = {id(case): _describe(case, file) for case, file in cases}
        # For each file, by id, the cases of which nothing has been heard.
        self._unheard: dict[str | None, dict[int, _Case]] = defaultdict(dict)
        for key, case in self._cases.items():
            self._unheard[case.file][key] = case
        self._counts = {file: len(unheard) for file, unheard in self._unheard.items()}
        self._skipped_scopes: set[str] = set()
        listeners: dict[str, Callable[..., None]] = {
            "addSuccess": lambda test: self._on_outcome(test, "passed"),
            "addExpectedFailure": lambda test, error: self._on_outcome(test, "skipped"),
            "addUnexpectedSuccess": lambda test: self._fail(test, _UNEXPECTED, in_case=True),
            "addSkip": self._on_skip,
            "addFailure": self._on_error,
            "addError": self._on_error,
            "addSubTest": self._on_subtest,
            "stopTest": lambda test: self._forget(test),
        }
        for name, listener in listeners.items():
            if hasattr(result, name):
                _listen(result, name, listener)

    def settle(self, file: str) -> None:
        """Account for the cases that never started, which only a skipped set-up excuses."""
        for case in self._unheard.pop(file, {}).values():
            outcome = "skipped"
            if self._skipped_scopes.isdisjoint(case.scopes):
                outcome = "unknown"
            self._channel.tell("case", file, outcome=outcome, title=case.title)

    def shares_of(self, seconds: float) -> dict[str | None, float]:
        """Divide a run's time among its files, by how many cases each has."""
        total = sum(self._counts.values())
        return {file: seconds * count / total for file, count in self._counts.items()}

    def _forget(self, test: object) -> None:
        """Its id may soon be another object's."""
        self._cases.pop(id(test), None)

    def _hear_of(self, test: Any) -> _Case:
        """A subtest speaks for its case. What is no case of the suite belongs to the turn."""
        key = id(getattr(test, "test_case", test))
        case = self._cases.get(id(test)) or self._cases.get(key)
        if case is None:
            return _describe(test, self.file)
        self._unheard[case.file].pop(id(test), None)
        self._unheard[case.file].pop(key, None)
        return case._replace(title=_title(test, case.scopes[0]))

    def _on_outcome(self, test: Any, outcome: str) -> None:
        case = self._hear_of(test)
        self._channel.tell("case", case.file, outcome=outcome, title=case.title)

    def _on_skip(self, test: Any, reason: object = None) -> None:
        if scope := _scope_of_fixture(test):
            self._skipped_scopes.add(scope)
            return
        if self.file is None:
            # A parallel run tells of a skipped class by naming one of its cases.
            self._skipped_scopes.add(self._hear_of(test).scopes[1])
        self._on_outcome(test, "skipped")

    def _on_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self._hear_of(test)
            self._on_error(test, error, subtest)

    def _on_error(self, test: Any, error: Any, subtest: Any = None) -> None:
        message = unittest.TestResult()._exc_info_to_string(error, test)  # type: ignore[attr-defined]
        self._fail(test, message, in_case=_is_in_case(test, error[2]), subtest=subtest)

    def _fail(self, test: Any, message: str, *, in_case: bool, subtest: Any = None) -> None:
        case = self._hear_of(test)
        title = case.title
        if subtest is not None:
            title = _title(subtest, case.scopes[0])
        self._channel.fail(case.file, title, message, in_case=in_case)


def _listen(result: Any, name: str, listener: Callable[..., None]) -> None:
    original = getattr(result, name)

    def method(*given: Any, **named: Any) -> Any:
        listener(*given, *named.values())
        return original(*given, **named)

    setattr(result, name, method)


def _describe(test: Any, file: str | None) -> _Case:
    kind = type(test)
    module = kind.__module__
    return _Case(file, _title(test, module), (module, f"{module}.{kind.__qualname__}"))


def _title(test: Any, module: str) -> str:
    """A case's name within its file."""
    if not hasattr(test, "id"):
        return str(test)
    return str(test.id()).removeprefix(f"{module}.")


def _scope_of_fixture(test: Any) -> str | None:
    """The class or the module, if this only stands in for one's set-up or teardown."""
    if type(test).__name__ != "_ErrorHolder":
        return None
    found = _SCOPE.fullmatch(test.description)
    if found is None:
        return str(test.description)
    return found[1]


def _is_in_case(test: Any, entry: Any) -> bool:
    if _scope_of_fixture(test) or type(test).__name__ == "_FailedTest" or was_importing(entry):
        return False
    return not any(frame.f_code.co_name in _FIXTURES for frame, _ in walk_tb(entry))
