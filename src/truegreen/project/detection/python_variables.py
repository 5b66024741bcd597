"""The variables that a project's test script, or tox, gives a Python runner."""

import configparser
import re
from collections.abc import Iterator

from truegreen.model.paths import child
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import Variable
from truegreen.project.detection.sources.tasks import table_at
from truegreen.project.manifests import PYPROJECT
from truegreen.project.pyproject import Pyproject

_SCRIPT = r"(run[_-]?)?tests?(\.sh)?"
_BEFORE_SETTINGS = re.compile(r"^\s*((export|exec|env) +)*")
_SETTING = re.compile(r"""([A-Za-z_]\w*)=((?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s"';&|])*)\s*""")
_LITERAL = re.compile(r"""([\w./:@,+=-]*)|"([^"$`\\]*)"|'([^']*)'""")
_BEFORE_RUNNER = r"(?!#|echo\b|.*\binstall\b)(\S+ +)*?(\S*[/}])?"
# A line with a condition, which is for some of tox's environments only, does not match.
_TOX_SETTING = re.compile(r"^([A-Za-z_]\w*) *= *(.*)$", re.M)


def python_variables(layout: Layout, folder: str, start: str) -> dict[str, Variable]:
    """Those of the first of the project's scripts that sets any, or else those of tox.

    `start` is a regex for the words that start the runner.
    """
    scripts = layout.files_in(folder, _SCRIPT) + layout.files_in(child(folder, "scripts"), _SCRIPT)
    for path in scripts:
        if variables := _from_script(path, layout.text([path]), start):
            return variables
    ini = layout.text_of_files(folder, r"tox\.ini")
    toml = Pyproject(layout.text_of_files(folder, r"tox\.toml")).table("env_run_base")
    inline = layout.pyproject(folder).table("tool", "tox", "env_run_base")
    return (
        _from_tox(child(folder, "tox.ini"), ini, start)
        or _from_tox_table(child(folder, "tox.toml"), toml, start)
        or _from_tox_table(child(folder, PYPROJECT), inline, start)
    )


def fixed_values(variables: dict[str, Variable]) -> dict[str, str]:
    """Those whose values need no shell, as a gate's `set_env`."""
    env = {}
    for name, variable in variables.items():
        if variable.value is not None:
            env[name] = variable.value
    return env


def _from_script(path: str, text: str, start: str) -> dict[str, Variable]:
    """What a shell script sets for its one call of the runner."""
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    call = re.compile(rf"{_BEFORE_RUNNER}({start})(\s|$)")
    calls = [number for number, line in enumerate(lines) if call.match(line.strip())]
    if len(calls) != 1:
        return {}
    exports = [line for line in lines[: calls[0]] if line.lstrip().startswith("export ")]
    variables = {}
    for line in (*exports, lines[calls[0]]):
        for name, value in _settings(_BEFORE_SETTINGS.sub("", line)):
            if line[0].isspace():  # An indented line may run only on some condition.
                value = None
            variables[name] = Variable(value, path)
    return variables


def _settings(line: str) -> Iterator[tuple[str, str | None]]:
    """The assignments at the start of a line. A value is None if only a shell could tell it."""
    setting = _SETTING.match(line)
    while setting:
        if literal := _LITERAL.fullmatch(setting[2]):
            yield setting[1], "".join(literal.groups(""))
        else:
            yield setting[1], None
        setting = _SETTING.match(line, setting.end())


def _from_tox(path: str, text: str, start: str) -> dict[str, Variable]:
    """What tox sets for all of its environments, if they start the runner."""
    config = configparser.RawConfigParser()
    try:
        config.read_string(text)
    except configparser.Error:
        return {}
    if "testenv" not in config:
        return {}
    environment = dict(config["testenv"])
    if not re.search(rf"\b({start})\b", environment.get("commands", "")):
        return {}
    lines = environment.get("set_env") or environment.get("setenv", "")
    settings = _TOX_SETTING.findall(lines)
    return {name: Variable(_tox_value(name, value), path) for name, value in settings}


def _from_tox_table(path: str, environment: dict[str, object], start: str) -> dict[str, Variable]:
    """The same for a config in TOML."""
    if not re.search(rf"\b({start})\b", str(environment.get("commands", ""))):
        return {}
    settings = table_at(environment, "set_env")
    return {name: Variable(_tox_value(name, value), path) for name, value in settings.items()}


def _tox_value(name: str, value: object) -> str | None:
    """None if it has one of tox's substitutions. A search path may start at the working folder."""
    if not isinstance(value, str):
        return None
    if name == "PYTHONPATH":
        value = re.sub(r"\{(toxinidir|tox_root)\}", ".", value).replace("{/}", "/")
    if "{" in value:
        return None
    return value
