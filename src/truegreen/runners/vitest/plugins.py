"""vite's plugins: which of them are known to be plain, and whether the others did anything."""

import re

from truegreen.model.usage import BY_RUNNER
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import UsageBuilder

# Plugins that take part in loading modules, yet follow only the imports that a file spells out.
# The probe reads this pattern too.
PLAIN_PLUGINS = (
    r"^((vite|vitest|builtin|native):|(alias|vitest|swc|solid|vite-tsconfig-paths)$"
    r"|vite-plugin-svelte(?!kit)|vite-plugin-svgr$|@tailwindcss/vite:|preact:|prefresh$)"
)
_ANY_MODULE = ""


def unknown_plugins(names: list[str]) -> list[str]:
    """Those that may load code which no import names, or act on a comment."""
    return [name for name in names if not re.match(PLAIN_PLUGINS, name)]


def note_idle_plugins(usage: UsageBuilder, _test: str, _texts: Texts) -> None:
    """Mark a test if the unknown plugins were offered each of its modules, and left all alone."""
    served = {path for path, loader in usage.started if loader.startswith(BY_RUNNER)}
    if not served or not served <= usage.passed_plugins:
        return
    used = {_ANY_MODULE, *usage.modules, *usage.read, *usage.lent}
    usage.plugins_idle = used.isdisjoint(usage.handled_by_plugins)
