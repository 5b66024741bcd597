"""What a gate is given beside its tree: dependencies, programs and variables."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from truegreen.model.paths import ancestors, child
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed import toolchain
from truegreen.project.installed.dependencies import VENV_NAMES, Dependencies
from truegreen.project.installed.installed_files import strays_in_environment, strays_in_modules
from truegreen.project.installed.interpreters import Python, Runtime
from truegreen.project.installed.pnpm import pnpm_switches

# The part of a gate's key that stands for all that is installed. A container's key has none.
INSTALLATION = "installed dependencies"


class Toolset(Struct, frozen=True):
    """One gate's tools, from this machine or from a container image."""

    dependencies: Dependencies
    node: Runtime | None
    python: Python | None
    # The folders on the gate's PATH.
    path: tuple[Path, ...]
    # The programs outside the checkout that the gate's command names.
    programs: dict[str, Path]
    program_fingerprints: dict[str, object]
    # Where version managers and download caches are, by the variable that names each folder.
    tool_homes: dict[str, Path]
    tool_caches: dict[str, Path]
    # Variables that tell tools where their environment is, and to leave it alone.
    switches: dict[str, str]
    # TZ, LANG, and what the config names.
    variables: dict[str, str]
    variable_fingerprints: list[tuple[str, str]]
    # Where the dependencies are installed: the checkout, or for a container, a folder of ours.
    source: Path
    # The host's Chromium, for a gate that drives a browser. It is among `programs` too.
    chromium: Path | None = None

    def identity(self) -> dict[str, object]:
        """The parts of a gate's key. No path is among them, since git alters PATH inside hooks."""
        return {
            "runtime": [_version(self.node), _version(self.python)],
            "programs": self.program_fingerprints,
            INSTALLATION: self.dependencies.fingerprint,
            "lent files": self.dependencies.beside_packages,
            "variables": self.variable_fingerprints,
        }

    def remedy(self, drift: Diagnostic) -> Diagnostic:
        """The diagnostic, with the hint that fits the way that these tools were installed."""
        return drift

    def python_in(self, folder: str) -> Python | None:
        """The Python environment that lies in this very folder of the tree."""
        return _environment_in(self.dependencies.environments, folder)

    def withheld(self) -> list[str]:
        """Paths that lie in an installation and are no part of it, such as a tool's cache.

        A gate finds nothing there.
        """
        lent = self.dependencies
        wanted = {*lent.generated, *lent.files}
        paths = []
        for folder in (*lent.folders, *lent.environments):
            source = (self.source / folder).resolve()
            for stray in self._strays(folder, source):
                paths.append(f"{folder}/{stray.relative_to(source)}")
        return [path for path in paths if path not in wanted]

    def readable(self) -> Iterator[Path]:
        """What must be visible of the host for these tools to work."""
        for folder in self.path:
            yield from toolchain.folder_installations(folder)
        for program in self.programs.values():
            yield from toolchain.installations(program)
        for python in (self.python, *self.dependencies.environments.values()):
            if python:
                yield from toolchain.installations(Path(python.executable))
                yield Path(python.prefix)
                yield Path(python.base_prefix)
                yield from python.sites
        yield from self.tool_homes.values()
        yield from self.dependencies.outside

    def _strays(self, folder: str, source: Path) -> list[Path]:
        if python := self.dependencies.environments.get(folder):
            sites = [site.resolve() for site in python.sites]
            own_sites = [site for site in sites if site.is_relative_to(source)]
            return strays_in_environment(source, own_sites)
        if os.path.basename(folder) == "node_modules":
            return strays_in_modules(source)
        return []


def nearest_environment(environments: Mapping[str, Python], folder: str) -> Python | None:
    """Of the environments, by their paths in the tree, the one in `folder` or closest above it."""
    for above in ancestors(folder):
        if python := _environment_in(environments, above):
            return python
    return None


def tool_switches(
    root: Path, folder: str, python: Python | None, homes: Mapping[str, Path]
) -> dict[str, str]:
    """The variables that make tools use what is installed under `root`, and not change it."""
    switches = {}
    if python:
        # `uv run` would reinstall the project, and repoint the user's install.
        switches["UV_NO_SYNC"] = "1"
        if python.virtual:
            switches["VIRTUAL_ENV"] = python.prefix
        elif python.user_site:
            switches["PYTHONUSERBASE"] = python.user_base
    projects = [root / above for above in ancestors(folder)]
    return switches | pnpm_switches(projects, homes.get("PNPM_HOME"))


def _environment_in(environments: Mapping[str, Python], folder: str) -> Python | None:
    for name in VENV_NAMES:
        if python := environments.get(child(folder, name)):
            return python
    return None


def _version(runtime: Runtime | Python | None) -> str | None:
    if runtime is None:
        return None
    return runtime.version
