"""Tells which version of a runner a gate would get, and whether our probe works with it."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from truegreen.config.gates import Gate, TestGate
from truegreen.model.paths import ancestors
from truegreen.model.runner_spec import RunnerPackage
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.toolset import Toolset
from truegreen.project.manifests import PACKAGE_JSON
from truegreen.project.package_json import PackageJson

_OLDEST_RUNTIMES = {"Node": "20", "Python": "3.9"}
# A command of the user's may choose another runtime. Detection writes these, and they do not.
_KEEP_THE_RUNTIME = ("node", "react-scripts", "craco")


def unsupported(gate: Gate, toolset: Toolset) -> Diagnostic | None:
    """Why the gate's runner or its runtime is too old. One whose version is unknown may try."""
    if not isinstance(gate, TestGate) or gate.runner.package is None:
        return None
    runner = gate.runner
    package = gate.runner.package
    version = _installed_version(package, gate, toolset)
    if problem := _too_old(gate, runner.name, version, package.oldest):
        return problem
    if gate.command and gate.command[0] not in _KEEP_THE_RUNTIME:
        return None
    version = _runtime_version(gate, toolset)
    return _too_old(gate, runner.runtime, version, _OLDEST_RUNTIMES[runner.runtime])


def foreign_runner(command: Sequence[str], gate: Gate, toolset: Toolset) -> Diagnostic | None:
    """Why a Python runner would come from outside the project's virtual environment.

    It would run the tests with another Python, and with other packages.
    """
    python = toolset.python
    if not isinstance(gate, TestGate) or gate.language != "python" or not command:
        return None
    if python is None or not python.virtual or command[0] not in gate.runner.programs:
        return None
    program = toolset.programs.get(command[0])
    if gate.runner.package is None or program is None or program.parent in python.script_folders:
        return None
    message = f"{python.prefix} has no {command[0]}, and {program} would not see its packages"
    hint = f"Install {gate.runner.package.name} into that environment."
    return Diagnostic("never-started", message, hint)


def is_supported_runtime(runtime: str, toolset: Toolset) -> bool:
    """Whether a gate's Node or Python is known to be one that our probe works in."""
    interpreter = {"Node": toolset.node, "Python": toolset.python}[runtime]
    if interpreter is None:
        return False
    return _numbers(interpreter.version) >= _numbers(_OLDEST_RUNTIMES[runtime])


def plain_command(gate: TestGate) -> str:
    """What runs the same tests in a command gate."""
    command = gate.command or gate.runner.plain_command
    return shlex.join([*command, *gate.args])


def supplied_runner(gate: TestGate, toolset: Toolset) -> tuple[str, str]:
    """The version of the gate's runner and its script, as its probe would tell them.

    Both are empty if it is not installed.
    """
    package = gate.runner.package
    if package is None:
        return "", ""
    if gate.language == "python":
        return _distribution_version(package, toolset) or "", ""
    folders = _package_folders(package, gate, toolset)
    if not folders or package.script is None:
        return "", ""
    script = folders[0].relative_to(toolset.source) / package.script
    return _version_with_compiler(package, folders[0]), str(script)


def _too_old(gate: TestGate, name: str, version: str | None, oldest: str) -> Diagnostic | None:
    if not version or version.startswith("0.0.0"):
        return None
    if _numbers(version) >= _numbers(oldest):
        return None
    message = f"{name} {version} is installed, and a test gate needs {oldest} or later"
    line = f"run = {json.dumps(plain_command(gate), ensure_ascii=False)}"
    hint = f"Upgrade it, or write {line} in place of `runner` and its settings."
    return Diagnostic("runner-too-old", message, hint)


def _runtime_version(gate: TestGate, toolset: Toolset) -> str | None:
    if gate.runner.runtime == "Python" and toolset.python:
        return toolset.python.version
    if gate.runner.runtime == "Node" and toolset.node:
        return toolset.node.version
    return None


def _installed_version(package: RunnerPackage, gate: TestGate, toolset: Toolset) -> str | None:
    if gate.language == "python":
        return _distribution_version(package, toolset)
    return _first_version(_package_folders(package, gate, toolset))


def _distribution_version(package: RunnerPackage, toolset: Toolset) -> str | None:
    if toolset.python is None:
        return None
    for site in toolset.python.sites:
        for folder in site.glob(f"{package.name}-*.dist-info"):
            return folder.stem.partition("-")[2]
    return None


def _package_folders(package: RunnerPackage, gate: TestGate, toolset: Toolset) -> list[Path]:
    """The installed copies of an npm package. The one that the gate would load comes first."""
    found = []
    for folder in ancestors(gate.folder):
        place = toolset.source / folder / "node_modules" / package.name
        if (place / PACKAGE_JSON).is_file():
            found.append(place)
    return found


def _version_with_compiler(package: RunnerPackage, folder: Path) -> str:
    version = _first_version([folder]) or ""
    compiler = package.compiler
    if compiler is None:
        return version
    places = [folder / "node_modules" / compiler, folder.resolve().with_name(compiler)]
    if compiler_version := _first_version(places):
        return f"{version} with {compiler} {compiler_version}"
    return version


def _first_version(packages: list[Path]) -> str | None:
    for package in packages:
        version = PackageJson.on_disk(package).text("version")
        if version[:1].isdigit():
            return version
    return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
