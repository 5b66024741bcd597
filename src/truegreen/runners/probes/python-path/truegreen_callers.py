"""Tells on whose behalf the system is being called."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType, MethodType

# Modules that only pass a call on.
_PASSES_CALLS_ON = (
    "os",
    "posixpath",
    "genericpath",
    "pathlib",
    "subprocess",
    "truegreen_watch",
    "truegreen_children",
    "truegreen_journal",
    "truegreen_callers",
    "truegreen_natives",
    "truegreen_packages",
    "truegreen_quotes",
    "linecache",
    "tokenize",
    "inspect",
    "traceback",
    "warnings",
    "_py_warnings",
    "glob",
    "shutil",
)
# How the names begin of those of their functions that do not show a file's size.
_ASKS_ONLY = (
    "exists",
    "lexists",
    "is",
    "realpath",
    "_joinrealpath",
    "resolve",
    "walk",
    "_walk",
    "same",
)
# These take only their own tables from a `pyproject.toml`, as the planner knows.
_READS_OWN_SETTINGS = ("_pytest.config.findpaths", "coverage.config", "coverage.tomlconfig")
# These show only the lines at which code was running.
_SHOWS_LINES = ("traceback", "warnings", "_py_warnings")
_LOOPS_OF_POOLS = (("concurrent.futures.thread", "_worker"), ("anyio._backends._asyncio", "run"))
_TAKES_ONLY_LINE_NUMBERS = (("fastapi.routing", "_extract_endpoint_context"),)


def module_of(frame: FrameType | None) -> str:
    """The name of the module whose code the frame runs."""
    if frame is None:
        return ""
    return str(frame.f_globals.get("__name__"))


def _frames_to_caller() -> list[FrameType]:
    frames = [sys._getframe()]
    while frames[-1].f_back and module_of(frames[-1]).partition(".")[0] in _PASSES_CALLS_ON:
        frames.append(frames[-1].f_back)
    return frames


def caller() -> FrameType:
    """The nearest frame that did more than pass the call on."""
    return _frames_to_caller()[-1]


def quoted_code(is_projects: Callable[[str], bool]) -> CodeType | None:
    """The code of the named function whose text `inspect` is fetching, if that is what goes on.

    The project's own code may compare the line number in any way, so it must ask for text alone.
    """
    *between, asker = _frames_to_caller()
    steps = {step.f_code.co_name: step for step in between if module_of(step) == "inspect"}
    if "getsourcelines" not in steps:
        return None
    if "getsource" not in steps and is_projects(asker.f_code.co_filename):
        return None
    subject = steps["getsourcelines"].f_locals.get("object")
    if type(subject) is MethodType:
        subject = subject.__func__
    if type(subject) is not FunctionType or subject.__code__.co_name.startswith("<"):
        return None
    return subject.__code__


def shown_line() -> int | None:
    """The line that a traceback or a warning is fetching to show it, if that is what goes on."""
    frames = _frames_to_caller()
    for frame, asker in zip(frames, frames[1:]):  # noqa: B905, RUF007 -- Not in Python 3.9.
        is_for_one_line = module_of(frame) == "linecache" and frame.f_code.co_name == "getline"
        if is_for_one_line and module_of(asker) in _SHOWS_LINES:
            line = frame.f_locals.get("lineno")
            if type(line) is int:
                return line
    return None


def takes_only_line_number(frame: FrameType) -> bool:
    """Whether this caller of `inspect` is known to drop the text that it is given."""
    return (module_of(frame), frame.f_code.co_name) in _TAKES_ONLY_LINE_NUMBERS


def threads_at_work() -> set[int]:
    """The other threads, less those of a pool that wait for a job. These hold nothing of a test."""
    frames = sys._current_frames()
    del frames[get_ident()]
    return {thread for thread, frame in frames.items() if not _waits_for_job(frame)}


def _waits_for_job(frame: FrameType) -> bool:
    while frame.f_back and module_of(frame) in ("threading", "queue"):
        frame = frame.f_back
    is_outermost = module_of(frame.f_back) == "threading"
    return is_outermost and (module_of(frame), frame.f_code.co_name) in _LOOPS_OF_POOLS


def is_shown_entries(frame: FrameType) -> bool:
    """Whether the code that calls `os.scandir` may ask an entry for more than its name and kind."""
    package = module_of(frame).partition(".")[0]
    return (
        package not in _PASSES_CALLS_ON
        and package != "_pytest"
        and not package.startswith("truegreen_")
    )


def as_meant(kind: str, path: str) -> str | None:
    """The kind of fact that an access comes to, given who made it.

    None if it says nothing about the test, as when the import system was only finding its way.
    """
    *between, frame = _frames_to_caller()
    module = module_of(frame)
    functions = [step.f_code.co_name for step in between]
    if any(name.startswith("_rmtree") for name in functions):
        return None  # Its names are not from the working folder.
    if kind == "measured" and "checkcache" in functions:
        return None  # `linecache` only drops stale lines, as before each doctest.
    if module == "zipimport" and path.endswith(".py"):
        return None  # A script is first tried as an archive.
    if module in _READS_OWN_SETTINGS and path.endswith("/pyproject.toml"):
        return "probed"

    if module == "doctest" and frame.f_code.co_name == "find" and kind in ("read", "measured"):
        return "aside"  # It takes the examples from docstrings, and only their line numbers here.

    if module == "truegreen_sharing" and kind == "read":
        return "aside"  # It searches a module's text, and runs none of it.
    if module == "click.types" and kind == "measured":
        return "probed"  # A `Path` option takes only the mode.

    is_ours = module.startswith("truegreen_")
    is_import = "importlib._bootstrap" in module or module.startswith("_frozen_importlib")
    if kind == "read":
        if is_ours or _reads_to_compile(frame, is_import):
            return "compiled"
        return kind
    if is_import or is_ours:
        return None
    if kind == "listed" and module.startswith(("importlib.metadata", "importlib_metadata")):
        return None
    if kind == "measured" and any(name.startswith(_ASKS_ONLY) for name in functions):
        return "probed"
    return kind


def _reads_to_compile(frame: FrameType, is_import: bool) -> bool:
    """Whether this is the import system, or pytest's rewriter, fetching a module's source."""
    if is_import and frame.f_back and frame.f_back.f_code.co_name == "get_code":
        return True
    return frame.f_code.co_name == "_rewrite_test"
