"""Notes the project's functions whose docstring, annotations or defaults are asked for.

Python raises no event for that. So those attributes of the function type are replaced by
properties that do the same and tell us. That is tried only on a Python that is known to bear it.
"""

from __future__ import annotations

import gc
import sys
from _weakref import ref
from types import CodeType, FrameType, FunctionType

from truegreen_callers import module_of

TYPE_CHECKING = False  # Each child would pay for importing typing.
if TYPE_CHECKING:
    from typing import Any

    from truegreen_types import Recorder

_ATTRIBUTES = ("__doc__", "__annotations__", "__annotate__", "__defaults__", "__kwdefaults__")
_PASSES_QUESTIONS_ON = ("inspect", "annotationlib")
# pytest takes only the names of parameters from a signature, and doctest only the examples from a
# docstring. Neither is part of a description. The probe only compares state.
_TAKES_NO_NOTICE = ("_pytest.compat", "doctest", "truegreen_state", "truegreen_objects")
# The guard and the property stand between `_on_asked` and the code that asks.
_OWN_FRAMES = 3
_RUNS_TO_BE_TUNED = 20
_ASKED_BY_ASK_FOR_EACH = 4


class _StandIn(property):
    """It passes for the descriptor that it replaces, since `typing` checks for that kind."""

    original: Any

    __class__: Any = property(lambda self: type(self.original))


class Descriptions:
    """Hears each question, whether Python code or native code asks it."""

    def __init__(self, watcher: Recorder) -> None:
        self._watcher = watcher
        # For each wrapper, the code of the functions whose description it was given.
        self._copied: dict[ref[FunctionType], list[CodeType]] = {}
        self._heard = 0

    def start(self) -> bool:
        """Replace the attributes, and return whether every read of one is then heard."""
        if hasattr(sys, "gettotalrefcount"):
            return False  # A debug build asserts that no built-in type changes, and would abort.
        # Python tunes code that has run often, so that it no longer looks an attribute up.
        for _ in range(_RUNS_TO_BE_TUNED):
            _ask_for_each(_ask_for_each)
        try:
            self._replace()
        except (AttributeError, KeyError, TypeError, ValueError):
            return False
        _ask_for_each(_ask_for_each)
        return self._heard == _ASKED_BY_ASK_FOR_EACH

    def _replace(self) -> None:
        """Each stand-in holds its original, so no cache of Python's is left with a dead pointer."""
        [namespace] = gc.get_referents(vars(FunctionType))
        abstract_methods = vars(type)["__abstractmethods__"]
        for name in _ATTRIBUTES:
            if name in namespace:
                namespace[name] = self._stand_in(namespace[name])
        # Setting this makes Python forget what it has cached of the type's attributes.
        abstract_methods.__set__(FunctionType, frozenset())
        abstract_methods.__delete__(FunctionType)

    def _stand_in(self, original: Any) -> _StandIn:
        on_asked = self._watcher.guarded(self._on_asked)

        def get(function: FunctionType) -> object:
            __tracebackhide__ = True
            on_asked(function)
            return original.__get__(function)

        stand_in = _StandIn(get, original.__set__, original.__delete__)
        stand_in.original = original
        return stand_in

    def _on_asked(self, function: FunctionType) -> None:
        if function is _ask_for_each:
            self._heard += 1
            return
        described = self._copied.get(ref(function), [])
        code = function.__code__
        if self._watcher.is_projects_code(code):
            described = [*described, code]
        if not described:
            return
        frame = sys._getframe(_OWN_FRAMES - 1)
        frame = frame.f_back or frame  # Native code may ask with no Python above it.
        if wrapper := _wrapper_being_made(frame):
            copied = self._copied.setdefault(ref(wrapper, self._copied.pop), [])
            copied += [code for code in described if all(code is not known for known in copied)]
            return
        while frame.f_back and module_of(frame) in _PASSES_QUESTIONS_ON:
            frame = frame.f_back
        if module_of(frame) not in _TAKES_NO_NOTICE:
            for code in described:
                self._watcher.note_function("described", code)


def _ask_for_each(function: Any) -> object:
    """Reads each attribute that every Python has."""
    described = (function.__doc__, function.__annotations__)
    return (described, function.__defaults__, function.__kwdefaults__)


def _wrapper_being_made(frame: FrameType) -> FunctionType | None:
    """`functools.wraps` only copies. If it copies to a function, we hear when that one is asked."""
    if frame.f_code.co_name != "update_wrapper" or module_of(frame) != "functools":
        return None
    wrapper = frame.f_locals.get("wrapper")
    if type(wrapper) is FunctionType:
        return wrapper
    return None
