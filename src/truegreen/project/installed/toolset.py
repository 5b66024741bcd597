"""All that this machine gives a gate beside its tree: dependencies, programs and variables."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from truegreen.model.paths import child
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed import toolchain
from truegreen.project.installed.dependencies import Dependencies
from truegreen.project.installed.installed_files import strays_in_environment, strays_in_modules
from truegreen.project.installed.interpreters import Python, Runtime


class Toolset(Struct, frozen=True):
    dependencies: Dependencies
    node: Runtime | None
    python: Python | None
    path: tuple[Path, ...]
    # The programs outside the checkout that the gate's command names.
    programs: dict[str, Path]
    program_marks: dict[str, object]
    tool_homes: dict[str, Path]
    tool_caches: dict[str, Path]
    # Variables that tell tools where their environment is, and to leave it alone.
    switches: dict[str, str]
    # TZ, LANG, and what the config names.
    variables: dict[str, str]
    variable_marks: list[tuple[str, str]]
    # Where the dependencies are installed: the checkout, or for a container, a folder of ours.
    source: Path
    # The host's Chromium, for a gate that drives a browser. It is among `programs` too.
    chromium: Path | None = None

    def remedy(self, drift: Diagnostic) -> Diagnostic:
        """With the hint that fits the way that these were installed."""
        return drift

    def python_in(self, folder: str) -> Python | None:
        """The environment that lies in this very folder."""
        found = (
            self.dependencies.environments.get(child(folder, name)) for name in (".venv", "venv")
        )
        return next(filter(None, found), None)

    def withheld(self) -> list[str]:
        """What lies in an installation and is no part of it, such as a tool's cache. A gate finds nothing there."""
        lent = self.dependencies
        found: list[str] = []
        for folder in (*lent.folders, *lent.environments):
            source = (self.source / folder).resolve()
            strays = []
            if python := lent.environments.get(folder):
                sites = (site.resolve() for site in python.sites)
                strays = strays_in_environment(
                    source, [site for site in sites if site.is_relative_to(source)]
                )
            elif os.path.basename(folder) == "node_modules":
                strays = strays_in_modules(source)
            found += (f"{folder}/{stray.relative_to(source)}" for stray in strays)
        return [path for path in found if path not in (*lent.generated, *lent.files)]

    def readable(self) -> Iterator[Path]:
        """What must be visible of the host for all this to work."""
        for folder in self.path:
            yield from toolchain.folder_installations(folder)
        for program in self.programs.values():
            yield from toolchain.installations(program)
        for python in (self.python, *self.dependencies.environments.values()):
            if python:
                yield from toolchain.installations(Path(python.executable))
                yield from (Path(python.prefix), Path(python.base_prefix), *python.sites)
        yield from (*self.tool_homes.values(), *self.dependencies.outside)

    def identity(self) -> dict[str, object]:
        """The parts of a gate's key. No path is among them, since git alters PATH inside hooks."""
        return {
            "runtime": [runtime and runtime.version for runtime in (self.node, self.python)],
            "programs": self.program_marks,
            "installed dependencies": self.dependencies.fingerprint,
            "variables": self.variable_marks,
        }
