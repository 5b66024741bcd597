"""The strings of a script that may name a file or a folder."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.facts import Facts
from truegreen.syntax.javascript.values import ScriptValues
from truegreen.syntax.lexical import numbered
from truegreen.syntax.script import Script

# A quote that may start a template, or a string with a path's punctuation in it.
_OPENING_QUOTE = re.compile(
    rb"""['"`](?:(?<=')(?=[^'\n./*]*+[./*])|(?<=")(?=[^"\n./*]*+[./*])|(?<=`))"""
)
_QUOTED_WORD = re.compile(rb"""['"]([\w-]{1,64}+)['"]""")
_TITLED = re.compile(rb"\b(?:describe|it|test|suite)(?:\.\w+)*\(\s*\Z")


def read_strings(values: ScriptValues, facts: Facts) -> None:
    values.record_strings(_punctuated(values.script), facts)
    # A plain word counts only in a file that reaches out, which relative imports alone never make it do.
    if facts.opening or any(not found.specifier.startswith(".") for found in facts.imports):
        specifiers = {found.specifier for found in facts.imports}
        for _, word, line in numbered(_QUOTED_WORD, values.script.source):
            if word not in specifiers:
                facts.words.setdefault(word, line)


def _punctuated(script: Script) -> Iterator[Node]:
    """Without the titles of tests, which often spell the path of what they test."""
    source, position = script.source, 0
    while found := _OPENING_QUOTE.search(source, position):
        start = found.start()
        node = script.root.named_descendant_for_byte_range(start, start + 1) or script.root
        position = node.end_byte if node.type in ("string", "comment") else start + 1
        is_string = node.type in ("string", "template_string") and node.start_byte == start
        if is_string and not _TITLED.search(source, max(start - 32, 0), start):
            yield node
