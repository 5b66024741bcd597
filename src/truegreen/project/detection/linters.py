"""Finds the gates that lint and check types."""

import re
from collections.abc import Iterable, Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell, Step, is_delegation, steps

_SCRIPTS = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "types:check", "check:types"),
}
# A gate that rewrites files fails, and one that watches never ends.
_UNSUITED = re.compile(r"--(fix|write|watch|apply)(?![\w-])|\bprettier( .*)? -w\b|\blint-staged\b")
_ESLINT_CONFIGS = r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.(json|c?js|ya?ml))?"
_PYTHON_FILES = r"pyproject\.toml|setup\.cfg|\.?mypy\.ini|(dev-)?requirements(-dev)?\.txt"


def javascript_linters(
    layout: Layout, tests: Iterable[GateTable]
) -> Iterator[tuple[str, GateTable]]:
    """The root's own scripts, and what a `test` script checks beside its tests. Nothing is to run twice."""
    root, tests = Package(layout, ""), list(tests)
    whole = {gate.folder for gate in tests if gate.run == Package(layout, gate.folder).test_command}
    within_tests = _known_steps(root, "test") if "" in whole else []
    found: dict[str, str] = {}
    covered: list[Step] = []
    has_lint = any(
        step.words[0] == "eslint" and not _UNSUITED.search(step.text) for step in root.checks()
    )
    for kind, names in _SCRIPTS.items():
        if script := next(
            (name for name in names if name in root.scripts and _is_suited(layout, root, name)),
            None,
        ):
            own = _known_steps(root, script)
            covered += own
            has_lint |= kind == "lint"
            if not own or any(step not in within_tests for step in own):
                found[kind] = root.command(script)
    if not has_lint and "eslint" in root.dependencies and layout.files_in("", _ESLINT_CONFIGS):
        found["lint"] = "eslint ."
    yield from ((kind, GateTable(run=command)) for kind, command in found.items())
    for folder in sorted({"", *(gate.folder for gate in tests)} - whole):
        package = Package(layout, folder)
        checks = [step for step in package.checks() if folder or step not in covered]
        if commands := [step.text for step in checks if not _UNSUITED.search(step.text)]:
            yield "checks", GateTable(run=" && ".join(commands), dir=folder or ".")


def unsuited_linters(layout: Layout) -> dict[str, GateTable]:
    """The root's scripts that would be gates if they only checked."""
    root = Package(layout, "")
    scripts = (
        (kind, name) for kind, names in _SCRIPTS.items() for name in names if name in root.scripts
    )
    return {
        kind: GateTable(run=root.command(name))
        for kind, name in scripts
        if not _is_suited(layout, root, name)
    }


def python_linters(layout: Layout, projects: Iterable[str]) -> Iterator[tuple[str, GateTable]]:
    """A tool counts if the project both configures it and depends on it. One at the root covers all below."""
    for tool, command in (("ruff", "ruff check --no-fix ."), ("mypy", "mypy")):
        folders = [folder for folder in sorted({"", *projects}) if _uses(layout, folder, tool)]
        for folder in [""] if "" in folders else folders:
            yield tool, GateTable(run=command, dir=folder or ".")


def _uses(layout: Layout, folder: str, tool: str) -> bool:
    text = layout.text(layout.files_in(folder, _PYTHON_FILES)).replace("\r\n", "\n")
    if not re.search(rf"""(?m)(^|["']){tool}\s*($|["'\[=<>~!])""", text):
        return False
    if tool == "ruff":
        return "[tool.ruff" in text or bool(layout.files_in(folder, r"\.?ruff\.toml"))
    return bool(
        re.search(r"(?m)^\[(tool\.)?mypy\]\s*\n([^\[\n].*\n|\n)*?(files|packages) *=", text)
    )


def _is_suited(layout: Layout, package: Package, script: str) -> bool:
    """It follows the script into those that it calls, the other packages' too."""
    called = _known_steps(package, script)
    texts = [package.scripts[script], *(" ".join(step.words) for step in called)]
    handed_on = {word for step in called if is_delegation(step.words) for word in step.words}
    for folder in layout.folders_with("package.json") if handed_on else ():
        texts += (
            text for name, text in Package(layout, folder).scripts.items() if name in handed_on
        )
    return not any(map(_UNSUITED.search, texts))


def _known_steps(package: Package, script: str) -> list[Step]:
    try:
        return steps(package.scripts, script) if script in package.scripts else []
    except NeedsShell:
        return []
