"""Python as a `Language`."""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import structs
from tree_sitter import Node

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts
from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.functions import Function, FunctionSpan, Positions
from truegreen.syntax.lexical import read_errors, read_working_folders
from truegreen.syntax.parsed_language import ParsedLanguage
from truegreen.syntax.parsing import parse
from truegreen.syntax.python.case_outline import outline_cases
from truegreen.syntax.python.effects import read_effects
from truegreen.syntax.python.fingerprint import fingerprint_module
from truegreen.syntax.python.imports import ImportReader
from truegreen.syntax.python.values import PythonValues
from truegreen.syntax.script import Script, line_of, operands, parent_by, parent_kind

_QUERY = """
(import_statement) @import
(import_from_statement) @import
(string) @string
(binary_operator operator: "/" right: (string)) @path
"""
_SPELLED_IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w.]+))", re.M
)
_DEFINES_UNSPELLED_NAMES = re.compile(
    rb"import\s*\*|\b(?:__getattr__|globals|setattr|vars|locals|modules)\b"
)
_ASSERTS = re.compile(r"\bassert|\bpytest\.")


class Python(ParsedLanguage):
    """Reads `.py` files, in whatever encoding they declare."""

    def __init__(self) -> None:
        super().__init__(Dialect.PYTHON)

    def may_offer_code(self, content: bytes) -> bool:
        """Any module can be imported."""
        return True

    def _read_facts(self, source: bytes, facts: Facts, *, is_package: bool) -> None:
        [script] = parse(source, self.dialect)
        found = script.captures(_QUERY)
        values = PythonValues(script)
        imported = ImportReader(values, facts).read(found.get("import", []))
        read_effects(values, imported, facts)
        values.record_paths([*values.path_seeds(), *found.get("path", [])], facts)
        values.record_strings(found.get("string", []), facts)
        read_working_folders(source, facts)
        read_errors(script, _SPELLED_IMPORT, facts)
        facts.has_doctests = b">>> " in source
        if is_package and not _DEFINES_UNSPELLED_NAMES.search(source):
            facts.spelled = frozenset(word.decode(errors="replace") for word in script.words)

    def _fingerprint(
        self, source: bytes, scripts: list[Script], functions: list[Function]
    ) -> Fingerprint | None:
        fingerprint = fingerprint_module(source, scripts[0], functions)
        if fingerprint is None:
            return None
        return structs.replace(fingerprint, cases=outline_cases(source, scripts[0], functions))

    def _span(self, function: Function, positions: Positions) -> FunctionSpan:
        """Python reports a function by the first line and the name of its code object."""
        name = function.script.field(function.node, "name")
        return positions.span_of(function)._replace(
            first_line=_first_line(function.node), name=unicodedata.normalize("NFKC", name)
        )

    def _cases(self, script: Script) -> Iterator[tuple[Node, str]]:
        for function in script.matches("(function_definition)"):
            name = script.field(function, "name")
            if name.startswith("test"):
                decorated = parent_by(function, "definition", "decorated_definition")
                yield decorated or function, name

    def _is_test_block(self, script: Script, statement: Node) -> bool:
        """A name is not enough: `test_connection` may be the very code that needs tests."""
        definition = statement.child_by_field_name("definition") or statement
        if definition.type not in ("function_definition", "class_definition"):
            return False
        if not _ASSERTS.search(script.text(definition)):
            return False
        if script.field(definition, "name").lower().startswith("test"):
            return True
        return "TestCase" in script.field(definition, "superclasses")


def _first_line(definition: Node) -> int:
    """Python dates a decorated function from the expression of its first decorator."""
    if parent_kind(definition) != "decorated_definition":
        return line_of(definition)
    decorator = operands(definition.parent)[0]
    expression = operands(decorator)[0]
    while expression.type == "parenthesized_expression":
        expression = operands(expression)[0]
    return line_of(expression)
