"""What a Python project's manifests ask for, against what its environment has."""

import re
from collections.abc import Iterable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from truegreen.git.tree import Tree
from truegreen.model.texts import text_of
from truegreen.project.drift.manifest_edits import Wanted
from truegreen.project.installed.distributions import distributions_by_name, local_origin
from truegreen.project.installed.interpreters import Python
from truegreen.project.manifests import python_project_of
from truegreen.project.requirements import MAIN_GROUP, parse_requirements, requirement_groups

# These install packages in their own ways, so any word in them may be a requirement.
_OTHER_INSTALLERS = re.compile(
    r"(.*/)?(setup\.(py|cfg)|tox\.(ini|toml)|hatch\.toml|pixi\.toml|noxfile\.py|Pipfile|Makefile"
    r"|[Jj]ustfile|Dockerfile[^/]*|environment[^/]*\.ya?ml|\.github/workflows/[^/]*"
    r"|\.gitlab-ci\.yml)"
)
_WORD_WITH_EXTRAS = re.compile(r"(\w[\w.-]*)(?:\[([\w, -]+)\])?")


class Environment:
    """The `Installation` in one Python's site-packages.

    Names are canonical. In a set of wanted names, an extra stands as `package[extra]`.
    """

    def __init__(self, python: Python) -> None:
        self._python = python
        self._present = distributions_by_name(python)
        # The packages that did not come from a local folder.
        self.installed = {
            name: package for name, package in self._present.items() if not local_origin(package)
        }

    def wanted_names(self, path: str, text: str) -> set[str]:
        """The packages and extras in all of the manifest's groups."""
        names = set()
        for group in requirement_groups(path, text).values():
            names |= {requirement.name for requirement in group}
            names |= _extras_in(group)
        return names

    def unmet(self, path: str, earlier: str, now: str) -> set[Wanted]:
        """The new requirements that an installed package fails, in the groups that are in use."""
        earlier_groups = requirement_groups(path, earlier)
        unmet = set()
        for label, group in requirement_groups(path, now).items():
            names = {requirement.name for requirement in group}
            kept = [old for old in earlier_groups.get(label, ()) if old.name in names]
            if label != MAIN_GROUP and not self._was_installed(kept):
                continue
            for requirement in group:
                if requirement in kept or requirement.name not in self.installed:
                    continue
                if not self._is_met(requirement):
                    unmet.add(Wanted(requirement.name, str(requirement.specifier)))
        return unmet

    def version(self, name: str) -> str | None:
        """None for a package that is missing, or was installed from a folder."""
        if name not in self.installed:
            return None
        return self.installed[name].version

    def asked_for(self, tree: Tree) -> set[str]:
        """The wanted names in all of the tree's manifests."""
        manifests = [path for path in tree.blobs if python_project_of(path) is not None]
        names = set()
        for path, content in tree.read_files(manifests):
            names |= self.wanted_names(path, text_of(content))
        return names

    def unneeded(self, tree: Tree, names: set[str]) -> list[str]:
        """Those that no manifest, other installer or installed package asks for."""
        if not self._python.virtual:  # Other projects may need them.
            return []
        asked_for = self.asked_for(tree)
        installers = [path for path in tree.blobs if _OTHER_INSTALLERS.fullmatch(path)]
        for _, content in tree.read_files(installers):
            asked_for |= _words_as_names(text_of(content))
        return sorted(names - asked_for - self._indirect_dependencies(asked_for))

    def spellings(self, name: str) -> set[str]:
        """The top-level modules that the package installed."""
        modules = set()
        for file in self.installed[name].files or ():
            module = file.parts[0].partition(".")[0]
            if module.isidentifier() and file.suffix != ".pth":
                modules.add(module)
        return modules - {"__pycache__"}

    def _was_installed(self, group: list[Requirement]) -> bool:
        """A group for the docs, or for the oldest versions, is meant for another environment."""
        return bool(group) and all(self._is_met(requirement) for requirement in group)

    def _is_met(self, requirement: Requirement) -> bool:
        marker = requirement.marker
        if marker and not marker.evaluate({"python_version": self._python.series}):
            return True
        if version := self.version(requirement.name):
            return requirement.specifier.contains(version, prereleases=True)
        return requirement.name in self._present

    def _indirect_dependencies(self, asked_for: set[str]) -> set[str]:
        """What the installed packages need, with the extras that the tree or a package wants."""
        needs = {}
        wanted = set(asked_for)
        for name, package in self.installed.items():
            needs[name] = parse_requirements(package.requires or ())
            wanted |= _extras_in(needs[name])
        dependencies = set()
        for name, requirements in needs.items():
            extras = _extras_of(name, wanted)
            dependencies |= {need.name for need in requirements if self._applies(need, extras)}
        return dependencies

    def _applies(self, requirement: Requirement, extras: list[str]) -> bool:
        """Whether a package that is installed with these extras needs the requirement."""
        if requirement.marker is None:
            return True
        for extra in ("", *extras):
            if requirement.marker.evaluate({"extra": extra, "python_version": self._python.series}):
                return True
        return False


def _extras_in(requirements: Iterable[Requirement]) -> set[str]:
    names = set()
    for requirement in requirements:
        for extra in requirement.extras:
            names.add(f"{requirement.name}[{extra}]")
    return names


def _extras_of(package: str, wanted: set[str]) -> list[str]:
    prefix = f"{package}["
    return [name[len(prefix) : -1] for name in wanted if name.startswith(prefix)]


def _words_as_names(text: str) -> set[str]:
    """The wanted names that the text's words would be, were they requirements."""
    names: set[str] = set()
    for word, extras in _WORD_WITH_EXTRAS.findall(text):
        name = canonicalize_name(word)
        names.add(name)
        for extra in extras.split(","):
            if extra:
                names.add(f"{name}[{extra.strip()}]")
    return names
