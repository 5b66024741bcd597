"""The gates that a tree's own files call for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from truegreen.config.schema import Gate, Sandbox
from truegreen.runners.detect import detect_test_gates
from truegreen.runners.detection.scripts import NeedsShell, steps
from truegreen.sandbox.supplies import Supplier
from truegreen.sandbox.toolchain import which
from truegreen.snapshot.repository import Repository
from truegreen.snapshot.tree import Tree
from truegreen.state.cache import Cache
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


class Detected(Struct, frozen=True):
    gates: dict[str, Gate]
    # Gates that could only be incomplete here, each with the program that is not installed.
    dormant: dict[str, tuple[Gate, str]]


def detect_gates(repository: Repository, tree: Tree) -> Detected:
    """The tests always get a gate. A further check gets one if its programs are installed."""
    manifest, tests = _manifest(tree), detect_test_gates(tree)
    supplier = Supplier(repository, tree, Sandbox(), Cache.shared())
    python_linters = dict(_python_linters(tree))
    found = {name: Gate(run=command) for name, command in (*_js_linters(tree, manifest), *python_linters.items())}
    tested = {gate.dir for gate in tests.values() if gate.runner}
    dormant: dict[str, tuple[Gate, str]] = {}
    for name, gate in (found | tests).items():
        if isinstance(gate.run, str) and (name in found or gate.dir in tested):
            supplies = supplier.for_gate(gate)
            # Another environment's mypy would not see the project's packages.
            path = supplies.python.script_folders if name in python_linters and supplies.python else supplies.path
            missing = (word for word in _programs(gate.run, manifest) if "/" not in word and not which(word, path))
            if program := next(missing, None):
                dormant[name] = gate, program
    return Detected({name: gate for name, gate in (found | tests).items() if name not in dormant}, dormant)


def _manifest(tree: Tree) -> _Manifest:
    try:
        return loads(tree.read("package.json"), _Manifest)
    except (KeyError, ValueError):
        return _Manifest()


def _programs(command: str, manifest: _Manifest) -> list[str]:
    """What a command starts, by way of the package's scripts. One that needs a shell names nothing for sure."""
    scripts = {name: str(text) for name, text in manifest.scripts.items()}
    try:
        return [step.words[0] for step in steps(scripts | {"": command}, "") if step.words[0] not in ("cd", "exit")]
    except NeedsShell:
        return []


def _js_linters(tree: Tree, manifest: _Manifest) -> Iterator[tuple[str, str]]:
    manager = "pnpm" if tree.find("pnpm-lock.yaml") else "yarn" if tree.find("yarn.lock") else "npm"
    usable = {name for name, text in manifest.scripts.items() if not _UNSUITED.search(str(text))}
    found = {
        gate: f"{manager} run {script}" for gate, names in _SCRIPTS.items() for script in names if script in usable
    }
    if "lint" not in found and "eslint" in manifest.dev_dependencies and any(map(tree.find, _ESLINT_CONFIGS)):
        found["lint"] = "eslint ."
    yield from found.items()


def _python_linters(tree: Tree) -> Iterator[tuple[str, str]]:
    """A tool counts if the project both configures it and depends on it."""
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
