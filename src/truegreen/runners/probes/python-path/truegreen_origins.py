"""Where a module or an exception comes from, as the probe of each Python runner must tell."""

from __future__ import annotations

import sys
from types import TracebackType


def editable_mappings() -> dict[str, str | None]:
    """Where the import hooks of editable installs find each package. None if one does not say."""
    found: dict[str, str | None] = {}
    for finder in sys.meta_path:
        name = getattr(finder, "__module__", "")
        if "editable" in name:
            found.update(getattr(sys.modules.get(name), "MAPPING", {name: None}))
    return found


def was_importing(entry: TracebackType | None) -> bool:
    """Whether an exception came out of the top level of a module that was being imported."""
    while entry:
        frame = entry.tb_frame
        spec = frame.f_globals.get("__spec__")
        if frame.f_code.co_name == "<module>" and getattr(spec, "origin", None):
            return bool(frame.f_globals.get("__name__") != "__main__")
        entry = entry.tb_next
    return False
