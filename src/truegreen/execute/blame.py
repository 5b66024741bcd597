"""Guesses from a failed child's output which of its files are at fault.

A wrong guess costs no verdict, since a file that is not blamed still has no pass.
"""

import re
from collections.abc import Mapping

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_WORD = re.compile(r"""[^\s:,'"`|()\[\]]+""")
_ERROR = re.compile(r"(?<![\w/-])error(?![\w/.-])", re.IGNORECASE)
_WARNING = re.compile(r"^\s+\d+:\d+\s+warning\s", re.MULTILINE)
_MOST_LINES = 20


def blamed(output: str, names: Mapping[str, str]) -> dict[str, str]:
    """The files at fault, each with the lines about it. `names` gives each spelling's file."""
    sections = _sections(_COLOUR.sub("", output), names)
    texts = {file: "\n".join(lines).strip() for file, lines in sections.items()}
    serious = [file for file, text in texts.items() if not _only_warns(text)]
    return {file: _shortened(texts[file]) for file in serious or texts}


def _sections(output: str, names: Mapping[str, str]) -> dict[str, list[str]]:
    """A line is about the file that it names, or else about that of the line before."""
    unusual = [name for name in names if not _WORD.fullmatch(name)]
    sections: dict[str, list[str]] = {}
    file = None
    for line in output.splitlines():
        spellings = [name for name in unusual if name in line] + _WORD.findall(line)
        file = next((names[name] for name in spellings if name in names), file)
        if file:
            sections.setdefault(file, []).append(line)
    return sections


def _only_warns(text: str) -> bool:
    """ESLint lists files that have only warnings too, and counts all errors after a blank line."""
    findings = text.partition("\n\n")[0]
    return bool(_WARNING.search(findings)) and not _ERROR.search(findings.partition("\n")[2])


def _shortened(text: str) -> str:
    return "\n".join(text.split("\n")[:_MOST_LINES])
