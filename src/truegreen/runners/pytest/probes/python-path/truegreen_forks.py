"""Turns one pytest into a run of its own for each test file.

The runs share only Python's start and pytest's import. The fork comes before any conftest or
installed plugin is loaded, so no thread, fixture or capture is carried across it.
"""

from __future__ import annotations

import gc
import json
import os
from typing import Any


def fork_for_each_file(request: dict[str, Any]) -> int:
    """Returns only in a child, with the position of its file."""
    waiting = list(reversed(range(len(request["tests"]))))
    running: dict[int, int] = {}
    worst = 0
    gc.freeze()  # Else each child's collector would copy every page.
    while waiting or running:
        if waiting and len(running) < request["workers"]:
            position = waiting.pop()
            pid = os.fork()
            if pid == 0:
                return position
            running[pid] = position
            continue
        pid, status = os.wait()
        if pid in running:
            code = os.waitstatus_to_exitcode(status)
            if code != 0:
                worst = 1
            _send(request, event="exited", test=running.pop(pid), code=code)
    _send(request, event="finish")
    os._exit(worst)


def _send(request: dict[str, Any], **fact: object) -> None:
    with open(request["answers"], "a") as answers:
        answers.write(f"{json.dumps(fact)}\n")
