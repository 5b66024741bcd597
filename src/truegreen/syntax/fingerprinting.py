"""Turns a file's bytes into a fingerprint."""

from msgspec import structs

from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.dissection import digest_of
from truegreen.syntax.fingerprint import Fingerprint, Part
from truegreen.syntax.functions import find_functions
from truegreen.syntax.javascript.module import fingerprint_module
from truegreen.syntax.parsing import exact_source, parse_exactly
from truegreen.syntax.python.module import fingerprint_python


def fingerprint_of(path: str, content: bytes) -> Fingerprint | None:
    """None if the file can only be taken whole. Of `path`, only the extension counts."""
    # Svelte compiles a variable by whether any function assigns to it, whether or not that one runs.
    scripts = None if path.endswith(".svelte") else parse_exactly(path, content)
    language = dialect_of(path)
    if scripts is None or language is None:
        return None
    source, functions = exact_source(content, language), find_functions(scripts)
    try:
        if language is Dialect.PYTHON:
            fingerprint = fingerprint_python(source, scripts[0], functions)
        else:
            fingerprint = fingerprint_module(source, language, scripts, functions)
    except RecursionError:
        return None
    return fingerprint and _with_interpreter_line(fingerprint, content)


def _with_interpreter_line(fingerprint: Fingerprint, content: bytes) -> Fingerprint:
    """The kernel reads a `#!` line byte for byte: a byte order mark before it, or a carriage return in it, counts."""
    if not content.startswith(b"#!"):
        return fingerprint
    line = content.partition(b"\n")[0]
    top = Part(digest_of([fingerprint.top.digest.encode(), line]), fingerprint.top.mentions)
    return structs.replace(fingerprint, top=top)
