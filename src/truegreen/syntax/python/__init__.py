"""Facts about Python."""

import re

from truegreen.syntax.facts import Facts
from truegreen.syntax.python.effects import read_effects
from truegreen.syntax.python.imports import Imports
from truegreen.syntax.python.values import PythonValues
from truegreen.syntax.script import Script

_QUERY = """
(import_statement) @import
(import_from_statement) @import
(string) @string
(binary_operator operator: "/" right: (string)) @path
"""
_UNSPELLED_NAMES = re.compile(
    rb"import\s*\*|\b(?:__getattr__|globals|setattr|vars|locals|modules)\b"
)


def read(script: Script, facts: Facts, *, is_package: bool) -> None:
    found = script.captures(_QUERY)
    values = PythonValues(script)
    bound = Imports(values, facts).read(found.get("import", []))
    read_effects(values, bound, facts)
    values.record_paths([*values.path_seeds(), *found.get("path", [])], facts)
    values.record_strings(found.get("string", []), facts)
    facts.has_doctests = b">>> " in script.source
    if is_package and not _UNSPELLED_NAMES.search(script.source):
        facts.spelled = frozenset(word.decode(errors="replace") for word in script.words)
