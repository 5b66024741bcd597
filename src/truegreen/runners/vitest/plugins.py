"""vite's plugins: which of them are known to be plain, and whether the others did anything."""

import re

from truegreen.model.usage import BY_RUNNER
from truegreen.runners.recording.texts import Texts
from truegreen.runners.recording.usage_builder import UsageBuilder

_OF_VITE = (
    "asset(-import-meta-url)?",
    "build-html",
    "bundled-dev-client-imports",
    "client-inject",
    "css(-analysis|-post)?",
    "define",
    "dynamic-import-vars",
    "esbuild",
    "html-inline-proxy",
    "import-(analysis|glob)",
    "json",
    "modulepreload-polyfill",
    "optimized-deps",
    "oxc",
    "pre-alias",
    "resolve(-dev)?",
    "wasm-(fallback|helper)",
    "worker(-import-meta-url)?",
    # Its makers' compilers for frameworks. `react-babel` is not one: it runs any Babel plugin.
    "vue(-jsx)?",
    "react-(refresh.*|virtual-preamble|swc.*)",
    "react:.*",
)
# These compile each part of a module by itself, and heed no comment but the usual pragmas. The
# probe reads this pattern too, and watches every other plugin.
PLAIN_COMPILERS = (
    rf"^(vite:({'|'.join(_OF_VITE)})$|(vitest|builtin|native):"
    r"|(alias|vitest|swc|solid|vite-tsconfig-paths)$"
    r"|vite-plugin-svelte(?!kit)|vite-plugin-svgr$|@tailwindcss/vite:|preact:|prefresh$)"
)
_ANY_MODULE = ""


def unknown_compilers(names: list[str]) -> list[str]:
    """The plugins that may act on a comment, or on a function that never runs."""
    return [name for name in names if not re.match(PLAIN_COMPILERS, name)]


def unknown_loaders(names: list[str]) -> list[str]:
    """Those of them that may also load code which no import names."""
    return [name for name in unknown_compilers(names) if not name.startswith("vite:")]


def note_idle_plugins(usage: UsageBuilder, _test: str, _texts: Texts) -> None:
    """Mark a test if the unknown plugins were offered each of its modules, and left all alone."""
    served = {path for path, loader in usage.started if loader.startswith(BY_RUNNER)}
    if not served or not served <= usage.passed_plugins:
        return
    used = {_ANY_MODULE, *usage.modules, *usage.read, *usage.lent}
    usage.plugins_idle = used.isdisjoint(usage.handled_by_plugins)
