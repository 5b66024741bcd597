"""Which distributions a project's manifests and lockfiles ask for."""

import re
from collections.abc import Iterator

from msgspec import Struct

from truegreen.config.toml import parse_toml
from truegreen.model.installs import PYTHON_LOCKFILES
from truegreen.model.texts import text_of

MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|pylock[^/]*\.toml"
    rf"|{'|'.join(map(re.escape, PYTHON_LOCKFILES))}"
    r"|environment[^/]*\.ya?ml|[^/]*(?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in|pip))$"
)
_NAME = r"([A-Za-z0-9][\w.-]*)"
_VERSIONED = r"""\s*(?:[\[<>=!~;@(#"']|$)"""
_REQUIREMENT = re.compile(_NAME + _VERSIONED)
_LISTED = re.compile(rf"^(?:\w+ *= *(?=[A-Za-z])|[ \t]*(?:- )?){_NAME}(?={_VERSIONED})", re.M)
_QUOTED = re.compile(rf"""["']{_NAME}(?={_VERSIONED})""")
_NAMED = re.compile(rf"""\bname *= *["']?{_NAME}""")
_DEPENDENCY_KEY = re.compile(r"dependenc|^requires$|^deps$|^(?:dev-)?packages$")


class Declared(Struct, frozen=True):
    required: frozenset[str]
    # What the manifest itself builds. That comes from the tree, even where another one requires it.
    own: frozenset[str]


def normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def read_declared(path: str, content: bytes) -> Declared:
    """A malformed manifest declares nothing, which leaves its imports unresolved."""
    text = text_of(content).replace("\r", "")
    required: list[str]
    own: list[str] = []
    if path.endswith(".lock") or "pylock" in path:
        required = _NAMED.findall(text)
    elif path.endswith((".toml", "Pipfile")):
        required, own = _from_toml(text, is_pipfile=path.endswith("Pipfile"))
    else:
        required = (_QUOTED if path.endswith(".py") else _LISTED).findall(text)
        own = _NAMED.findall(text) if path.endswith((".py", ".cfg")) else []
    return Declared(frozenset(map(normalise, required)), frozenset(map(normalise, own)))


def _from_toml(text: str, *, is_pipfile: bool) -> tuple[list[str], list[str]]:
    try:
        document = parse_toml(text)
    except ValueError:
        return [], []
    tool = document.get("tool")
    owners = (document.get("project"), tool.get("poetry") if isinstance(tool, dict) else None)
    own = [str(owner["name"]) for owner in owners if isinstance(owner, dict) and "name" in owner]
    return list(_requirements(document, is_pipfile, inside=False)), own


def _requirements(value: object, is_pipfile: bool, *, inside: bool) -> Iterator[str]:
    """The requirement strings below a key that lists dependencies, and the keys of Poetry's tables."""
    if isinstance(value, list) and inside:
        yield from (found[1] for item in value if (found := _REQUIREMENT.match(str(item))))
    elif isinstance(value, dict):
        for key, item in value.items():
            if inside and not isinstance(item, list):
                yield key
            is_list = bool(_DEPENDENCY_KEY.search(key)) and (
                is_pipfile or not key.endswith("packages")
            )
            yield from _requirements(item, is_pipfile, inside=inside or is_list)
