"""The steps that install Python, and a project's packages into its `.venv`."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from packaging.utils import canonicalize_name

from truegreen.config.gates import TestGate
from truegreen.git.tree import Tree
from truegreen.model.paths import child, parent
from truegreen.project.installed.distributions import distributions_by_name
from truegreen.project.installed.interpreters import Python
from truegreen.project.managers import ALL_PYTHON_LOCKFILES, READABLE_PYTHON_LOCKFILES, Manager
from truegreen.project.manifests import (
    PYPROJECT,
    PYTHON_MANIFESTS,
    REQUIREMENTS,
    names_in,
    nearest_file,
    text_in,
)
from truegreen.project.pyproject import Pyproject
from truegreen.project.requirements import parse_requirements
from truegreen.setup.workflow.parts import HostGate, Step, plain_text, run
from truegreen.setup.workflow.runtimes import interpreter_steps, version_here

_FOR_TESTING = re.compile(r"(?<![a-z])(dev|test|tests|testing)(?![a-z])")
_REQUIREMENTS_FILE = re.compile(r"(requirements/[^/]*|[^/]*requirements[^/]*)\.txt")
_PIP_INSTALL = ".venv/bin/pip install"


class _Project(Struct):
    """A folder that gets an environment of its own."""

    folder: str
    # The one that its gates use on this machine.
    python: Python
    # The distributions of its gates' runners.
    runners: set[str]


def python_steps(gates: list[HostGate], tree: Tree, root: Path) -> Iterator[Step]:
    """For each Python project that the gates use, its interpreter and then its packages."""
    for number, project in enumerate(_projects(gates, tree), 1):
        lines = _Installer(tree, root, project).lines()
        if lines or any(_starts_python(gate) for gate in gates):
            yield from interpreter_steps(tree, project.folder, project.python, f"python-{number}")
        if lines:
            lines = ["python -m venv .venv", *lines]
            yield run("Install the Python packages", *lines, folder=project.folder)


def _projects(gates: list[HostGate], tree: Tree) -> list[_Project]:
    projects: dict[str, _Project] = {}
    for host in gates:
        gate = host.gate
        if not host.toolset.python or not gate.may_run("python"):
            continue
        folder = _project_folder(tree, gate.folder)
        project = projects.setdefault(folder, _Project(folder, host.toolset.python, set()))
        if isinstance(gate, TestGate) and gate.runner.package:
            project.runners.add(gate.runner.package.name)
    return list(projects.values())


def _project_folder(tree: Tree, folder: str) -> str:
    """The nearest with a lockfile, or else with a manifest, or else the root."""
    for names in (READABLE_PYTHON_LOCKFILES, PYTHON_MANIFESTS):
        if path := nearest_file(tree, folder, names):
            return parent(path)
    return ""


def _starts_python(host: HostGate) -> bool:
    return any(name.startswith("python") for name in host.toolset.programs)


class _Installer:
    """Works out what to install for one project.

    Of its optional sets of packages, CI gets those that are named for testing, and those that are
    installed on this machine.
    """

    def __init__(self, tree: Tree, root: Path, project: _Project) -> None:
        self._tree = tree
        self._root = root
        self._project = project
        self._installed = distributions_by_name(project.python)
        self._manifest = Pyproject(self._read(PYPROJECT))
        self._extras = self._chosen(self._manifest.extras)
        self._groups = self._chosen(self._manifest.groups)

    def lines(self) -> list[str]:
        """The shell's lines. There are none if there is nothing to install."""
        if lockfiles := names_in(self._tree, self._project.folder, ALL_PYTHON_LOCKFILES):
            return self._with_manager(ALL_PYTHON_LOCKFILES[lockfiles[0]])
        return self._with_pip()

    def _with_manager(self, manager: Manager) -> list[str]:
        requirement = manager.name
        if version := version_here(manager.name, self._root):
            requirement = f"{manager.name}=={version}"
        options = []
        if manager.extra_option:
            options += [f"{manager.extra_option}={name}" for name in self._extras]
        if manager.group_option:
            options += [f"{manager.group_option}={name}" for name in self._groups]
        return [f"pipx install {requirement}", _command(manager.frozen_install, options)]

    def _with_pip(self) -> list[str]:
        files = self._requirements_files()
        wanted = [f"--requirement={name}" for name in files]
        wanted += [f"--group={name}" for name in self._groups]
        if self._installs_itself(has_requirements=bool(files)):
            wanted.append(f"--editable=.[{','.join(self._extras)}]".removesuffix("[]"))
        for runner in sorted(self._project.runners):
            if not self._is_required(runner, [*files, PYPROJECT]):
                wanted.append(self._as_installed(runner))
        if not wanted:
            return []
        lines = [_command(_PIP_INSTALL, wanted)]
        if self._groups:
            lines.insert(0, f"{_PIP_INSTALL} 'pip>=25.1'")
        return lines

    def _requirements_files(self) -> list[str]:
        """The main one, and those of the others that are chosen, from the project's folder."""
        prefix = child(self._project.folder, "")
        lists = {}
        for path in self._tree.blobs:
            name = path.removeprefix(prefix)
            if path.startswith(prefix) and _REQUIREMENTS_FILE.fullmatch(name):
                lists[name] = self._read(name).splitlines()
        files = set(self._chosen(lists))
        if lists.get(REQUIREMENTS):
            files.add(REQUIREMENTS)
        return sorted(files)

    def _installs_itself(self, *, has_requirements: bool) -> bool:
        """Whether the project is a package, or its manifest is how it names its dependencies."""
        if self._manifest.has_build_system or self._read("setup.py"):
            return True
        if not self._manifest.name:
            return False
        return not has_requirements or canonicalize_name(self._manifest.name) in self._installed

    def _is_required(self, package: str, files: list[str]) -> bool:
        pattern = rf"""(?m)(^|["']){re.escape(package)}\b"""
        return any(re.search(pattern, self._read(name)) for name in files)

    def _as_installed(self, package: str) -> str:
        if package in self._installed:
            return f"{package}=={self._installed[package].version}"
        return package

    def _chosen(self, sets: dict[str, list[str]]) -> list[str]:
        chosen = []
        for name, lines in sets.items():
            if _FOR_TESTING.search(name) or self._is_installed(lines):
                chosen.append(name)
        return chosen

    def _is_installed(self, lines: list[str]) -> bool:
        requirements = parse_requirements(lines)
        names = {requirement.name for requirement in requirements if not requirement.marker}
        names.discard(canonicalize_name(self._manifest.name))
        return bool(names) and names.issubset(self._installed)

    def _read(self, name: str) -> str:
        return text_in(self._tree, child(self._project.folder, name))


def _command(start: str, words: list[str]) -> str:
    quoted = [shlex.quote(plain_text(word)) for word in words]
    return " ".join([start, *quoted])
