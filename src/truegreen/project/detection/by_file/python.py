"""ruff and black, which by themselves apply no exclusion to a file that is named."""

import re

from truegreen.config.globs import matching
from truegreen.project.detection.by_file.scope import (
    Command,
    Scope,
    Tool,
    exclusions_for,
    with_endings,
)
from truegreen.project.detection.versions import is_older

_RUFF_OPTIONS = ("--force-exclude",)
_RUFF_OTHER_FILES = re.compile(r"^\s*(extend-include|include|extension)\s*=", re.M)
_BLACK_DEFAULT_EXCLUDE = (
    r"/(\.direnv|\.eggs|\.git|\.hg|\.ipynb_checkpoints|\.mypy_cache|\.nox|\.pytest_cache"
    r"|\.ruff_cache|\.tox|\.svn|\.venv|\.vscode|__pypackages__|_build|buck-out|build|dist|venv)/"
)


def _ruff_check_scope(command: Command) -> Scope | None:
    if _ruff_chooses_other_files(command):
        return None
    in_folder = "**/{*.py,*.pyi,*.ipynb,pyproject.toml}"
    return Scope(in_folder, _RUFF_OPTIONS, self_contained=True)


def _ruff_format_scope(command: Command) -> Scope | None:
    if _ruff_chooses_other_files(command):
        return None
    endings = "py,pyi,ipynb"
    if not is_older(command.layout, command.folder, "ruff", (0, 16)):
        endings += ",md"
    return Scope(with_endings(endings), _RUFF_OPTIONS, self_contained=True)


def _ruff_chooses_other_files(command: Command) -> bool:
    """A named file is checked whatever `include` says. Before 0.6, that left out notebooks."""
    settings = command.layout.pyproject(command.folder).table("tool", "ruff")
    if settings.keys() & {"include", "extend-include", "extension", "extend"}:
        return True
    if _RUFF_OTHER_FILES.search(command.settings(r"\.?ruff\.toml")):
        return True
    return is_older(command.layout, command.folder, "ruff", (0, 6))


def _black_scope(command: Command) -> Scope | None:
    settings = command.layout.pyproject(command.folder).table("tool", "black")
    settings = {name.replace("_", "-"): str(value) for name, value in settings.items()}
    patterns = [settings.get("exclude", _BLACK_DEFAULT_EXCLUDE), settings.get("extend-exclude")]
    try:
        excluding = [_black_regex(str(pattern)) for pattern in patterns if pattern]
        including = _black_regex(str(settings.get("include", r"\.(pyi?|ipynb)$")))
    except re.error:
        return None

    def is_kept(path: str) -> bool:
        rooted = "/" + path.removeprefix(command.folder).lstrip("/")
        return bool(including.search(rooted)) and not any(one.search(rooted) for one in excluding)

    in_folder = with_endings("py,pyi,ipynb")
    paths = list(command.layout.below(command.folder))
    sources = matching((in_folder,), paths)
    if not set(filter(is_kept, paths)) <= set(sources):
        return None
    exclusions = exclusions_for(sources, command.folder, is_kept)
    return Scope(in_folder, self_contained=True, exclusions=exclusions)


def _black_regex(pattern: str) -> re.Pattern[str]:
    if "\n" in pattern:
        return re.compile(pattern, re.VERBOSE)
    return re.compile(pattern)


_RUFF_SWITCHES = r"-[qv]|--(quiet|no-cache|force-exclude)"
_RUFF_VALUED = r"--(output-format|target-version|line-length|(extend-)?(select|ignore|exclude))"
_RUFF_DROPPED = r"--(no-cache|output-format=.*)"
RUFF_CHECK = Tool(_RUFF_SWITCHES, _RUFF_VALUED, _ruff_check_scope, _RUFF_DROPPED)
RUFF_FORMAT = Tool(_RUFF_SWITCHES, _RUFF_VALUED, _ruff_format_scope, _RUFF_DROPPED)
BLACK = Tool(
    switches=r"-[qvSC]|--(quiet|safe|fast|color|preview|skip-[\w-]+)",
    valued=r"-[lt]|--(line-length|target-version|force-exclude)",
    scope=_black_scope,
)
