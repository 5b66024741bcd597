"""Facts about JavaScript and TypeScript.

Nodes are found by searching the text and asking the tree what stands there. A query visits every node,
which adds two fifths to the cost of parsing.
"""

import re

from truegreen.syntax.facts import Facts
from truegreen.syntax.javascript.directives import read_directives
from truegreen.syntax.javascript.effects import read_effects
from truegreen.syntax.javascript.imports import Imports
from truegreen.syntax.javascript.strings import read_strings
from truegreen.syntax.javascript.values import ScriptValues
from truegreen.syntax.script import Script

_TAG_END = re.compile(rb"/(?:>|(?<=</))")


def read(script: Script, facts: Facts) -> None:
    values = ScriptValues(script)
    Imports(values, facts).read()
    read_directives(script, facts)
    read_effects(values, facts)
    values.record_paths(values.path_seeds(), facts)
    read_strings(values, facts)
    slashes = (script.at(found.start()) for found in _TAG_END.finditer(script.source))
    facts.has_jsx |= any(slash.type in ("/>", "</") for slash in slashes)
