"""The tasks of make, just, the task runners that live in `pyproject.toml`, and shell scripts.

Each task's `source` is the command that runs it, by which one task finds another.
"""

import re
import shlex
from collections.abc import Iterator

from truegreen.model.paths import basename, child
from truegreen.project.detection.commands import without_users_arguments
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.sources.tasks import (
    Task,
    items_of,
    lines_of,
    table_at,
    with_unknowns_marked,
)

_RULE = re.compile(r"^@?([\w.-]+)[^:=\n]*:(?!=)([^\n#]*).*\n((?:[ \t]+.*\n|#.*\n|\n)*)", re.M)
_MAKE_VARIABLE = re.compile(r"^(?:export +)?([\w.]+) *[:?]?= *(.*)$", re.M)
_SHELL_VARIABLE = re.compile(r"""^(?:export +)?(\w+)=("[^"$`]*"|'[^']*'|[\w./-]*)$""", re.M)
_SHELL_SCRIPT = r"(run[_-]?)?(tests?|checks?|lint|ci|typecheck|coverage)(\.(ba)?sh)?"
_SCRIPT_FOLDERS = ("", "scripts", "script", "bin")
_MOST_NESTED = 5


def file_tasks(layout: Layout, folder: str) -> Iterator[Task]:
    """Every task of the project in this folder."""
    yield from _rules("make", layout.text_of_files(folder, r"(GNUm|[Mm])akefile"))
    yield from _rules("just", layout.text_of_files(folder, r"\.?[Jj]ustfile"))
    tools = layout.pyproject(folder).table("tool")
    yield from _tabled("poe ", table_at(tools, "poe", "tasks"))
    yield from _tabled("task ", table_at(tools, "taskipy", "tasks"))
    yield from _tabled("pdm run ", table_at(tools, "pdm", "scripts"))
    for name, environment in table_at(tools, "hatch", "envs").items():
        caller = f"hatch run {name}:".removesuffix("default:")
        yield from _tabled(caller, table_at(environment, "scripts"))
    for place in _SCRIPT_FOLDERS:
        for path in layout.files_in(child(folder, place).rstrip("/"), _SHELL_SCRIPT):
            yield from _shell_script(child(place, basename(path)), layout.text([path]))


def hook_tasks(layout: Layout, folder: str) -> Iterator[Task]:
    """What husky runs before a commit."""
    for path in layout.files_in(child(folder, ".husky"), "pre-commit"):
        yield Task("", ".husky/pre-commit", [layout.text([path])], is_required=True)


def _rules(program: str, text: str) -> Iterator[Task]:
    """A rule runs those that it depends on first. just's are written much as make's are."""
    text = re.sub(r"\s*\\\n\s*", " ", text.replace("\r\n", "\n")) + "\n"
    variables = {name: value.strip("\"' ") for name, value in _MAKE_VARIABLE.findall(text)}
    variables["MAKE"] = "make"
    rules = _RULE.findall(text)
    names = {name for name, _, _ in rules}
    for name, prerequisites, recipe in rules:
        lines = [f"{program} {other}" for other in prerequisites.split() if other in names]
        for line in lines_of(recipe):
            if not line.lstrip("@").startswith("-"):  # Its status would be ignored.
                lines.append(_expanded(line.lstrip("@"), variables))
        yield Task(name, f"{program} {name}", lines)


def _tabled(caller: str, table: dict[str, object]) -> Iterator[Task]:
    for name, task in table.items():
        lines = []
        for line in _lines_in(task):
            if line in table and line != name:
                line = caller + line
            lines.append(_expanded(line, {}))
        yield Task(name, caller + name, lines)


def _lines_in(task: object) -> Iterator[str]:
    """A task is a command, a list of tasks, or a table with one of those."""
    for item in items_of(task):
        if isinstance(item, str):
            yield item
        for key, value in table_at(item).items():
            if key == "cmd" and isinstance(value, list):
                yield shlex.join(map(str, value))
            elif key in ("cmd", "shell", "ref", "sequence", "parallel", "composite"):
                yield from _lines_in(value)


def _shell_script(path: str, text: str) -> Iterator[Task]:
    """Only a variable that is set outside any condition is known."""
    text = text.replace("\r\n", "\n")
    if text.startswith("#!") and not re.match(r".*\b(ba|z)?sh\b", text):
        return
    variables = {name: value.strip("\"'") for name, value in _SHELL_VARIABLE.findall(text)}
    name = basename(path).partition(".")[0]
    yield Task(name, path, [_expanded(text, variables)])


def _expanded(text: str, variables: dict[str, str]) -> str:
    def value_of(use: re.Match[str]) -> str:
        return variables.get("".join(use.groups("")), use[0])

    for _ in range(_MOST_NESTED):
        text = re.sub(r"\$[({]([\w.]+)[)}]|\$(\w+)|\{\{ *(\w+) *\}\}", value_of, text)
    return with_unknowns_marked(without_users_arguments(text))
