"""Finds the third-party modules that Python sources import, without parsing them."""

import re
import sys
from collections.abc import Iterable, Iterator

from truegreen.git.tree import Tree

_IMPORT = re.compile(r"^([ \t]*)(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+))", re.MULTILINE)
# In a file that has one of these, an indented import may be one that it can do without.
_OPTIONAL_IMPORT_SIGN = re.compile(
    r"ImportError|ModuleNotFoundError|TYPE_CHECKING|find_spec|importorskip|except( Exception)?:"
)
_SCRIPT_WITH_OWN_REQUIREMENTS = "# /// script"


def new_imports(tree: Tree, before: Tree, changed: list[str]) -> dict[str, str]:
    """What the changed files import anew from outside the tree, each with one such file."""
    earlier = imported_modules(before, [path for path in changed if before.find(path)])
    now = imported_modules(tree, changed)
    modules = {module: path for module, path in now.items() if module not in earlier}
    if not modules:
        return {}
    for path in tree.blobs:
        if path.endswith(".py"):
            for part in path.removesuffix(".py").split("/"):
                modules.pop(part, None)
    return modules


def imported_modules(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    """The top-level modules outside the standard library that files need, each with one file."""
    files = [path for path in paths if path not in tree.submodules]
    found = {}
    for path, content in tree.read_files(files):
        for module in _required_modules(content.decode(errors="replace")):
            if module not in sys.stdlib_module_names:
                found[module] = path
    return found


def _required_modules(source: str) -> Iterator[str]:
    if _SCRIPT_WITH_OWN_REQUIREMENTS in source:
        return
    has_optional_imports = bool(_OPTIONAL_IMPORT_SIGN.search(source))
    for indent, package, listed in _IMPORT.findall(source):
        if indent and has_optional_imports:
            continue
        yield from re.findall(r"(?:^|,) *(\w+)", package or listed)
