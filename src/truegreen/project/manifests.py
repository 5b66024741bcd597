"""The names of the files that describe a project, and how to find them in a tree.

Every check loads this module, so the readers of those files are in modules of their own:
`package_json`, `pyproject` and `requirements`.
"""

import re
from collections.abc import Iterable

from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.texts import text_of

PACKAGE_JSON = "package.json"
DENO_CONFIGS = ("deno.json", "deno.jsonc")
JS_MANIFESTS = (PACKAGE_JSON, *DENO_CONFIGS)
PNPM_WORKSPACE = "pnpm-workspace.yaml"
# The files that make a folder the root of a workspace, whatever its manifest says.
WORKSPACE_FILES = (PNPM_WORKSPACE, "lerna.json", "rush.json")

PYPROJECT = "pyproject.toml"
REQUIREMENTS = "requirements.txt"
PYTHON_MANIFESTS = (PYPROJECT, "setup.py", "setup.cfg", REQUIREMENTS)

# The same names as regular expressions, for `Tree.named`.
PACKAGE_JSON_PATTERN = r"package\.json"
DENO_CONFIG_PATTERN = r"deno\.jsonc?"
JS_MANIFEST_PATTERNS = (PACKAGE_JSON_PATTERN, DENO_CONFIG_PATTERN)
PYPROJECT_PATTERN = r"pyproject\.toml"
PYTHON_MANIFEST_PATTERNS = (PYPROJECT_PATTERN, r"setup\.(?:py|cfg)", r"requirements\.txt")

# The files that tell a version manager which runtime to use.
NODE_VERSION_FILES = (".nvmrc", ".node-version")
PYTHON_VERSION_FILES = (".python-version",)

# The endings of the sources that extensions and addons are compiled from.
NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".cu", ".f90", ".pyx", ".rs")


def names_in(tree: Tree, folder: str, names: Iterable[str]) -> list[str]:
    """Those of the names that are files in this very folder."""
    return [name for name in names if tree.find(child(folder, name))]


def nearest_file(tree: Tree, folder: str, names: Iterable[str]) -> str | None:
    """The path of the nearest file with one of the names, in the folder or above it."""
    for above in ancestors(folder):
        if found := names_in(tree, above, names):
            return child(above, found[0])
    return None


def text_in(tree: Tree, path: str) -> str:
    """A file's text, which is empty if the tree has no such file."""
    if not tree.find(path):
        return ""
    return text_of(tree.read(path))


def is_patch(path: str) -> bool:
    """Whether it is a patch that an install applies to a package."""
    return path.endswith(".patch") and "patches" in path.split("/")


def python_project_of(path: str) -> str | None:
    """The project's folder, if the path is its `pyproject.toml` or a requirements file."""
    folder = parent(path)
    name = basename(path)
    if name == PYPROJECT:
        return folder
    if not name.endswith((".txt", ".in")):
        return None
    if basename(folder) == "requirements":
        return parent(folder)
    if "requirements" in name:
        return folder
    return None


def without_version(manifest: bytes) -> bytes:
    """The text of a `package.json`, less the first well-formed `version` in it."""
    return re.sub(rb'"version"\s*:\s*"\d+\.\d+\.\d+[\w.+-]*"', b"", manifest, count=1)
