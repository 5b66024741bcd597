"""The names of the distributions that a Python project's manifests and lockfiles ask for.

It covers more kinds of file than `requirements` does, and reads no versions.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from truegreen.model.texts import text_of
from truegreen.project.managers import READABLE_PYTHON_LOCKFILES
from truegreen.project.pyproject import Pyproject

_LOCKFILES = "|".join(map(re.escape, READABLE_PYTHON_LOCKFILES))
# The paths that `read_declared` understands.
MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|pylock[^/]*\.toml"
    rf"|{_LOCKFILES}|environment[^/]*\.ya?ml"
    r"|[^/]*(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in|pip))$"
)
_NAME = r"([A-Za-z0-9][\w.-]*)"
_AFTER_NAME = r"""\s*(?:[\[<>=!~;@(#"']|$)"""
_REQUIREMENT = re.compile(_NAME + _AFTER_NAME)
_LISTED = re.compile(rf"^(?:\w+ *= *(?=[A-Za-z])|[ \t]*(?:- )?){_NAME}(?={_AFTER_NAME})", re.M)
_QUOTED = re.compile(rf"""["']{_NAME}(?={_AFTER_NAME})""")
_NAME_SETTING = re.compile(rf"""\bname *= *["']?{_NAME}""")
_DEPENDENCY_KEY = re.compile(r"dependenc|^requires$|^deps$")
_PIPFILE_DEPENDENCY_KEY = re.compile(r"dependenc|^requires$|^deps$|^(?:dev-)?packages$")


class Declared(Struct, frozen=True):
    """What one manifest or lockfile names. Each name is normalised."""

    required: frozenset[str]
    # What the manifest itself builds. That comes from the tree, even if another one requires it.
    own: frozenset[str]


def normalise(name: str) -> str:
    """The spelling that a distribution shares with a module of the same name."""
    return re.sub(r"[-_.]+", "_", name).lower()


def read_declared(path: str, content: bytes) -> Declared:
    """A malformed manifest declares nothing, which leaves its imports unresolved."""
    text = text_of(content).replace("\r", "")
    if path.endswith(".lock") or "pylock" in path:
        return _declared(_NAME_SETTING.findall(text))
    if path.endswith((".toml", "Pipfile")):
        manifest = Pyproject(text)
        required = _required_in(manifest.document, is_pipfile=path.endswith("Pipfile"))
        return _declared(required, own=manifest.own_names)
    if path.endswith(".py"):
        return _declared(_QUOTED.findall(text), own=_NAME_SETTING.findall(text))
    if path.endswith(".cfg"):
        return _declared(_LISTED.findall(text), own=_NAME_SETTING.findall(text))
    return _declared(_LISTED.findall(text))


def _declared(required: Iterable[str], own: Iterable[str] = ()) -> Declared:
    return Declared(frozenset(map(normalise, required)), frozenset(map(normalise, own)))


def _required_in(table: dict[str, object], *, is_pipfile: bool) -> Iterator[str]:
    """The names below each key that lists dependencies, at any depth."""
    for key, value in table.items():
        if _lists_dependencies(key, is_pipfile=is_pipfile):
            yield from _names_in(value)
        elif isinstance(value, dict):
            yield from _required_in(value, is_pipfile=is_pipfile)


def _lists_dependencies(key: str, *, is_pipfile: bool) -> bool:
    if is_pipfile:
        return bool(_PIPFILE_DEPENDENCY_KEY.search(key))
    return bool(_DEPENDENCY_KEY.search(key)) and not key.endswith("packages")


def _names_in(value: object) -> Iterator[str]:
    """Those in lists of requirement strings, and the keys of tables such as Poetry's."""
    if isinstance(value, list):
        for item in value:
            if found := _REQUIREMENT.match(str(item)):
                yield found[1]
    elif isinstance(value, dict):
        for key, inner in value.items():
            if not isinstance(inner, list):
                yield key
            yield from _names_in(inner)
