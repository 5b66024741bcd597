"""Notes where exceptions arose, since coverage.py records their way out as if it were a branch."""

from __future__ import annotations

import dis
import sys
import threading
from types import CodeType, FrameType
from typing import Any

_LEAVES = (dis.opmap.get("RETURN_VALUE"), dis.opmap.get("YIELD_VALUE"))
_TAKES_NEXT = (dis.opmap.get("FOR_ITER"), dis.opmap.get("SEND"))


class Raises:
    """Watches for exceptions.

    Python 3.11 can show only those that leave a function, and those only to a profiler.
    """

    def __init__(self) -> None:
        found: set[tuple[CodeType, str, int, bool]] = set()
        self._found = found
        self._is_blind = False

        # Code objects that differ only in their file are equal.
        def on_raise(code: CodeType, offset: int, error: BaseException) -> None:
            if not (isinstance(error, StopIteration) and code.co_code[offset] in _TAKES_NEXT):
                found.add((code, code.co_filename, offset, isinstance(error, StopAsyncIteration)))

        def profile(frame: FrameType, event: str, value: object) -> None:
            if value is None and event == "return":
                code = frame.f_code
                if code.co_code[frame.f_lasti] not in _LEAVES:
                    found.add((code, code.co_filename, frame.f_lasti, False))

        monitoring: Any = getattr(sys, "monitoring", None)
        self._profile = None if monitoring else profile
        if monitoring:
            tool = next(number for number in (4, 3) if not monitoring.get_tool(number))
            monitoring.use_tool_id(tool, "truegreen")
            monitoring.register_callback(tool, monitoring.events.RAISE, on_raise)
            monitoring.set_events(tool, monitoring.events.RAISE)
        else:
            threading.setprofile(profile)
            sys.setprofile(profile)

    def on_new_profiler(self, caller: FrameType) -> None:
        """Another's profiler takes the place of ours, so exceptions go unseen."""
        if self._profile and caller.f_globals.get("__name__") not in ("threading", __name__):
            self._is_blind = True

    def take(self) -> tuple[str, list[tuple[str, int, bool]]]:
        """Which exceptions could be seen since the last call, and where each arose.

        A place is a file, a line, and whether the exception ends an `async for`.
        """
        seen = self._visible()
        if self._profile and not sys.getprofile():
            sys.setprofile(self._profile)
        self._is_blind = sys.getprofile() is not self._profile
        places = []
        while self._found:
            code, name, offset, is_stop = self._found.pop()
            # No generator here: closing one raises, which would add to `_found` for ever.
            lines = [line for start, end, line in code.co_lines() if start <= offset < end]
            line = lines[0] if lines else None
            places.append((name, line or 0, is_stop))
        return seen, places

    def _visible(self) -> str:
        if not self._profile:
            return "all"
        if self._is_blind or not sys.getprofile():
            return "none"
        return "escaping"
