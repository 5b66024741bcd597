"""Tells the version of a runner, whether it or its runtime is too old for the probe, and what can run it then."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from truegreen.config.schema import Gate
from truegreen.model.paths import ancestors
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.toolset import Toolset

# Each runner's package, its oldest version, and the command that runs all its tests once.
_RUNNERS = {
    "vitest": ("vitest", "3", ("vitest", "run")),
    "jest": ("jest", "27", ("jest",)),
    "playwright": ("@playwright/test", "1.50", ("playwright", "test")),
    "pytest": ("pytest", "7", ("python3", "-m", "pytest")),
}
_SCRIPTS = {"vitest": "vitest.mjs", "jest": "bin/jest.js"}


def unsupported(gate: Gate, toolset: Toolset) -> Diagnostic | None:
    """A runner whose version cannot be read gets to try."""
    if gate.runner not in _RUNNERS:
        return None
    package, oldest, _ = _RUNNERS[gate.runner]
    needs = [(str(gate.runner), next(_installed(package, gate, toolset), None), oldest)]
    # A command of the user's may choose another runtime. These are detected, and do not.
    if gate.command is None or gate.command[0] in ("node", "react-scripts", "craco"):
        is_python = gate.runner == "pytest"
        name, runtime, oldest = (
            ("Python", toolset.python, "3.9") if is_python else ("Node", toolset.node, "20")
        )
        needs.append((name, runtime.version if runtime else None, oldest))
    for name, version, oldest in needs:
        if version and _numbers(version) < _numbers(oldest) and not version.startswith("0.0.0"):
            message = f"{name} {version} is installed, and a test gate needs {oldest} or later"
            line = f"run = {json.dumps(plain_command(gate), ensure_ascii=False)}"
            hint = f"Upgrade it, or write {line} in place of `runner` and its settings."
            return Diagnostic("runner-too-old", message, hint)
    return None


def plain_command(gate: Gate) -> str:
    """What runs the same tests in a command gate."""
    return shlex.join([*(gate.command or _RUNNERS[gate.runner or ""][2]), *gate.args])


def supplied_runner(gate: Gate, toolset: Toolset) -> tuple[str, str]:
    """The version of the gate's runner and its script, as its probe would tell them. Empty if it is not installed."""
    if gate.runner == "pytest":
        return next(_installed("pytest", gate, toolset), ""), ""
    if gate.runner not in _SCRIPTS:
        return "", ""
    for folder in _package_folders(gate.runner, gate, toolset):
        vites = (
            [folder / "node_modules" / "vite", folder.resolve().with_name("vite")]
            if gate.runner == "vitest"
            else []
        )
        versions = [version for place in (folder, *vites) for version in _version_in(place)]
        return " with vite ".join(versions[:2]), str(
            folder.relative_to(toolset.source) / _SCRIPTS[gate.runner]
        )
    return "", ""


def _installed(package: str, gate: Gate, toolset: Toolset) -> Iterator[str]:
    """The copy that the gate would load comes first."""
    if gate.runner == "pytest":
        for site in toolset.python.sites if toolset.python else ():
            yield from (
                folder.stem.partition("-")[2] for folder in site.glob(f"{package}-*.dist-info")
            )
        return
    for folder in _package_folders(package, gate, toolset):
        yield from _version_in(folder)


def _package_folders(package: str, gate: Gate, toolset: Toolset) -> Iterator[Path]:
    places = (
        toolset.source / folder / "node_modules" / package for folder in ancestors(gate.folder)
    )
    return (place for place in places if (place / "package.json").is_file())


def _version_in(package: Path) -> list[str]:
    manifest = package / "package.json"
    if not manifest.is_file():
        return []
    return re.findall(r'"version"\s*:\s*"(\d[^"]*)"', manifest.read_text(errors="replace"))[:1]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
