"""The variables that a project's own test script gives its runner."""

import configparser
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from truegreen.model.paths import child
from truegreen.model.runner_spec import RunnerSpec
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell
from truegreen.runners.detection.invocations import gate_for

_SCRIPT = r"(run[_-]?)?tests?(\.sh)?"
_SETTING = re.compile(r"""([A-Za-z_]\w*)=((?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s"';&|])*)\s*""")
_LITERAL = re.compile(r"""([\w./:@,+=-]*)|"([^"$`\\]*)"|'([^']*)'""")
_STARTS_PYTEST = re.compile(r"(?!#|echo\b|.*\binstall\b)(\S+ +)*?(\S*[/}])?pytest(\s|$)")


class Variable(NamedTuple):
    # None if only a shell could tell.
    value: str | None
    script: str


def script_variables(layout: Layout, folder: str, runner: RunnerSpec) -> dict[str, Variable]:
    if runner.language == "python":
        scripts = (
            path
            for place in (folder, child(folder, "scripts"))
            for path in layout.files_in(place, _SCRIPT)
        )
        scripted = (_for_pytest(path, layout.text([path])) for path in scripts)
        of_tox = (
            _from_tox(path, layout.text([path])) for path in layout.files_in(folder, r"tox\.ini")
        )
        return next(filter(None, chain(scripted, of_tox)), {})
    with suppress(NeedsShell):
        package = Package(layout, folder)
        found = (gate_for(layout, folder, step) for step in package.test_steps())
        gates = [gate for gate in found if gate and gate.runner == runner.name]
        # Of several, nothing tells which is meant.
        if len(gates) == 1 and (
            script := next(iter(layout.files_in(folder, r"package\.json|deno\.jsonc?")), None)
        ):
            return {name: Variable(value, script) for name, value in gates[0].set_env.items()}
    return {}


def _for_pytest(path: str, text: str) -> dict[str, Variable]:
    """What a shell script sets for its one call of pytest. An indented line may run only on some condition."""
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    calls = [number for number, line in enumerate(lines) if _STARTS_PYTEST.match(line.strip())]
    if len(calls) != 1:
        return {}
    exports = (line for line in lines[: calls[0]] if line.lstrip().startswith("export "))
    return {
        name: Variable(None if line[0].isspace() else value, path)
        for line in (*exports, lines[calls[0]])
        for name, value in _settings(re.sub(r"^\s*((export|exec|env) +)*", "", line))
    }


def _from_tox(path: str, text: str) -> dict[str, Variable]:
    """What tox sets for all of its environments, if they run pytest. A line with a condition is for some only."""
    config = configparser.RawConfigParser()
    try:
        config.read_string(text)
    except configparser.Error:
        return {}
    environment = dict(config["testenv"]) if "testenv" in config else {}
    if not re.search(r"\bpy\.?test\b", environment.get("commands", "")):
        return {}
    lines = environment.get("set_env") or environment.get("setenv", "")
    settings = re.findall(r"^([A-Za-z_]\w*) *= *(.*)$", lines, re.M)
    return {name: Variable(None if "{" in value else value, path) for name, value in settings}


def _settings(line: str) -> Iterator[tuple[str, str | None]]:
    while found := _SETTING.match(line):
        literal = _LITERAL.fullmatch(found[2])
        yield found[1], literal and "".join(literal.groups(""))
        line = line[found.end() :]
