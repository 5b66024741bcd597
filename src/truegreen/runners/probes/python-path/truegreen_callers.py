"""Tells on whose behalf the system is being called."""

from __future__ import annotations

import sys
from types import FrameType

# Modules that only pass a call on, and those of their functions that do not show a file's size.
_PASSES_CALLS_ON = (
    *("os", "posixpath", "genericpath", "pathlib", "subprocess"),
    *(
        "truegreen_watch",
        "truegreen_children",
        "truegreen_journal",
        "truegreen_callers",
        "truegreen_natives",
    ),
    *(
        "linecache",
        "tokenize",
        "inspect",
        "traceback",
        "warnings",
        "_py_warnings",
        "glob",
        "shutil",
    ),
)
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


def module_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def _frames_to_caller() -> list[FrameType]:
    frames = [sys._getframe()]
    while frames[-1].f_back and module_of(frames[-1]).partition(".")[0] in _PASSES_CALLS_ON:
        frames.append(frames[-1].f_back)
    return frames


def caller() -> FrameType:
    """The nearest frame that did more than pass the call on."""
    return _frames_to_caller()[-1]


def is_shown_entries(frame: FrameType) -> bool:
    """Whether the code that calls `os.scandir` may ask an entry for more than its name and kind."""
    package = module_of(frame).partition(".")[0]
    return (
        package not in _PASSES_CALLS_ON
        and package != "_pytest"
        and not package.startswith("truegreen_")
    )


def as_meant(kind: str, path: str) -> str | None:
    """What an access comes to, given who made it. None if the import system was only finding its way."""
    *between, frame = _frames_to_caller()
    module, function = module_of(frame), frame.f_code.co_name
    is_import = "importlib._bootstrap" in module or module.startswith("_frozen_importlib")
    if any(
        step.f_code.co_name.startswith("_rmtree") for step in between
    ):  # Its names are not from the working folder.
        return None
    if module == "zipimport" and path.endswith(".py"):  # A script is first tried as an archive.
        return None
    if kind == "read":
        is_load = (
            is_import and frame.f_back is not None and frame.f_back.f_code.co_name == "get_code"
        )
        return (
            "compiled"
            if is_load or function == "_rewrite_test" or module.startswith("truegreen_")
            else kind
        )
    if is_import or module.startswith("truegreen_"):
        return None
    if kind == "listed" and module.startswith(("importlib.metadata", "importlib_metadata")):
        return None
    is_look = any(step.f_code.co_name.startswith(_ASKS_ONLY) for step in between)
    return "probed" if kind == "measured" and is_look else kind
