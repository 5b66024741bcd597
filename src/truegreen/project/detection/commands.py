"""Picks the command lines out of a Python project's task files, scripts, workflows and documents."""

import re
import shlex
from collections.abc import Iterator

_WORD = r""""([^"\n]*)"|'([^'\n]*)'|(sys\.executable)"""
# A command as a list of words, in a noxfile or in TOML.
_LIST = re.compile(
    rf"(?:\.run\(|\b(?:commands|cmd)\s*=(?:\s*\[)+|^\s*\[)\s*((?:(?:{_WORD})\s*,?\s*)+)", re.M
)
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


def commands_in(path: str, text: str) -> Iterator[str]:
    """Every stretch of the text that may be a command."""
    text = re.sub(r"\s*\\\r?\n\s*", " ", text)
    for found in _LIST.finditer(text):
        yield _joined(found[1])
    if path.endswith(".py"):
        return
    if path.endswith((".md", ".rst")):
        yield from re.findall(r"`(?:\$ )?([^`\n]+ [^`\n]+)`", text)
    for line in _lines(path, text):
        value = _LEAD.sub("", line, count=1).strip()
        if quoted := _IN_QUOTES.fullmatch(value):
            value = quoted[2]
        yield from (part.strip() for part in _SEPARATOR.split(value))


def _joined(listed: str) -> str:
    words = [
        "python" if is_python else double or single
        for double, single, is_python in re.findall(_WORD, listed)
    ]
    if len(words) == 1:
        return words[0]
    return " ".join(shlex.quote(word) if " " in word else word for word in words)


def _lines(path: str, text: str) -> Iterator[str]:
    """A line that says only `pytest` is as often a dependency, so in a config its key must tell."""
    is_ini, is_toml = path.endswith((".ini", ".cfg")), path.endswith((".toml", "Pipfile"))
    key = ""
    for line in text.splitlines():
        start = line if is_ini else line.lstrip(" -")
        if has_key := _KEY.match(start):
            key = start
        if line.lstrip().startswith("#") or _NOT_A_COMMAND.match(
            key.partition("=")[0].partition(":")[0]
        ):
            continue
        if is_ini and not key.startswith("commands"):
            continue
        if (
            is_toml
            and not has_key
            and not (_TEXT_BLOCK.search(key) or key.startswith(("commands", "cmd")))
        ):
            continue
        yield line
