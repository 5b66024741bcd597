"""Files that hold code in a form that rules do not read, such as Astro pages and notebooks."""

import re

from truegreen.config.rules import Match, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.files import script_dialect
from truegreen.graph.code.sources import Sources
from truegreen.syntax.dialects import Dialect, extension_of

_CODE_FILES = ("astro", "mdx", "marko", "coffee", "gjs", "gts", "ipynb", "pyw", "pyx")
_PAGES = ("html", "htm")
# A file without an extension may be a script.
_MAY_HOLD_CODE = ("", *_CODE_FILES, *_PAGES)
_SCRIPT_BLOCK = re.compile(r"(?is)<script\b.*?</script")
_MODULE_EXTENSION = re.compile(r"\.(?:[cm]?[jt]sx?|py|vue|svelte)\b")


def doubt_unread(match: Match, scope: Scope, sources: Sources, evidence: Evidence) -> None:
    """Make the rule incomplete if such a file spells something that the rule looks for."""
    paths = [path for path in scope.entries if extension_of(path) in _MAY_HOLD_CODE]
    sources.read(paths)
    clues = _clues(match)
    for path in paths:
        code = _code_in(path, sources.text(path))
        for clue in clues:
            if found := re.search(clue, code):
                message = f'spells "{found[0]}", in a kind of file that rules do not read'
                hint = "Move that code into a module, or exempt the file with `except`."
                evidence.doubt_file("rule-unreadable", message, hint, path)
                break


def _code_in(path: str, text: str) -> str:
    if extension_of(path) in _CODE_FILES:
        return text
    if extension_of(path) in _PAGES:
        return "\n".join(_SCRIPT_BLOCK.findall(text))
    if script_dialect(path, text) in (Dialect.PYTHON, Dialect.JAVASCRIPT):
        return text
    return ""


def _clues(match: Match) -> list[str]:
    """Regular expressions: each string's own, and the last word of every other pattern."""
    clues = list(several(match.string))
    for pattern in several(match.call) + several(match.import_) + several(match.name):
        words = re.findall(r"\w+", _MODULE_EXTENSION.sub("", pattern))
        if not words or pattern.startswith("!"):
            continue
        if pattern.endswith(f"{words[-1]}*"):
            clues.append(rf"\b{words[-1]}")
        else:
            clues.append(rf"{words[-1]}\b")
    return clues
