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


def read_program(content: bytes, dialect: Dialect) -> Program:
    """A file as terms. No content makes this raise: what cannot be read is the `problem`."""
    program = Program(Term(Kind.SEQUENCE, 1))
    try:
        source = source_of(content, dialect)
    except ValueError as error:
        program.problem = str(error)
        return program
    try:
        _lower_into(program, source, dialect)
    except RecursionError:
        program.problem = TOO_DEEP
    except (IndexError, ValueError):
        # Only a tree with syntax errors may lack a child that its grammar promises.
        if program.problem is None:
            raise
    return program


def _lower_into(program: Program, source: bytes, dialect: Dialect) -> None:
    lowering = _LOWERINGS.get(dialect, JavaScript)
    for script in parse(source, dialect):
        for error in script.errors_outside_types():
            program.problem = "has code that cannot be parsed"
            program.problem_line = program.problem_line or line_of(error)
        program.body.parts.extend(lowering(script).lower(script.root).parts)
    if dialect is Dialect.COMPONENT:
        program.body.parts.append(template(source))


def without_comments(content: bytes, dialect: Dialect) -> str:
    """The text with its comments blanked, but for a first line that names an interpreter."""
    try:
        source = bytearray(source_of(content, dialect))
    except ValueError:
        return ""
    for script in parse(bytes(source), dialect):
        for comment in script.captures("(comment) @comment").get("comment", []):
            is_shebang = comment.start_byte == 0 and source.startswith(b"#!")
            if not is_shebang:
                span = slice(*comment.byte_range)
                source[span] = blank(bytes(source[span]))
    return source.decode(errors="replace")
