"""What a CSS, Sass, Less or Stylus sheet loads."""

import re

from truegreen.syntax.components import blank
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.lexical import PlainText, numbered
from truegreen.syntax.parsing import source_of

_STRING = rb""""[^"\n]*"|'[^'\n]*'"""
_URL = rb"url\([^()\n]*\)"
_COMMENT = re.compile(rb"(%s|%s)|/\*.*?(?:\*/|\Z)|(?<![:\w])//[^\n]*" % (_STRING, _URL), re.S)
_TARGET = rb"""(?:%s|%s|[^\s;,"'()]+)""" % (_STRING, _URL)
_RULES = re.compile(
    rb"@(?:import|use|forward|require|reference|plugin|config)\b\s*(?:\([\w\s,]*\)\s*)?"
    rb"(%s(?:\s*,\s*(?:%s|%s|[\w./-]+(?=[ \t]*(?:,|$))))*)|load-css\(\s*(%s)|\bfrom\s+(%s)"
    % (_TARGET, _STRING, _URL, _TARGET, _STRING),
    re.M,
)
_ASSETS = re.compile(rb"""(?:url|data-uri|image-set)\(\s*["']?([^()"'\s]+)""")
_COMPUTED = re.compile(r"[#@]\{|^\$\w+$")
_NOT_A_FILE = re.compile(r"(?:https?|data|sass):|//|#(?!\w+/)|$")
_TAILWIND = re.compile(rb"""@(?:tailwind|source)\b|@import\s+["']tailwindcss""")


class StyleSheet(PlainText):
    """The `Language` of a style sheet. It is taken whole, but what it loads is known."""

    def facts(self, content: bytes, *, is_package: bool = False) -> Facts:
        """The sheets and the assets that it loads."""
        facts = Facts()
        try:
            source = source_of(content, Dialect.STYLE)
        except ValueError as error:
            facts.add_unread(str(error))
            return facts
        read_style(source, facts)
        facts.sort_imports()
        return facts


def read_style(source: bytes, facts: Facts) -> None:
    """Record what a style sheet, or a style block of a component, loads."""
    code = _COMMENT.sub(_blank_comment, source)
    _read_rules(code, facts)
    _read_assets(code, facts)
    for _, _, line in numbered(_TAILWIND, code):
        facts.add_opening("uses Tailwind, which scans the project for class names", line)


def _blank_comment(found: re.Match[bytes]) -> bytes:
    """The pattern also matches strings and URLs, so that no comment is seen in one. Those stay."""
    return found[1] or blank(found[0])


def _read_rules(code: bytes, facts: Facts) -> None:
    for _, targets, line in numbered(_RULES, code):
        for written in re.findall(_TARGET.decode(), targets):
            target = written.removeprefix("url(").strip("\"') ")
            if _COMPUTED.search(target):
                facts.add_unknown("imports a style sheet whose name is computed", line)
            elif not _NOT_A_FILE.match(target):
                facts.add_import(target, Form.STYLE, line)


def _read_assets(code: bytes, facts: Facts) -> None:
    without_rules = _RULES.sub(lambda rule: blank(rule[0]), code)
    for _, target, line in numbered(_ASSETS, without_rules):
        if _NOT_A_FILE.match(target):
            continue
        if target[0] not in "./~@$":
            target = f"./{target}"
        facts.add_import(target, Form.OPTIONAL, line)
