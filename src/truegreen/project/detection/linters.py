"""The checkers that a project has set up, though nothing is seen to run them."""

import re
from collections.abc import Iterator

from truegreen.project.detection.by_file.eslint import FLAT_CONFIG, OLD_CONFIG
from truegreen.project.detection.layout import Layout

_PYTHON_FILES = r"pyproject\.toml|setup\.cfg|\.?mypy\.ini|(dev-)?requirements(-dev)?\.txt"
# Without one of these settings, mypy must be told what to check.
_MYPY_TARGETS = r"(?m)^\[(tool\.)?mypy\]\s*\n([^\[\n].*\n|\n)*?(files|packages) *="


def configured_checks(layout: Layout, folder: str) -> Iterator[str]:
    """The command for each tool that the project both configures and depends on."""
    dependencies = layout.manifest(folder).direct_dependencies
    if "eslint" in dependencies and layout.files_in(folder, f"{FLAT_CONFIG}|{OLD_CONFIG}"):
        yield "eslint ."
    text = layout.text_of_files(folder, _PYTHON_FILES).replace("\r\n", "\n")
    has_ruff_config = "[tool.ruff" in text or layout.files_in(folder, r"\.?ruff\.toml")
    if _requires(text, "ruff") and has_ruff_config:
        yield "ruff check ."
    if _requires(text, "mypy") and re.search(_MYPY_TARGETS, text):
        yield "mypy"


def _requires(text: str, tool: str) -> bool:
    return bool(re.search(rf"""(?m)(^|["']){tool}\s*($|["'\[=<>~!])""", text))
