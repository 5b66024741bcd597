"""Finds the files that a command names: itself, through the scripts that it starts, or in configs.

No shell is parsed. Every word is tried as a path, a Python name, a script's name and a tool's name,
so a file may be found that the command never opens. That costs time, and no more.
"""

import configparser
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from truegreen.graph.files import Files
from truegreen.graph.paths import join
from truegreen.graph.python.environment import Environment
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.texts import text_of
from truegreen.project.manifests import JS_MANIFESTS, PYPROJECT
from truegreen.syntax.dialects import extension_of, is_module
from truegreen.syntax.jsonc import parse_jsonc

_WORD = re.compile(r"[\w@./:*+-]+")
_PYTHON_NAME = re.compile(r"(?:\w+://)?([^\W\d]\w*(?:\.\w+)*)(?::[\w.]+)?")
_TOOL_NAME = re.compile(r"[a-z]{3,}")
# What a runtime may add to a path that it is given.
_ENDINGS = (
    "",
    ".js",
    ".cjs",
    ".mjs",
    ".ts",
    ".cts",
    ".mts",
    "/index.js",
    "/index.ts",
    "/__main__.py",
)
# These hold the settings of many tools, each under its name, and the project's scripts.
_MANIFESTS = (*JS_MANIFESTS, PYPROJECT, "setup.cfg", "tox.ini")
_SCRIPT_TABLES = ("scripts", "tasks", "bin", "gui-scripts")
_SHELLS = ("", "sh", "bash", "zsh", "mk")
_SETTINGS = ("json", "jsonc", "json5", "toml", "yaml", "yml", "ini", "cfg", "conf", "opts")


class CommandFiles:
    """Collects the files of a tree that one command leads to.

    `folder` is where it runs. `configs` are the files that may be the config of one of its tools.
    Without any, the tools' settings in manifests are not followed either.
    """

    def __init__(
        self, files: Files, environment: Environment, folder: str, configs: Iterable[str]
    ) -> None:
        self.manifests = [path for path in files.blobs if basename(path) in _MANIFESTS]
        self._files = files
        self._environment = environment
        self._folder = folder
        self._configs = [path for path in configs if basename(path) not in _MANIFESTS]
        # The texts that have been scanned, each with its folder, and what was seen in them.
        self._scanned: set[tuple[str, str]] = set()
        self._words: set[str] = set()
        self._tools: set[str] = set()
        self._found: dict[str, None] = {}

    def named(self, text: str) -> list[str]:
        """The files that this command line leads to. What they import is the graph's to say."""
        self._scan(text, self._folder)
        return self._all_found()

    def also_reading(self, paths: Iterable[str]) -> list[str]:
        """The same, given that the command's code goes on to use these files."""
        for path in paths:
            self._add_file(path)
        return self._all_found()

    @cached_property
    def _documents(self) -> dict[str, Mapping[str, object]]:
        return {
            path: _parse_manifest(path, text_of(content))
            for path, content in self._files.read(self.manifests)
        }

    def _all_found(self) -> list[str]:
        """Follow the manifests and configs, for as long as they bring new words."""
        scanned = 0
        while scanned != len(self._scanned):
            scanned = len(self._scanned)
            for path, document in self._documents.items():
                for setting in list(self._settings_in(document)):
                    self._scan(setting, parent(path))
            for path in self._configs:
                if self._is_config_of_a_tool(path):
                    self._add_file(path)
        return list(self._found)

    def _scan(self, text: str, folder: str) -> None:
        if (text, folder) in self._scanned:
            return
        self._scanned.add((text, folder))
        for word in dict.fromkeys(_WORD.findall(text)):
            self._words.add(word)
            self._tools.update(_TOOL_NAME.findall(word.lower()))
            for path in (*self._as_path(word, folder), *self._as_python_name(word)):
                self._add_file(path)

    def _add_file(self, path: str) -> None:
        if path in self._found or basename(path) in _MANIFESTS:
            return
        self._found[path] = None
        if not is_module(path) and _may_name_others(path):
            for _, content in self._files.read([path]):
                self._scan(text_of(content), parent(path))

    def _as_path(self, word: str, folder: str) -> Iterator[str]:
        """What stands before the first slash may be a variable, such as `$ROOT` or `<rootDir>`."""
        after_variable = word.partition("/")[2]
        for relative in (word.lstrip("/"), after_variable):
            if not relative.strip("./"):
                continue
            for base in dict.fromkeys((folder, self._folder, "")):
                for ending in _ENDINGS:
                    yield from self._files.file(join(base, relative + ending))

    def _as_python_name(self, word: str) -> Iterator[str]:
        """For `a.b.c` and `a.b:c`, each module on the way, wherever the tree has such a one."""
        name = _PYTHON_NAME.fullmatch(word)
        if name is None:
            return
        parts = name[1].split(".")
        for root in sorted(self._environment.homes.get(parts[0], ())):
            if self._environment.is_package(root):
                continue
            path = root
            for part in parts:
                path = child(path, part)
                yield from self._files.file(f"{path}.py")
                yield from self._files.file(f"{path}/__init__.py")
            yield from self._files.file(f"{path}/__main__.py")

    def _settings_in(self, table: Mapping[str, object]) -> Iterator[str]:
        """The scripts that the command starts, and the settings of the tools that it names."""
        for key, value in table.items():
            if key in _SCRIPT_TABLES and isinstance(value, Mapping):
                yield from (str(script) for name, script in value.items() if self._starts(name))
            elif self._is_key_of_a_tool(key):
                yield str(value).replace("\\n", " ")
            elif isinstance(value, Mapping):
                yield from self._settings_in(value)

    def _starts(self, script: str) -> bool:
        """npm also runs a script's `pre` and `post` ones, and `run-s` takes patterns."""
        patterns = [word for word in self._words if word.strip("*")]
        for name in (script, script.removeprefix("pre"), script.removeprefix("post")):
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                return True
        return False

    def _is_key_of_a_tool(self, key: str) -> bool:
        if not self._configs or key.endswith("ependencies"):
            return False
        return self._names_a_tool(key)

    def _is_config_of_a_tool(self, path: str) -> bool:
        is_above = parent(path) in ancestors(self._folder)
        is_below = self._folder in ancestors(parent(path))
        return (is_above or is_below) and self._names_a_tool(basename(path))

    def _names_a_tool(self, name: str) -> bool:
        """As `.mocharc.json`, `eslintConfig`, `tool:pytest` and `Makefile` do."""
        plain = name.lower().removeprefix(".").removeprefix("tool:")
        return plain.startswith(tuple(self._tools))


def _may_name_others(path: str) -> bool:
    name = basename(path).removeprefix(".")
    if name.endswith("ignore") or "lock" in name:
        return False
    return extension_of(name) in (*_SHELLS, *_SETTINGS)


def _parse_manifest(path: str, text: str) -> Mapping[str, object]:
    """A manifest that is malformed names nothing. Its tools will refuse it."""
    try:
        if path.endswith(".toml"):
            return tomllib.loads(text)
        if path.endswith((".cfg", ".ini")):
            return _parse_ini(text)
        document = parse_jsonc(text.encode())
    except (ValueError, RecursionError, configparser.Error):
        return {}
    if isinstance(document, dict):
        return document
    return {}


def _parse_ini(text: str) -> Mapping[str, object]:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}
