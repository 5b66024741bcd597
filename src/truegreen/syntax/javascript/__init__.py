"""Facts about JavaScript and TypeScript."""

from truegreen.syntax.facts import Facts
from truegreen.syntax.javascript.directives import read_directives
from truegreen.syntax.javascript.effects import read_effects
from truegreen.syntax.javascript.imports import Imports
from truegreen.syntax.javascript.values import ScriptValues
from truegreen.syntax.languages import Language
from truegreen.syntax.script import Script

_QUERY = "(string) @string (template_string) @string"
_JSX_QUERY = _QUERY + " (jsx_opening_element) @jsx (jsx_self_closing_element) @jsx"


def read(script: Script, facts: Facts) -> None:
    found = script.captures(_QUERY if script.language is Language.TYPESCRIPT else _JSX_QUERY)
    values = ScriptValues(script)
    strings = found.get("string", [])
    facts.has_jsx |= "jsx" in found
    Imports(values, facts).read(strings)
    read_directives(script, facts)
    read_effects(values, facts)
    values.record_paths(values.path_seeds(), facts)
    values.record_strings((node for node in strings if not values.is_test_title(node)), facts)
