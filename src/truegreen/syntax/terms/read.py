"""Turns a file's bytes into terms."""

from truegreen.syntax.components import blank
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.parsing import parse, source_of
from truegreen.syntax.script import line_of
from truegreen.syntax.terms.javascript import JavaScript
from truegreen.syntax.terms.lowering import Lowering
from truegreen.syntax.terms.markup import template
from truegreen.syntax.terms.python import Python
from truegreen.syntax.terms.shell import Shell
from truegreen.syntax.terms.term import Kind, Program, Term

TOO_DEEP = "is nested too deeply to read"
_LOWERINGS: dict[Dialect, type[Lowering]] = {Dialect.PYTHON: Python, Dialect.SHELL: Shell}


def read_program(content: bytes, language: Dialect) -> Program:
    """Never raises: what cannot be read is the program's `problem`."""
    program = Program(Term(Kind.SEQUENCE, 1))
    try:
        source = source_of(content, language)
    except ValueError as error:
        return Program(program.body, str(error))
    try:
        for script in parse(source, language):
            for line in map(line_of, script.errors_outside_types()):
                program.problem, program.problem_line = (
                    "has code that cannot be parsed",
                    program.problem_line or line,
                )
            program.body.parts += (
                _LOWERINGS.get(language, JavaScript)(script).lower(script.root).parts
            )
        if language is Dialect.COMPONENT:
            program.body.parts.append(template(source))
    except RecursionError:
        program.problem = TOO_DEEP
    except (IndexError, ValueError):
        if (
            program.problem is None
        ):  # Only a damaged tree may lack a child that its grammar promises.
            raise
    return program


def without_comments(content: bytes, language: Dialect) -> str:
    """The text with its comments blanked, but for a first line that names an interpreter."""
    try:
        source = bytearray(source_of(content, language))
    except ValueError:
        return ""
    for script in parse(bytes(source), language):
        for comment in script.captures("(comment) @comment").get("comment", []):
            if comment.start_byte or not source.startswith(b"#!"):
                span = slice(*comment.byte_range)
                source[span] = blank(bytes(source[span]))
    return source.decode(errors="replace")
