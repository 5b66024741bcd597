"""Finds the gates that lint and check types. Each comes after the stem of its name."""

import re
from collections.abc import Collection, Iterable, Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import Step, is_delegation
from truegreen.project.manifests import PACKAGE_JSON

# For each kind of gate, the names that its script may have, the likeliest first.
_SCRIPTS = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "types:check", "check:types"),
}
# A gate that rewrites files fails, and one that watches never ends.
_UNSUITED = re.compile(r"--(fix|write|watch|apply)(?![\w-])|\bprettier( .*)? -w\b|\blint-staged\b")
_ESLINT_CONFIGS = r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.(json|c?js|ya?ml))?"

_PYTHON_LINTERS = {"ruff": "ruff check --no-fix .", "mypy": "mypy"}
_PYTHON_FILES = r"pyproject\.toml|setup\.cfg|\.?mypy\.ini|(dev-)?requirements(-dev)?\.txt"
# Without one of these settings, mypy must be told what to check.
_MYPY_TARGETS = r"(?m)^\[(tool\.)?mypy\]\s*\n([^\[\n].*\n|\n)*?(files|packages) *="


def javascript_linters(
    layout: Layout, tests: Collection[GateTable]
) -> Iterator[tuple[str, GateTable]]:
    """The root's own scripts, and what a `test` script checks beside its tests.

    Nothing is to run twice, so what another gate runs is left out.
    """
    root = Package(layout, "")
    # The folders whose whole `test` script is a gate.
    whole = {gate.folder for gate in tests if gate.run == Package(layout, gate.folder).test_command}
    run_by_tests: list[Step] = []
    if "" in whole:
        run_by_tests = root.known_steps("test")

    scripts = _suited_scripts(layout, root)
    run_by_scripts: list[Step] = []
    for kind, script in scripts.items():
        steps = root.known_steps(script)
        run_by_scripts += steps
        if not steps or any(step not in run_by_tests for step in steps):
            yield kind, GateTable(run=root.command(script))
    if "lint" not in scripts and _has_idle_eslint(layout, root):
        yield "lint", GateTable(run="eslint .")

    folders = {"", *(gate.folder for gate in tests)}
    for folder in sorted(folders - whole):
        checks = _suited_checks(Package(layout, folder))
        if not folder:
            checks = [step for step in checks if step not in run_by_scripts]
        if checks:
            command = " && ".join(step.text for step in checks)
            yield "checks", GateTable(run=command, dir=gate_dir(folder))


def unsuited_linters(layout: Layout) -> dict[str, GateTable]:
    """The root's scripts that would be gates if they only checked."""
    root = Package(layout, "")
    found = {}
    for kind, names in _SCRIPTS.items():
        for name in names:
            if name in root.scripts and not _is_suited(layout, root, name):
                found[kind] = GateTable(run=root.command(name))
    return found


def python_linters(layout: Layout, projects: Iterable[str]) -> Iterator[tuple[str, GateTable]]:
    """A tool counts if the project both configures it and depends on it."""
    candidates = sorted({"", *projects})
    for tool, command in _PYTHON_LINTERS.items():
        folders = [folder for folder in candidates if _uses(layout, folder, tool)]
        if "" in folders:  # One at the root covers all below.
            folders = [""]
        for folder in folders:
            yield tool, GateTable(run=command, dir=gate_dir(folder))


def is_python_linter(program: str) -> bool:
    """Whether the program must come from the project's Python environment."""
    return program in _PYTHON_LINTERS


def _suited_scripts(layout: Layout, package: Package) -> dict[str, str]:
    """For each kind of gate, the first script that can be one."""
    found = {}
    for kind, names in _SCRIPTS.items():
        for name in names:
            if name in package.scripts and _is_suited(layout, package, name):
                found[kind] = name
                break
    return found


def _suited_checks(package: Package) -> list[Step]:
    return [step for step in package.checks() if not _UNSUITED.search(step.text)]


def _has_idle_eslint(layout: Layout, root: Package) -> bool:
    """Whether ESLint is set up, and the `test` script does not run it."""
    if any(step.words[0] == "eslint" for step in _suited_checks(root)):
        return False
    return "eslint" in root.dependencies and bool(layout.files_in("", _ESLINT_CONFIGS))


def _is_suited(layout: Layout, package: Package, script: str) -> bool:
    """Whether a script only checks, with all those that it calls, other packages' too."""
    texts = [package.scripts[script]]
    delegated: set[str] = set()
    for step in package.known_steps(script):
        texts.append(" ".join(step.words))
        if is_delegation(step.words):
            delegated.update(step.words)
    if delegated:
        for folder in layout.folders_with(PACKAGE_JSON):
            scripts = Package(layout, folder).scripts
            texts += [scripts[name] for name in delegated if name in scripts]
    return not any(_UNSUITED.search(text) for text in texts)


def _uses(layout: Layout, folder: str, tool: str) -> bool:
    text = layout.text_of_files(folder, _PYTHON_FILES).replace("\r\n", "\n")
    as_requirement = rf"""(?m)(^|["']){tool}\s*($|["'\[=<>~!])"""
    if not re.search(as_requirement, text):
        return False
    if tool == "ruff":
        return "[tool.ruff" in text or bool(layout.files_in(folder, r"\.?ruff\.toml"))
    return bool(re.search(_MYPY_TARGETS, text))
