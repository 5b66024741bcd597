"""Picks the commands out of a Python project's task files, scripts, workflows and documents."""

import re
import shlex
from collections.abc import Iterator

from truegreen.model.paths import child

_TASK_FILES = (
    r"tox\.(ini|toml)|setup\.cfg|pyproject\.toml|hatch\.toml|pixi\.toml|\.?mise\.toml|Pipfile"
    r"|package\.json|noxfile\.py|(GNUm|[Mm])akefile|\.?[Jj]ustfile|Taskfile\.ya?ml"
)
_SCRIPTS = r"(run[_-]?)?(tests?|checks?|ci)(\.(ba)?sh)?"
_SCRIPT_FOLDERS = ("scripts", "script", "bin")
# Folders from the root, each with a regex for the names of its files.
WORKFLOWS = {
    ".github/workflows": r".*\.ya?ml",
    ".circleci": r"config\.yml",
    "": r"(\.gitlab-ci|\.travis|azure-pipelines)\.yml",
}
CHANGES_FOLDER = re.compile(r"\bcd \S|working-directory|change_?dir|\.chdir\(")
# Where the user's own arguments go, with what stands there if they give none.
_PASSED_ON = re.compile(r"""\{(?:pos)?args(?::([^{}]*))?\}|\[\]|"?\$\{?[@*]\}?"?|\$\(\w*ARGS\)""")

_WORD = r""""([^"\n]*)"|'([^'\n]*)'|(sys\.executable)"""
# A command as a list of words, in a noxfile or in TOML.
_LIST = re.compile(
    rf"(?:\.run\(|\b(?:commands|cmd)\s*=(?:\s*\[)+|^\s*\[)\s*((?:(?:{_WORD})\s*,?\s*)+)", re.M
)
_CODE_SPAN = re.compile(r"`(?:\$ )?([^`\n]+ [^`\n]+)`")
_KEY = re.compile(r"""["'\w.-]+\s*[=:]""")
# What stands before a command: a prompt or a bullet, then keys, and tox's conditions.
_BULLET = r"\s*(?:[-@$>] ?)*"
_LABEL = r"""(?:commands=|"?[\w.,!{}-]+"?(?::\s+|\s+=\s*)(?:\{\s*(?:cmd|shell)\s*=\s*)?)"""
_LEAD = re.compile(f"{_BULLET}{_LABEL}*")
_IN_QUOTES = re.compile(r"""(["'])(.*?)\1\s*([,}].*)?""")
_SEPARATOR = re.compile(r"&&|\|\||[;|]|\s#")
# The keys whose values are names of packages, programs or steps.
_NOT_A_COMMAND = re.compile(
    r"(?i)\W*[\w.-]*(deps|dependenc|require|extras|externals|name|runner|framework|install)"
)
_TEXT_BLOCK = re.compile(r"""=\s*("{3}|'{3})""")
_INI_ENDINGS = (".ini", ".cfg")
_TOML_ENDINGS = (".toml", "Pipfile")


def script_places(folder: str) -> dict[str, str]:
    """The folders of a project's task files and scripts, each with a regex for their names."""
    places = {folder: f"{_TASK_FILES}|{_SCRIPTS}"}
    for name in _SCRIPT_FOLDERS:
        places[child(folder, name)] = _SCRIPTS
    return places


def without_users_arguments(arguments: str) -> str:
    """A command's arguments as they are when its user adds none."""
    return _PASSED_ON.sub(lambda placeholder: placeholder[1] or "", arguments)


def commands_in(path: str, text: str) -> Iterator[str]:
    """Every stretch of a file's text that may be a command."""
    text = re.sub(r"\s*\\\r?\n\s*", " ", text)
    for listed in _LIST.finditer(text):
        yield _as_one_line(listed[1])
    if path.endswith(".py"):
        return
    if path.endswith((".md", ".rst")):
        yield from _CODE_SPAN.findall(text)
    for line in _command_lines(path, text):
        value = _LEAD.sub("", line, count=1).strip()
        if quoted := _IN_QUOTES.fullmatch(value):
            value = quoted[2]
        for part in _SEPARATOR.split(value):
            yield part.strip()


def _as_one_line(listed: str) -> str:
    words = []
    for in_double_quotes, in_single_quotes, executable in re.findall(_WORD, listed):
        if executable:
            words.append("python")
        else:
            words.append(in_double_quotes or in_single_quotes)
    if len(words) == 1:
        return words[0]
    return " ".join(map(_quoted_if_spaced, words))


def _quoted_if_spaced(word: str) -> str:
    if " " in word:
        return shlex.quote(word)
    return word


def _command_lines(path: str, text: str) -> Iterator[str]:
    """A line with only a program's name is as often a dependency, so a config's key must tell."""
    key_line = ""
    for line in text.splitlines():
        start = line
        if not path.endswith(_INI_ENDINGS):  # There, an indented line continues a value.
            start = line.lstrip(" -")
        has_key = bool(_KEY.match(start))
        if has_key:
            key_line = start
        if line.lstrip().startswith("#"):
            continue
        if _may_be_command(path, key_line, has_key=has_key):
            yield line


def _may_be_command(path: str, key_line: str, *, has_key: bool) -> bool:
    """Judges a line by the last line that had a key, which may be the line itself."""
    key = key_line.partition("=")[0].partition(":")[0]
    if _NOT_A_COMMAND.match(key):
        return False
    if path.endswith(_INI_ENDINGS):
        return key_line.startswith("commands")
    if path.endswith(_TOML_ENDINGS) and not has_key:
        return bool(_TEXT_BLOCK.search(key_line)) or key_line.startswith(("commands", "cmd"))
    return True
