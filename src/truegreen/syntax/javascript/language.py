"""JavaScript, TypeScript and the components that hold them, as a `Language`.

The readers of facts find their nodes by searching the text, and asking the tree what stands there.
A query visits every node, which adds two fifths to the cost of parsing.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truegreen.syntax.components import blocks, markup
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.functions import Function
from truegreen.syntax.javascript.directives import read_directives
from truegreen.syntax.javascript.effects import read_effects
from truegreen.syntax.javascript.fingerprint import fingerprint_module
from truegreen.syntax.javascript.imports import ImportReader
from truegreen.syntax.javascript.nodes import STRINGS, arguments
from truegreen.syntax.javascript.strings import read_strings
from truegreen.syntax.javascript.values import JavaScriptValues
from truegreen.syntax.lexical import (
    exports_or_documents,
    numbered,
    read_errors,
    read_working_folders,
)
from truegreen.syntax.parsed_language import ParsedLanguage
from truegreen.syntax.parsing import parse
from truegreen.syntax.script import Script
from truegreen.syntax.styles import read_style

_SPELLED_IMPORT = re.compile(rb"""\b(?:from|import|(?:import|require)\s*\()\s*["']([^"'\n]+)["']""")
_TEMPLATE_IMPORT = re.compile(
    rb"""\b(?:import|require)\(\s*(?:["'`]([^"'`$\n]+)["'`]\s*\))?|import\.meta\.glob"""
)
_TEMPLATE_ASSET = re.compile(
    rb"""["'](\.\.?/[^"'\s<>]+|[~@$][\w/][^"'\s<>]*\.\w+)["']|\ssrc="([\w/][\w./-]+)"""
)
_SLASH_OF_A_TAG = re.compile(rb"/(?:>|(?<=</))")

_CASE_FUNCTION = re.compile(r"(\w+\.)?(test|it|specify|step)(\.(?!describe)\w+)*")
# How a statement starts that declares tests, or their hooks.
_DECLARES_TESTS = re.compile(
    r"""(?x) (?:await\s+)? (?:Deno\.)? (?:
        (?:test|it|describe|suite) (?:\.\w+)* \s* \( \s* ["'`{\[]
        | (?:test\.)? (?:before|after) (?:Each|All) \s* \( )"""
)


class JavaScript(ParsedLanguage):
    """Reads a script in one of its dialects, or the script blocks of a component."""

    def may_offer_code(self, content: bytes) -> bool:
        """Other code can use a script only if it exports or documents something."""
        return exports_or_documents(content)

    def _read_facts(self, source: bytes, facts: Facts, *, is_package: bool) -> None:
        if self.dialect is Dialect.COMPONENT:
            _read_template(markup(source), facts)
            _read_blocks(source, facts)
        for script in parse(source, self.dialect):
            _read_script(script, facts)

    def _fingerprint(
        self, source: bytes, scripts: list[Script], functions: list[Function]
    ) -> Fingerprint | None:
        return fingerprint_module(source, self.dialect, scripts, functions)

    def _cases(self, script: Script) -> Iterator[tuple[Node, str]]:
        for call in script.matches("(call_expression)"):
            given = arguments(call)
            if not given or given[0].type not in STRINGS:
                continue
            if _CASE_FUNCTION.fullmatch(script.field(call, "function")):
                title = script.text(given[0])[1:-1]
                yield call, re.sub(r"\\(.)", r"\1", title)

    def _is_test_block(self, script: Script, statement: Node) -> bool:
        if statement.type == "if_statement":
            condition = script.field(statement, "condition").strip("() \t\r\n")
            has_else = statement.child_by_field_name("alternative") is not None
            return condition == "import.meta.vitest" and not has_else
        if statement.type == "expression_statement":
            return _DECLARES_TESTS.match(script.text(statement)) is not None
        return False


class Svelte(JavaScript):
    """A component that is always taken whole."""

    def __init__(self) -> None:
        super().__init__(Dialect.COMPONENT)

    def fingerprint(self, content: bytes) -> None:
        """Svelte compiles a variable by whether any function assigns to it, run or not."""


def _read_script(script: Script, facts: Facts) -> None:
    values = JavaScriptValues(script)
    ImportReader(values, facts).read()
    read_directives(script, facts)
    read_effects(values, facts)
    values.record_paths(values.path_seeds(), facts)
    read_strings(values, facts)
    read_working_folders(script.source, facts)
    read_errors(script, _SPELLED_IMPORT, facts)
    if _has_jsx(script):
        facts.has_jsx = True


def _has_jsx(script: Script) -> bool:
    slashes = _SLASH_OF_A_TAG.finditer(script.source)
    return any(script.at(slash.start()).type in ("/>", "</") for slash in slashes)


def _read_template(template: bytes, facts: Facts) -> None:
    """Record what a template loads, and the assets that its compiler turns into imports."""
    for _, specifier, line in numbered(_TEMPLATE_IMPORT, template):
        if specifier:
            facts.add_import(specifier, Form.DYNAMIC, line)
        else:
            facts.add_unknown("imports a module from its template", line)
    for _, specifier, line in numbered(_TEMPLATE_ASSET, template):
        facts.add_import(specifier, Form.OPTIONAL, line)
    # In case a script block was taken for markup.
    for _, specifier, line in numbered(_SPELLED_IMPORT, template):
        facts.add_import(specifier, Form.OPTIONAL, line)


def _read_blocks(source: bytes, facts: Facts) -> None:
    """Record what a component's style blocks load, and the file that any block names as `src`."""
    for block in blocks(source):
        form = Form.STATIC
        if block.dialect is Dialect.STYLE:
            form = Form.STYLE
            read_style(block.alone(source), facts)
        if block.src:
            line = source.count(b"\n", 0, block.start) + 1
            facts.add_import(block.src, form, line)
