"""The steps that install Python, and a project's packages into its `.venv`."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

import msgspec
from msgspec import Struct
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from truegreen.config.gates import Gate, TestGate
from truegreen.config.toml import parse_toml
from truegreen.git.tree import Tree
from truegreen.model.installs import PYTHON_LOCKFILES, REQUIREMENTS
from truegreen.model.paths import ancestors, child
from truegreen.model.texts import text_of
from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.toolset import Toolset
from truegreen.setup.workflow.parts import Step, run, text, version_here
from truegreen.setup.workflow.runtimes import interpreter_steps

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", REQUIREMENTS)
_FOR_TESTING = re.compile(r"(?<![a-z])(dev|test|tests|testing)(?![a-z])")
# Each manager's command, with its options for an extra and for a group.
_MANAGERS = {
    "uv.lock": ("uv sync --locked", "--extra", "--group"),
    "poetry.lock": ("poetry install", "--extras", "--with"),
    "pdm.lock": ("pdm sync", "--group", "--group"),
    "Pipfile.lock": ("pipenv sync --dev", None, None),
}


class _Project(Struct, rename="kebab"):
    name: str | None = None
    optional_dependencies: dict[str, list[object]] = {}


class _Manifest(Struct, rename="kebab"):
    project: _Project = msgspec.field(default_factory=_Project)
    dependency_groups: dict[str, list[object]] = {}
    build_system: object = None


def python_steps(gates: list[tuple[Gate, Toolset]], tree: Tree, root: Path) -> Iterator[Step]:
    projects: dict[str, Python] = {}
    tested = set()
    for gate, toolset in gates:
        if toolset.python and gate.may_run("python"):
            above = ancestors(gate.folder)
            found = (
                path
                for names in (PYTHON_LOCKFILES, _MANIFESTS)
                for path in above
                if _first(tree, path, names)
            )
            folder = next(found, "")
            projects.setdefault(folder, toolset.python)
            tested |= {folder} if isinstance(gate, TestGate) else set()
    for number, (folder, python) in enumerate(projects.items(), 1):
        lines = _Environment(tree, root, folder, python).install(pytest=folder in tested)
        if lines or any(
            name.startswith("python") for _, toolset in gates for name in toolset.programs
        ):
            yield from interpreter_steps(tree, folder, python, f"python-{number}")
        if lines:
            yield run("Install the Python packages", "python -m venv .venv", *lines, folder=folder)


class _Environment:
    """Of the optional sets of packages, CI gets those that are named for testing, and those that are installed here."""

    def __init__(self, tree: Tree, root: Path, folder: str, python: Python) -> None:
        self._tree, self._root, self._folder = tree, root, folder
        found = distributions(path=[str(site) for site in python.sites])
        self._installed: dict[str, str] = {
            canonicalize_name(item.name): item.version for item in found if "Name" in item.metadata
        }
        try:
            self._manifest = msgspec.convert(parse_toml(self._read("pyproject.toml")), _Manifest)
        except ValueError:
            self._manifest = _Manifest()
        self._extras = self._chosen(self._manifest.project.optional_dependencies)
        self._groups = self._chosen(self._manifest.dependency_groups)

    def install(self, *, pytest: bool) -> list[str]:
        if lockfile := _first(self._tree, self._folder, _MANAGERS):
            command, extra, group = _MANAGERS[lockfile]
            manager = command.split()[0]
            version = version_here(manager, self._root)
            options = [
                f"{option}={name}"
                for option, names in ((extra, self._extras), (group, self._groups))
                if option
                for name in names
            ]
            return [
                f"pipx install {manager}{f'=={version}' if version else ''}",
                _joined(command, options),
            ]
        prefix = child(self._folder, "")
        names = (path.removeprefix(prefix) for path in self._tree.blobs if path.startswith(prefix))
        lists = (
            name
            for name in names
            if re.fullmatch(r"(requirements/[^/]*|[^/]*requirements[^/]*)\.txt", name)
        )
        files = self._chosen({name: self._read(name).splitlines() for name in lists})
        files = sorted({*files, *filter(self._read, [REQUIREMENTS])})
        wanted = [f"--requirement={name}" for name in files] + [
            f"--group={name}" for name in self._groups
        ]
        name = self._manifest.project.name
        is_package = self._manifest.build_system or self._read("setup.py")
        if is_package or (name and (not files or canonicalize_name(name) in self._installed)):
            wanted.append(f"--editable=.[{','.join(self._extras)}]".removesuffix("[]"))
        if pytest and not any(
            re.search(r"""(?m)(^|["'])pytest\b""", self._read(name))
            for name in (*files, "pyproject.toml")
        ):
            wanted.append(
                f"pytest=={self._installed['pytest']}" if "pytest" in self._installed else "pytest"
            )
        newer_pip = [".venv/bin/pip install 'pip>=25.1'"] if self._groups else []
        return [*newer_pip, _joined(".venv/bin/pip install", wanted)] if wanted else []

    def _chosen(self, sets: dict[str, list[object]] | dict[str, list[str]]) -> list[str]:
        return [
            name
            for name, lines in sets.items()
            if _FOR_TESTING.search(name) or self._is_installed(lines)
        ]

    def _is_installed(self, lines: Iterable[object]) -> bool:
        names = set()
        for line in lines:
            with suppress(InvalidRequirement):
                requirement = Requirement(
                    str(line).partition(" #")[0].partition(" --")[0].removesuffix("\\")
                )
                names |= set() if requirement.marker else {canonicalize_name(requirement.name)}
        names.discard(canonicalize_name(self._manifest.project.name or ""))
        return bool(names) and names.issubset(self._installed)

    def _read(self, name: str) -> str:
        path = child(self._folder, name)
        return text_of(self._tree.read(path)) if self._tree.find(path) else ""


def _first(tree: Tree, folder: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if tree.find(child(folder, name))), None)


def _joined(command: str, words: list[str]) -> str:
    return " ".join([command, *(shlex.quote(text(word)) for word in words)])
