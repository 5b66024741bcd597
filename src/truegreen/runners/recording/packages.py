"""Which installed packages a use of a path bears on, whether or not the path exists."""

import re

from truegreen.model.packages import ANY_PACKAGE, name_beside_site, site_entry_name
from truegreen.project.installed.installed_files import STORES

# A program of `.bin` is named like a package in a scope.
_NODE_PACKAGE = re.compile(r"/node_modules/((?:@[^/]+/|\.bin/)?[^/]+)")
_SITE_ENTRY = re.compile(r"/(?:site|dist)-packages/([^/]+)")
_STORES = "|".join(map(re.escape, STORES))
_HOLDS_PACKAGES = re.compile(rf"/node_modules(/(@[^/]+|\.bin|{_STORES}))?$|/(site|dist)-packages$")
_ENTRY_POINTS = re.compile(r"-packages/[^/]+-info/entry_points\.txt$")


def is_list_of_plugins(path: str) -> bool:
    """Whether a search for plugins reads this file in every distribution, which is no use of one.

    The plugins that are installed count for every test instead.
    """
    return bool(_ENTRY_POINTS.search(path))


def packages_at(kind: str, path: str, *, is_lent: bool) -> set[str]:
    """The names of the packages that lie at this path, or on the way to it."""
    path = f"/{path}".rstrip("/")
    if kind in ("listed", "read") and _HOLDS_PACKAGES.search(path):
        return {ANY_PACKAGE}
    names = set(_NODE_PACKAGE.findall(path))
    names.update(map(site_entry_name, _SITE_ENTRY.findall(path)))
    if names or not is_lent:
        return names
    if kind == "listed" and path.endswith("/bin"):
        return {ANY_PACKAGE}
    return {name_beside_site(path)}
