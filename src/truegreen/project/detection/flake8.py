"""Keeps flake8 out of a virtual environment. Unlike the other tools, it would lint all of that."""

import configparser
import posixpath
import re
from contextlib import suppress

from truegreen.project.detection.layout import Layout
from truegreen.project.installed.dependencies import VENV_NAMES

_OPTION = "extend-exclude"
_KEYS = (_OPTION, "extend_exclude")


def with_exclusions(layout: Layout, folder: str, arguments: list[str]) -> list[str]:
    """The arguments of a command in `folder`, with one more if it searches that whole folder.

    The option takes the place of the config's, so it repeats that.
    """
    if any(word.startswith((f"--{_OPTION}", "--config", "--append-config")) for word in arguments):
        return arguments
    if not _searches_folder(layout, folder, arguments):
        return arguments
    names = [name for name in VENV_NAMES if not layout.is_folder(posixpath.join(folder, name))]
    patterns = dict.fromkeys([*_configured(layout, folder), *names])
    return [f"--{_OPTION}={','.join(patterns)}", *arguments]


def _searches_folder(layout: Layout, folder: str, arguments: list[str]) -> bool:
    if "." in arguments or "./" in arguments:
        return True
    paths = [posixpath.normpath(posixpath.join(folder, word)) for word in arguments]
    return not any(layout.is_file(path) or layout.is_folder(path) for path in paths)


def _configured(layout: Layout, folder: str) -> list[str]:
    settings = layout.pyproject(folder).table("tool", "flake8")
    values = []
    for key in _KEYS:
        value = settings.get(key, "")
        if isinstance(value, list):
            value = ",".join(map(str, value))
        values.append(str(value))
    config = configparser.RawConfigParser(strict=False)
    for path in layout.files_in(folder, r"setup\.cfg|tox\.ini|\.flake8"):
        with suppress(configparser.Error):
            config.read_string(layout.text([path]))
    values += [config.get("flake8", key, fallback="") for key in _KEYS]
    return re.findall(r"[^,\s]+", ",".join(values))
