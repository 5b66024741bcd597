"""Turns a file's bytes into an outline."""

import codecs

from truegreen.syntax.functions import find_functions, parse_exactly
from truegreen.syntax.javascript.module import outline_module
from truegreen.syntax.languages import Language, language_of
from truegreen.syntax.outline import Outline
from truegreen.syntax.python.module import outline_python


def outline_of(path: str, content: bytes) -> Outline | None:
    """None if the file can only be taken whole. Of `path`, only the extension counts."""
    # Svelte compiles a variable by whether any function assigns to it, whether or not that one runs.
    scripts = None if path.endswith(".svelte") else parse_exactly(path, content)
    language = language_of(path)
    if scripts is None or language is None:
        return None
    source, functions = content.removeprefix(codecs.BOM_UTF8), find_functions(scripts)
    try:
        if language is Language.PYTHON:
            return outline_python(source, scripts[0], functions)
        return outline_module(source, language, scripts, functions)
    except RecursionError:
        return None
