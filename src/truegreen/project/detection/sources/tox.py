"""tox's environments, from `tox.ini`, `tox.toml` or `pyproject.toml`."""

import configparser
import re
import shlex
from collections.abc import Iterator

from truegreen.project.detection.commands import without_users_arguments
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.names import is_aside
from truegreen.project.detection.sources.tasks import (
    Task,
    items_of,
    lines_of,
    table_at,
    with_unknowns_marked,
)
from truegreen.project.pyproject import Pyproject

_FACTOR = re.compile(r"[\w.]+")
# A line that is only for the environments with these factors.
_CONDITION = re.compile(r"([\w.,!{}-]+):\s+(.*)")
_SUBSTITUTIONS = {
    r"\{env_?python\}": "python",
    r"\{env_?bin_?dir\}/": "",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{/\}": "/",
    r"\{env:\w+:([^{}]*)\}": r"\1",
}


def tox_tasks(layout: Layout, folder: str) -> Iterator[Task]:
    """A task for each environment. Those of the `envlist` are required."""
    yield from _from_ini(layout.text_of_files(folder, r"tox\.ini"))
    yield from _from_toml(Pyproject(layout.text_of_files(folder, r"tox\.toml")).document)
    yield from _from_toml(layout.pyproject(folder).table("tool", "tox"))


def _from_ini(text: str) -> Iterator[Task]:
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read_string(text)
    except configparser.Error:
        return
    listed = " ".join(config.get("tox", key, fallback="") for key in ("envlist", "env_list"))
    for section in config.sections():
        kind, _, name = section.partition(":")
        if kind != "testenv":
            continue
        settings = dict(config[section])
        folder = settings.get("changedir") or settings.get("change_dir", "")
        for line in lines_of(settings.get("commands", "")):
            if conditional := _CONDITION.fullmatch(line):
                yield _task(conditional[1], conditional[2], listed, folder)
            else:
                yield _task(name, line, listed, folder)


def _from_toml(tox: dict[str, object]) -> Iterator[Task]:
    listed = str(tox.get("env_list", ""))
    environments = {"": tox.get("env_run_base"), **table_at(tox, "env")}
    for name, environment in environments.items():
        settings = table_at(environment)
        for command in _commands(settings.get("commands")):
            line = shlex.join(_words(command))
            yield _task(name, line, listed, str(settings.get("change_dir", "")))


def _commands(commands: object) -> Iterator[object]:
    """A table among the commands stands for those of its default."""
    for command in items_of(commands):
        if isinstance(command, dict) and "default" in command:
            yield from items_of(command["default"])
        else:
            yield command


def _words(command: object) -> Iterator[str]:
    """A table among the words stands for the user's arguments, or else for its default."""
    for word in items_of(command):
        if isinstance(word, dict):
            yield from _words(word.get("default"))
        else:
            yield _substituted(str(word))


def _task(name: str, line: str, listed: str, folder: str) -> Task:
    """The last part of a name tells what it does, as in `py312-mypy`."""
    factors = _FACTOR.findall(name.rpartition("-")[2])
    is_required = not name or bool(set(factors).intersection(_FACTOR.findall(listed)))
    if is_aside(name) and name not in listed:  # As `watch-docs` is, where `docs` is listed.
        is_required = False
    source = "tox"
    if name:
        source = f"tox -e {name}"
    scripts = []
    if not line.startswith("-"):  # tox ignores the status of such a command.
        scripts.append(with_unknowns_marked(_substituted(line)))
    return Task(name, source, scripts, is_required, _substituted(folder))


def _substituted(text: str) -> str:
    for pattern, value in _SUBSTITUTIONS.items():
        text = re.sub(pattern, value, text)
    return without_users_arguments(text)
