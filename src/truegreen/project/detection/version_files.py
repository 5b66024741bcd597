"""The files that a Python build backend writes into the sources when it installs a project."""

import posixpath
import re
from collections.abc import Iterator

from truegreen.model.paths import child, parent
from truegreen.project.detection.layout import Layout
from truegreen.project.manifests import PYPROJECT

# Below `[tool]`, the tables and the key that name such a file.
_SETTINGS = (
    ("setuptools_scm", "version_file"),
    ("setuptools_scm", "write_to"),
    ("vcs-versioning", "version_file"),
    ("hatch.build.hooks.vcs", "version-file"),
    ("hatch.build.hooks.version", "path"),
    ("hatch.build.hooks.versioningit-onbuild", "source-file"),
    ("hatch.version.raw-options", "version_file"),
    ("versioningit.write", "file"),
    ("pdm.version", "write_to"),
)
_IN_SETUP_SCRIPT = re.compile(r"""\b(?:write_to|version_file)["']?\s*[=:]\s*["']([\w./-]+)["']""")


def version_files(layout: Layout) -> Iterator[str]:
    """Those that the tree lacks. They come from git's tags, so they are lent and not built."""
    for folder in layout.folders_with(PYPROJECT, "setup.py"):
        for name in _names(layout, folder):
            path = _place(layout, folder, name)
            if not name.startswith(("..", "/")) and not layout.is_file(path):
                yield path


def _names(layout: Layout, folder: str) -> Iterator[str]:
    pyproject = layout.pyproject(folder)
    for tables, key in _SETTINGS:
        name = pyproject.table("tool", *tables.split(".")).get(key)
        if isinstance(name, str):
            yield name
    yield from _IN_SETUP_SCRIPT.findall(layout.text_of_files(folder, r"setup\.py"))


def _place(layout: Layout, folder: str, name: str) -> str:
    """PDM's path starts where the packages are, and setuptools-scm's may start at the root."""
    starts = (folder, child(folder, "src"), "")
    places = [posixpath.normpath(posixpath.join(start, name)) for start in starts]
    existing = [path for path in places if layout.is_folder(parent(path))]
    return (existing or places)[0]
