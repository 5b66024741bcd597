"""The gates that a tree's own files call for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from truegreen.config.schema import Gate
from truegreen.runners.detect import detect_test_gates
from truegreen.snapshot.tree import Tree
from truegreen.state.codec import loads

_SCRIPTS = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "types:check", "check:types"),
}
# A gate that rewrites files fails, and one that watches never ends.
_UNSUITED = re.compile(r"--(fix|write|watch|apply)\b|\blint-staged\b")
_ESLINT_CONFIGS = (
    *(f"eslint.config.{end}" for end in ("js", "mjs", "cjs", "ts")),
    ".eslintrc.json",
    ".eslintrc.js",
    ".eslintrc.cjs",
)


class _Manifest(Struct, rename="camel"):
    scripts: dict[str, object] = {}
    dev_dependencies: dict[str, object] = {}


def detect_gates(tree: Tree) -> dict[str, Gate]:
    linters = {name: Gate(run=command) for name, command in (*_js_linters(tree), *_python_linters(tree))}
    return linters | detect_test_gates(tree)


def _js_linters(tree: Tree) -> Iterator[tuple[str, str]]:
    try:
        manifest = loads(tree.read("package.json"), _Manifest)
    except (KeyError, ValueError):
        return
    manager = "pnpm" if tree.find("pnpm-lock.yaml") else "yarn" if tree.find("yarn.lock") else "npm"
    usable = {name for name, text in manifest.scripts.items() if not _UNSUITED.search(str(text))}
    found = {
        gate: f"{manager} run {script}" for gate, names in _SCRIPTS.items() for script in names if script in usable
    }
    if "lint" not in found and "eslint" in manifest.dev_dependencies and any(map(tree.find, _ESLINT_CONFIGS)):
        found["lint"] = "eslint ."
    yield from found.items()


def _python_linters(tree: Tree) -> Iterator[tuple[str, str]]:
    """A tool counts if the project both configures it and depends on it, and so has it installed."""
    files = (
        "pyproject.toml",
        "setup.cfg",
        "mypy.ini",
        "requirements.txt",
        "requirements-dev.txt",
        "dev-requirements.txt",
    )
    text = "\n".join(tree.read(path).decode(errors="replace") for path in files if tree.find(path))

    def required(tool: str) -> bool:
        return bool(re.search(rf"""(?m)(^|["']){tool}\s*($|["'\[=<>~!])""", text))

    if required("ruff") and ("[tool.ruff" in text or tree.find("ruff.toml") or tree.find(".ruff.toml")):
        yield "ruff", "ruff check --no-fix ."
    if required("mypy") and re.search(r"(?m)^\[(tool\.)?mypy\]\s*\n([^\[\n].*\n|\s*\n)*?(files|packages) *=", text):
        yield "mypy", "mypy"
