"""Files that hold JavaScript or Python in a form that rules do not read, such as Astro pages and notebooks."""

import re

from truegreen.config.rules import Match, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.sources import Sources, code_language
from truegreen.syntax.dialects import Dialect, extension_of

_HOLD_CODE = ("astro", "mdx", "marko", "coffee", "gjs", "gts", "ipynb", "pyw", "pyx")
_PAGES = ("html", "htm")
_SCRIPT_BLOCK = re.compile(r"(?is)<script\b.*?</script")


def doubt_unread(match: Match, scope: Scope, sources: Sources, evidence: Evidence) -> None:
    """Such a file leaves the rule incomplete if it spells something that the rule looks for."""
    others = [path for path in scope.entries if extension_of(path) in ("", *_HOLD_CODE, *_PAGES)]
    sources.read(others)
    for path in others:
        code = _code_in(path, sources.text(path))
        if found := next(filter(None, (re.search(clue, code) for clue in _clues(match))), None):
            message = f'spells "{found[0]}", in a kind of file that rules do not read'
            hint = "Move that code into a module, or exempt the file with `except`."
            evidence.doubt_file("rule-unreadable", message, hint, path, 0)


def _code_in(path: str, text: str) -> str:
    if extension_of(path) in _HOLD_CODE:
        return text
    if extension_of(path) in _PAGES:
        return "\n".join(_SCRIPT_BLOCK.findall(text))
    return text if code_language(path, text) in (Dialect.PYTHON, Dialect.JAVASCRIPT) else ""


def _clues(match: Match) -> list[str]:
    """Regular expressions: each string's own, and the last word of every other pattern."""
    clues = list(several(match.string))
    for pattern in (*several(match.call), *several(match.import_), *several(match.name)):
        words = re.findall(r"\w+", re.sub(r"\.(?:[cm]?[jt]sx?|py|vue|svelte)\b", "", pattern))
        if words and not pattern.startswith("!"):
            is_prefix = pattern.endswith(f"{words[-1]}*")
            clues.append(rf"\b{words[-1]}" if is_prefix else rf"{words[-1]}\b")
    return clues
