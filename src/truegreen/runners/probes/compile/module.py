"""Compiles modules with the project's Python, before and after an edit, and runs none of them."""

from __future__ import annotations

import json
import sys
from pathlib import Path


def error_in(source: str) -> str | None:
    """Why the source does not compile, if it does not."""
    try:
        compile(source, "<edited>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return str(getattr(error, "msg", error))
    return None


def judge(module: dict[str, str]) -> str | None:
    """The error that the edit has brought in. A module that never compiled has none."""
    if error_in(module["before"]):
        return None
    return error_in(module["after"])


if __name__ == "__main__":
    request, answer = map(Path, sys.argv[1:])
    answer.write_text(json.dumps([judge(module) for module in json.loads(request.read_bytes())]))
