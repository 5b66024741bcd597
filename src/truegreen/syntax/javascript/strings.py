"""The strings of a script that may name a file or a folder."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.facts import Facts
from truegreen.syntax.javascript.nodes import STRINGS
from truegreen.syntax.javascript.values import JavaScriptValues
from truegreen.syntax.lexical import numbered
from truegreen.syntax.script import Script

# A quote that may start a template, or a string with a path's punctuation in it.
_OPENING_QUOTE = re.compile(
    rb"""['"`](?:(?<=')(?=[^'\n./*]*+[./*])|(?<=")(?=[^"\n./*]*+[./*])|(?<=`))"""
)
_QUOTED_WORD = re.compile(rb"""['"]([\w-]{1,64}+)['"]""")
# What stands before the title of a test, and how far back it is looked for.
_BEFORE_A_TITLE = re.compile(rb"\b(?:describe|it|test|suite)(?:\.\w+)*\(\s*\Z")
_LOOK_BACK = 32


def read_strings(values: JavaScriptValues, facts: Facts) -> None:
    """Record the strings that are left once imports, effects and paths have been read."""
    values.record_strings(_strings_with_punctuation(values.script), facts)

    # A plain word counts only in a file that touches files, which no relative import makes it do.
    specifiers = {found.specifier for found in facts.imports}
    imports_a_package = any(not specifier.startswith(".") for specifier in specifiers)
    if facts.opening or facts.other_runtime or imports_a_package:
        for _, word, line in numbered(_QUOTED_WORD, values.script.source):
            if word not in specifiers:
                facts.words.setdefault(word, line)


def _strings_with_punctuation(script: Script) -> Iterator[Node]:
    """The titles of tests are left out, since they often spell the path of what they test."""
    source = script.source
    position = 0
    while True:
        quote = _OPENING_QUOTE.search(source, position)
        if quote is None:
            return
        start = quote.start()
        node = script.root.named_descendant_for_byte_range(start, start + 1) or script.root
        position = start + 1
        if node.type in ("string", "comment"):  # A template may hold more strings.
            position = node.end_byte
        if node.type not in STRINGS or node.start_byte != start:
            continue
        if not _BEFORE_A_TITLE.search(source, max(start - _LOOK_BACK, 0), start):
            yield node
