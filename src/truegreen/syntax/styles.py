"""What a CSS, Sass, Less or Stylus sheet loads."""

import re

from truegreen.syntax.components import blank
from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.lexical import numbered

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


def read_style(source: bytes, facts: Facts) -> None:
    code = _COMMENT.sub(lambda found: found[1] or blank(found[0]), source)
    for _, targets, line in numbered(_RULES, code):
        for written in re.findall(_TARGET.decode(), targets):
            target = written.removeprefix("url(").strip("\"') ")
            if _COMPUTED.search(target):
                facts.add_unknown("imports a style sheet whose name is computed", line)
            elif not _NOT_A_FILE.match(target):
                facts.add_import(target, Form.STYLE, line)
    for _, target, line in numbered(_ASSETS, _RULES.sub(lambda rule: blank(rule[0]), code)):
        if not _NOT_A_FILE.match(target):
            facts.add_import(target if target[0] in "./~@$" else f"./{target}", Form.OPTIONAL, line)
    for _, _, line in numbered(_TAILWIND, code):
        facts.add_opening("uses Tailwind, which scans the project for class names", line)
