"""What a Python project's manifests ask for, against what its environment has."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from truegreen.config.toml import parse_toml
from truegreen.git.tree import Tree
from truegreen.model.installs import REQUIREMENTS, python_project_of
from truegreen.model.paths import basename
from truegreen.model.texts import text_of
from truegreen.project.drift.manifests import Wanted
from truegreen.project.drift.python import distributions_of, is_local
from truegreen.project.installed.interpreters import Python

# Every install has this group of requirements. The others are chosen.
_MAIN = ""
# These install packages in their own ways, so any word in them may be a requirement.
_OTHER_INSTALLERS = re.compile(
    r"(.*/)?(setup\.(py|cfg)|tox\.(ini|toml)|hatch\.toml|pixi\.toml|noxfile\.py|Pipfile|Makefile|[Jj]ustfile"
    r"|Dockerfile[^/]*|environment[^/]*\.ya?ml|\.github/workflows/[^/]*|\.gitlab-ci\.yml)"
)


class Environment:
    """An `Installation`."""

    def __init__(self, python: Python) -> None:
        found = {
            str(canonicalize_name(one.name)): one for one in reversed(distributions_of(python))
        }
        self.installed = {name: one for name, one in found.items() if not is_local(one)}
        self._present = set(found)
        self._series = python.series
        self._is_own = python.virtual

    def wanted(self, path: str, text: str) -> Wanted:
        wanted: Wanted = set()
        for requirement in (one for group in _groups(path, text).values() for one in group):
            wanted.add((requirement.name, str(requirement.specifier)))
            wanted.update((f"{requirement.name}[{extra}]", "") for extra in requirement.extras)
        return wanted

    def unmet(self, path: str, earlier: str, now: str) -> Wanted:
        before = _groups(path, earlier)
        unmet: Wanted = set()
        for label, group in _groups(path, now).items():
            names = {one.name for one in group}
            kept = [one for one in before.get(label, ()) if one.name in names]
            # A group for the docs, or for the oldest versions, is meant for another environment.
            was_chosen = bool(kept) and all(self._is_met(one) for one in kept)
            if label == _MAIN or was_chosen:
                anew = (one for one in group if one not in kept and one.name in self.installed)
                unmet.update(
                    (one.name, str(one.specifier)) for one in anew if not self._is_met(one)
                )
        return unmet

    def version(self, name: str) -> str | None:
        return self.installed[name].version if name in self.installed else None

    def asked_for(self, tree: Tree) -> set[str]:
        """The names in all of the tree's manifests."""
        manifests = tree.read_files(
            path for path in tree.blobs if python_project_of(path) is not None
        )
        return {
            name for path, content in manifests for name, _ in self.wanted(path, text_of(content))
        }

    def unneeded(self, tree: Tree, names: set[str]) -> list[str]:
        if not self._is_own:  # Other projects may need them.
            return []
        asked = self.asked_for(tree)
        for _, content in tree.read_files(filter(_OTHER_INSTALLERS.fullmatch, tree.blobs)):
            asked.update(_words(text_of(content)))
        return sorted(names - asked - set(self._dependencies(asked)))

    def spellings(self, name: str) -> set[str]:
        tops = {
            file.parts[0].partition(".")[0]
            for file in self.installed[name].files or ()
            if file.suffix != ".pth"
        }
        return {top for top in tops if top.isidentifier() and top != "__pycache__"}

    def _is_met(self, requirement: Requirement) -> bool:
        if requirement.marker and not requirement.marker.evaluate({"python_version": self._series}):
            return True
        if version := self.version(requirement.name):
            return requirement.specifier.contains(version, prereleases=True)
        return requirement.name in self._present

    def _dependencies(self, asked: set[str]) -> Iterator[str]:
        """Those of each installed package, with the extras that the tree or another package asks of it."""
        needs = {
            name: list(_requirements(one.requires or ())) for name, one in self.installed.items()
        }
        asked = asked | {
            f"{one.name}[{extra}]"
            for found in needs.values()
            for one in found
            for extra in one.extras
        }
        for name, requirements in needs.items():
            extras = ["", *(one[len(name) + 1 : -1] for one in asked if one.startswith(f"{name}["))]
            for one in requirements:
                markers = ({"extra": extra, "python_version": self._series} for extra in extras)
                if not one.marker or any(map(one.marker.evaluate, markers)):
                    yield one.name


def _groups(path: str, text: str) -> dict[str, list[Requirement]]:
    """The lists of requirements that can be installed apart."""
    if path.endswith(".toml"):
        return {label: list(_requirements(lines)) for label, lines in _in_pyproject(text).items()}
    label = _MAIN if basename(path) == REQUIREMENTS else path
    return {label: list(_requirements(text.splitlines()))}


def _in_pyproject(text: str) -> dict[str, list[str]]:
    try:
        document = parse_toml(text)
    except ValueError:
        return {}
    return dict(_dependency_lists(document, ""))


def _dependency_lists(value: object, place: str) -> Iterator[tuple[str, list[str]]]:
    """The standard tables and those of uv, PDM, Hatch and Poetry all say `dependenc` in their keys."""
    if isinstance(value, list) and re.search(r"dependenc|\.deps$", place):
        yield (
            _MAIN if place == ".project.dependencies" else place,
            [line for line in value if isinstance(line, str)],
        )
    elif isinstance(value, dict):
        # Poetry and Pixi have another syntax for versions, which their lockfiles answer for.
        if re.fullmatch(r"\.tool\.(poetry|pixi)\..*dependencies", place):
            yield place, list(value)
        for key, inner in value.items():
            yield from _dependency_lists(inner, f"{place}.{key}")


def _requirements(lines: Iterable[str]) -> Iterator[Requirement]:
    """Each has its canonical name."""
    for line in lines:
        with suppress(InvalidRequirement):
            requirement = Requirement(re.split(r" #| --|\\$", line)[0])
            requirement.name = canonicalize_name(requirement.name)
            yield requirement


def _words(text: str) -> Iterator[str]:
    """As `wanted` would spell them, were they requirements."""
    for word, extras in re.findall(r"(\w[\w.-]*)(?:\[([\w, -]+)\])?", text):
        name = canonicalize_name(word)
        yield name
        yield from (f"{name}[{extra.strip()}]" for extra in extras.split(",") if extra)
