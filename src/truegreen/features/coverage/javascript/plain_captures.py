"""Captures that Node wrote by itself, outside any run of ours."""

import os
import re
from pathlib import Path

from truegreen.model.captures import Capture, Layer
from truegreen.model.verdict import Diagnostic, Refusal

_NODE_CAPTURE = re.compile(r"coverage-(?P<process>\d+)-\d+-(?P<thread>\d+)\.json")


def layer_of_plain_captures(folder: Path, root: Path | str) -> Layer:
    """A layer for a folder that `NODE_V8_COVERAGE` named, while tests ran in `root`.

    It holds no texts and names no tests, so it is marked as unverified.
    """
    names = []
    if folder.is_dir():
        names = sorted(file.name for file in folder.glob("*.json"))
    if not names:
        hint = "Run the tests with NODE_V8_COVERAGE set to that folder."
        raise Refusal(Diagnostic("no-captures", f"there are no captures in {folder}", hint))
    captures = [Capture(file=name, test="", instance=_isolate(name)) for name in names]
    return Layer(
        gate="captures", tree="", root=os.path.realpath(root), captures=captures, unverified=True
    )


def _isolate(name: str) -> str:
    if parts := _NODE_CAPTURE.fullmatch(name):
        return f"{parts['process']}-{parts['thread']}"
    return name
