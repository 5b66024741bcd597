"""Turns the URLs by which scripts and source maps name files into paths of the tree."""

import os
import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from msgspec import Struct

_ORIGIN = re.compile(r"^[\w+.-]+://[^/]*")
_SCHEME = re.compile(r"[\w+.-]+:")
_LEADING_STEPS = re.compile(r"^(?:\.{0,2}/)+")
_QUERY_OR_FRAGMENT = re.compile("[?#]")


class Location(Struct, frozen=True):
    """Where a script, a map or an original lies."""

    path: str
    # Whether `path` surely starts at the tree's root. Otherwise it only may.
    is_exact: bool

    @classmethod
    def of_script(cls, url: str, root: str) -> "Location":
        """From the URL that V8 gives. `root` is the tree's root as the tests saw it."""
        path = local_path(url, root)
        if path is not None:
            return cls(path, is_exact=True)
        if url.startswith(("blob:", "data:")):
            return cls("", is_exact=False)
        return cls(_likely_path(_QUERY_OR_FRAGMENT.split(url)[0]), is_exact=False)

    def follow(self, url: str, root: str) -> "Location":
        """Where a URL leads that stands in the file at this location."""
        path = local_path(url, root)
        if path is not None and (url.startswith("file:") or not path.startswith("../")):
            return Location(path, is_exact=True)
        if url.startswith("/") or _SCHEME.match(url):
            return Location(_likely_path(url), is_exact=False)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), url))
        if self.is_exact:
            return Location(path, is_exact=True)
        return Location(_likely_path(path), is_exact=False)


def is_installed(path: str) -> bool:
    """Whether a path or a URL leads into an installed package."""
    return "node_modules/" in path


def local_path(url: str, root: str) -> str | None:
    """The path from the tree's root that a `file:` URL or an absolute path names.

    It may lead out of the tree. None for any other kind of URL.
    """
    if url.startswith("file://"):
        quoted = _QUERY_OR_FRAGMENT.split(url.removeprefix("file://"))[0]
        url = unquote(quoted, errors="surrogateescape")
    if url.startswith(f"{root}/"):
        return posixpath.normpath(url.removeprefix(f"{root}/"))
    if url.startswith("/"):
        return os.path.relpath(url, root)
    return None


def choose_twin(paths: Sequence[str], hint: str) -> str | None:
    """Which of some files with the same bytes is meant by the path `hint`. In doubt, none."""
    if hint in paths:
        return hint
    if is_installed(hint):
        return None
    if len(paths) > 1:
        paths = [path for path in paths if _end_alike(path, hint)]
    if len(paths) == 1:
        return paths[0]
    return None


def _end_alike(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def _likely_path(url: str) -> str:
    """A URL without its origin and any steps upward: most likely a path from the project's root."""
    path = posixpath.normpath(_ORIGIN.sub("", url) or ".")
    return _LEADING_STEPS.sub("", path)
