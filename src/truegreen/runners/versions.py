"""Tells a runner, or a runtime under it, that is too old for its probe, and what can run it all the same."""

import json
import re
import shlex
from collections.abc import Iterator

from truegreen.config.schema import Gate
from truegreen.model.paths import ancestors
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.supplies import Supplies

# Each runner's package, its oldest version, and the command that runs all its tests once.
_RUNNERS = {
    "vitest": ("vitest", "3", ("vitest", "run")),
    "jest": ("jest", "27", ("jest",)),
    "playwright": ("@playwright/test", "1.50", ("playwright", "test")),
    "pytest": ("pytest", "7", ("python3", "-m", "pytest")),
}


def unsupported(gate: Gate, supplies: Supplies) -> Diagnostic | None:
    """A runner whose version cannot be read gets to try."""
    if gate.runner not in _RUNNERS:
        return None
    package, oldest, _ = _RUNNERS[gate.runner]
    needs = [(str(gate.runner), next(_installed(package, gate, supplies), None), oldest)]
    # A command of the user's may choose another runtime. These are detected, and do not.
    if gate.command is None or gate.command[0] in ("node", "react-scripts", "craco"):
        is_python = gate.runner == "pytest"
        name, runtime, oldest = ("Python", supplies.python, "3.9") if is_python else ("Node", supplies.node, "20")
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


def _installed(package: str, gate: Gate, supplies: Supplies) -> Iterator[str]:
    """The copy that the gate would load comes first."""
    if gate.runner == "pytest":
        for site in supplies.python.sites if supplies.python else ():
            yield from (folder.stem.partition("-")[2] for folder in site.glob(f"{package}-*.dist-info"))
        return
    for folder in ancestors(gate.folder):
        manifest = supplies.source / folder / "node_modules" / package / "package.json"
        if manifest.is_file():
            yield from re.findall(r'"version"\s*:\s*"(\d[^"]*)"', manifest.read_text(errors="replace"))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
