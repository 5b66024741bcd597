"""All that this machine gives a gate beside its tree: dependencies, programs and variables."""

import os
import re
from pathlib import Path

from truegreen.config.gates import Gate, TestGate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, child
from truegreen.project.installed import toolchain
from truegreen.project.installed.dependencies import Dependencies, Installed
from truegreen.project.installed.interpreters import Python, Runtime, describe_node, describe_python
from truegreen.project.installed.python_search import outer_python
from truegreen.project.installed.toolset import Toolset
from truegreen.sandbox.variables import declared_variables, variable_marks
from truegreen.state.cache import Cache


class HostToolsets:
    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        config: Sandbox,
        cache: Cache,
        *,
        portable: bool = False,
    ) -> None:
        """With `portable`, keys go by content alone, so that other machines can have the same ones."""
        self._portable = portable
        self._root = repository.root
        self._tree = tree
        self._config = config
        self._cache = cache
        self._installed = Installed(repository, tree, config.lend, cache, portable=portable)
        self._user_path = toolchain.user_path()
        self._found: dict[str, tuple[Runtime | None, Python | None, Dependencies]] = {}

    def for_gate(self, gate: Gate) -> Toolset:
        node, python, dependencies = self._runtimes(gate.folder)
        own = [self._root / folder / "node_modules" / ".bin" for folder in ancestors(gate.folder)]
        path = [folder for folder in own if folder.is_dir()]
        for runtime in (python, node):
            if runtime and self._hidden_by_another(Path(runtime.executable), path):
                path.append(Path(runtime.executable).parent)
        path = list(dict.fromkeys([*path, *self._user_path]))
        locale = {"TZ": _time_zone(), "LANG": os.environ.get("LANG") or "C.UTF-8"}
        chromium = self._chromium(path) if gate.browses else None
        variables = locale | declared_variables(self._config) | gate.set_env
        marks = variable_marks(variables, self._cache, is_shared=self._portable)
        if gate.browses and node and node.version.lstrip("v").startswith(("20.", "21.")):
            # The browser module needs `WebSocket`.
            variables["NODE_OPTIONS"] = (
                f"--experimental-websocket {variables.get('NODE_OPTIONS', '')}"
            )
        programs = self._programs(gate, path) | ({"chromium": chromium} if chromium else {})
        return Toolset(
            dependencies=dependencies,
            node=node,
            python=python,
            path=tuple(path),
            programs=programs,
            program_marks={name: self._mark(program) for name, program in programs.items()},
            tool_homes=toolchain.tool_homes(),
            tool_caches=toolchain.tool_caches(),
            switches=switches(self._root, python),
            variables=variables,
            variable_marks=marks,
            source=self._root,
            chromium=chromium,
        )

    def _chromium(self, path: list[Path]) -> Path | None:
        from truegreen.sandbox.chromium import find_chromium

        return find_chromium(self._config.browser, path)

    def _runtimes(self, folder: str) -> tuple[Runtime | None, Python | None, Dependencies]:
        if folder not in self._found:
            # Version managers choose by the folder that they are asked in.
            place = next(
                path for above in ancestors(folder) if (path := self._root / above).is_dir()
            )
            has_js = self._installed.packages or any(
                map(self._tree.has_suffix, (".js", ".mjs", ".cjs", ".ts"))
            )
            program = toolchain.which("node", self._user_path) if has_js else None
            node = describe_node(program, place, self._cache) if program else None
            python = self._python(folder, place)
            self._found[folder] = node, python, self._installed.with_python(python)
        return self._found[folder]

    def _python(self, folder: str, place: Path) -> Python | None:
        for above in ancestors(folder):
            for name in (".venv", "venv"):
                if python := self._installed.environments.get(child(above, name)):
                    return python
        program = outer_python(place, self._user_path) if self._tree.has_suffix(".py") else None
        return describe_python(program, place, self._cache) if program else None

    def _hidden_by_another(self, program: Path, path: list[Path]) -> bool:
        """Whether its folder must lead PATH. Moving `/usr/bin` forward without need would hide other tools."""
        in_project = program.is_relative_to(self._root)
        return in_project or toolchain.which(program.name, [*path, *self._user_path]) != program

    def _programs(self, gate: Gate, path: list[Path]) -> dict[str, Path]:
        command = gate.stated_command
        if not command and isinstance(gate, TestGate):
            command = (gate.runner.name,)
        words = re.findall(r"[\w.+/-]+", command) if isinstance(command, str) else command
        found = {
            word: toolchain.which(word, path)
            for word in words
            if "/" not in word or os.path.isabs(word)
        }
        return {
            word: file
            for word, file in found.items()
            if file and not file.is_relative_to(self._root)
        }

    def _mark(self, program: Path) -> object:
        if self._portable:
            from truegreen.project.installed.content_hashes import program_mark

            return program_mark(program, self._cache)
        status = program.stat()
        return status.st_size, status.st_mtime_ns


def switches(root: Path, python: Python | None) -> dict[str, str]:
    found = {}
    if python:
        found["UV_NO_SYNC"] = (
            "1"  # `uv run` would reinstall the project, and repoint the user's install.
        )
        if python.virtual:
            found["VIRTUAL_ENV"] = python.prefix
        elif python.user_site:
            found["PYTHONUSERBASE"] = python.user_base
    if (root / "node_modules" / ".pnpm").exists():
        found["pnpm_config_verify_deps_before_run"] = "false"
    return found


def _time_zone() -> str:
    _, found, name = os.path.realpath("/etc/localtime").partition("/zoneinfo/")
    return os.environ.get("TZ") or (name if found else "UTC")
