"""Reads Python requirements, from a requirements file or from a `pyproject.toml`.

This needs `packaging`, which is slow to import. `declared` finds the names alone without it.
"""

from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from truegreen.model.paths import basename
from truegreen.project.manifests import REQUIREMENTS
from truegreen.project.pyproject import MAIN_DEPENDENCIES, Pyproject

# The label of the group that every install has. The other groups are chosen.
MAIN_GROUP = MAIN_DEPENDENCIES


def parse_requirements(lines: Iterable[str]) -> list[Requirement]:
    """The lines that are requirements, each with its canonical name."""
    found = []
    for line in lines:
        without_comment = line.partition(" #")[0]
        without_options = without_comment.partition(" --")[0]
        try:
            requirement = Requirement(without_options.removesuffix("\\"))
        except InvalidRequirement:
            continue
        requirement.name = canonicalize_name(requirement.name)
        found.append(requirement)
    return found


def requirement_groups(path: str, text: str) -> dict[str, list[Requirement]]:
    """A manifest's lists of requirements that can be installed apart, each under a label."""
    if path.endswith(".toml"):
        lists = Pyproject(text).dependency_lists()
        return {place: parse_requirements(lines) for place, lines in lists.items()}
    requirements = parse_requirements(text.splitlines())
    if basename(path) == REQUIREMENTS:
        return {MAIN_GROUP: requirements}
    return {path: requirements}
