"""Finds the tools that this machine has for a gate."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.config.gates import Gate, TestGate
from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors
from truegreen.project.installed import toolchain
from truegreen.project.installed.dependencies import Dependencies, Installed
from truegreen.project.installed.interpreters import Python, Runtime, describe_node, describe_python
from truegreen.project.installed.python_search import outer_python
from truegreen.project.installed.toolset import Toolset, nearest_environment, tool_switches
from truegreen.sandbox import on_demand
from truegreen.sandbox.chromium import find_chromium
from truegreen.sandbox.variables import declared_variables, variable_fingerprints
from truegreen.state.cache import Cache

_JS_SUFFIXES = (".js", ".mjs", ".cjs", ".ts")
_NODES_WITHOUT_WEBSOCKET = ("20.", "21.")


class _Runtimes(Struct, frozen=True):
    """What all the gates in one folder have in common."""

    node: Runtime | None
    python: Python | None
    dependencies: Dependencies


class HostToolsets:
    """Makes the `Toolset` of each gate that does not run in a container.

    With `portable`, keys go by content alone, so that other machines can have the same ones.
    Use it from one thread at a time.
    """

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        config: Sandbox,
        cache: Cache,
        *,
        portable: bool = False,
    ) -> None:
        self._portable = portable
        self._root = repository.root
        self._tree = tree
        self._config = config
        self._cache = cache
        self._installed = Installed(repository, tree, config.lend, cache, portable=portable)
        self._user_path = toolchain.user_path()
        self._runtimes: dict[str, _Runtimes] = {}

    def for_gate(self, gate: Gate) -> Toolset:
        """The tools that the gate's command would find if the user ran it in the gate's folder."""
        if gate.folder not in self._runtimes:
            self._runtimes[gate.folder] = self._find_runtimes(gate.folder)
        runtimes = self._runtimes[gate.folder]
        path = self._search_path(gate.folder, runtimes)

        programs = self._named_programs(gate, path)
        chromium = None
        if gate.browses:
            chromium = find_chromium(self._config.browser, path)
        if chromium:
            programs["chromium"] = chromium

        variables = _locale() | declared_variables(self._config) | gate.set_env
        fingerprints = variable_fingerprints(variables, self._cache, is_shared=self._portable)
        if gate.browses and _lacks_websocket(runtimes.node):  # The browser module needs it.
            options = variables.get("NODE_OPTIONS", "")
            variables["NODE_OPTIONS"] = f"--experimental-websocket {options}"

        homes = toolchain.tool_homes()
        return Toolset(
            dependencies=runtimes.dependencies,
            node=runtimes.node,
            python=runtimes.python,
            path=tuple(path),
            programs=programs,
            program_fingerprints={name: self._fingerprint(file) for name, file in programs.items()},
            tool_homes=homes,
            tool_caches=toolchain.tool_caches(),
            switches=tool_switches(self._root, gate.folder, runtimes.python, homes),
            variables=variables,
            variable_fingerprints=fingerprints,
            source=self._root,
            chromium=chromium,
        )

    def _find_runtimes(self, folder: str) -> _Runtimes:
        # Version managers choose by the folder that they are asked in.
        places = (self._root / above for above in ancestors(folder))
        place = next(filter(Path.is_dir, places))
        node = self._find_node(place)
        python = nearest_environment(self._installed.environments, folder)
        if python is None:
            python = self._find_outer_python(place)
        return _Runtimes(node, python, self._installed.with_python(python))

    def _find_node(self, place: Path) -> Runtime | None:
        has_js = self._installed.packages or any(map(self._tree.has_suffix, _JS_SUFFIXES))
        if not has_js:
            return None
        if program := toolchain.which("node", self._user_path):
            return describe_node(program, place, self._cache)
        return None

    def _find_outer_python(self, place: Path) -> Python | None:
        if not self._tree.has_suffix(".py"):
            return None
        if program := outer_python(place, self._user_path):
            return describe_python(program, place, self._cache)
        return None

    def _search_path(self, folder: str, runtimes: _Runtimes) -> list[Path]:
        """The gate's PATH: the project's own programs, then its runtimes, then the user's PATH."""
        own = [self._root / above / "node_modules" / ".bin" for above in ancestors(folder)]
        front = [scripts for scripts in own if scripts.is_dir()]
        for runtime in (runtimes.python, runtimes.node):
            if runtime is None:
                continue
            program = Path(runtime.executable)
            if self._must_come_first(program, front):
                front.append(program.parent)
        return list(dict.fromkeys([*front, *self._user_path]))

    def _must_come_first(self, program: Path, front: list[Path]) -> bool:
        """Whether its folder must lead PATH. `/usr/bin` there without need would hide tools."""
        if program.is_relative_to(self._root):
            return True
        return toolchain.which(program.name, [*front, *self._user_path]) != program

    def _named_programs(self, gate: Gate, path: list[Path]) -> dict[str, Path]:
        """The programs outside the checkout that any word of the gate's command could mean."""
        programs = {}
        for word in _command_words(gate):
            if "/" in word and not os.path.isabs(word):
                continue
            file = toolchain.which(word, path)
            if file and not file.is_relative_to(self._root):
                programs[word] = file
        return programs

    def _fingerprint(self, program: Path) -> object:
        return program_fingerprint(program, self._cache, portable=self._portable)


def program_fingerprint(program: Path, cache: Cache, *, portable: bool) -> object:
    """What stands for a program of this machine in a key."""
    if portable:
        return on_demand.program_fingerprint(program, cache)
    status = program.stat()
    return status.st_size, status.st_mtime_ns


def _command_words(gate: Gate) -> Sequence[str]:
    command = gate.stated_command
    if not command and isinstance(gate, TestGate):
        return [gate.runner.name]
    if isinstance(command, str):
        return re.findall(r"[\w.+/-]+", command)
    return command


def _lacks_websocket(node: Runtime | None) -> bool:
    if node is None:
        return False
    return node.version.lstrip("v").startswith(_NODES_WITHOUT_WEBSOCKET)


def _locale() -> dict[str, str]:
    return {
        "TZ": os.environ.get("TZ") or _system_time_zone(),
        "LANG": os.environ.get("LANG") or "C.UTF-8",
    }


def _system_time_zone() -> str:
    """A Mac has its zones in `zoneinfo.default` until it has downloaded newer ones."""
    if found := re.search(r"/zoneinfo[^/]*/(.+)", os.path.realpath("/etc/localtime")):
        return found[1]
    return "UTC"
