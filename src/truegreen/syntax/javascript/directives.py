"""The comments that make a compiler or a runner load something."""

import re

from truegreen.syntax.facts import Facts, Form
from truegreen.syntax.lexical import numbered
from truegreen.syntax.script import Script

_REFERENCE = re.compile(rb"""///\s*<reference\s+(path|types)\s*=\s*["']([^"'\n]+)""")
_PRAGMA = re.compile(
    rb"@(jsxImportSource|(?:vitest|jest)-environment|(?:deno|ts|ts-self)-types)"
    rb"""[\s=]+["']?([^\s"'*]+)"""
)


def read_directives(script: Script, facts: Facts) -> None:
    """Record what `/// <reference>` comments and pragmas load."""
    _read_references(script, facts)
    _read_pragmas(script, facts)


def _read_references(script: Script, facts: Facts) -> None:
    for found, target, line in numbered(_REFERENCE, script.source):
        if script.at(found.start()).type != "comment":
            continue
        if found[1] == b"path" and not target.startswith((".", "/")):
            target = f"./{target}"
        facts.add_import(target, Form.TYPE, line)


def _read_pragmas(script: Script, facts: Facts) -> None:
    for found, target, line in numbered(_PRAGMA, script.source):
        pragma = found[1].decode()
        is_comment = script.at(found.start()).type == "comment"
        if pragma.endswith("environment"):  # vitest finds it in strings too.
            _read_environment(pragma, target, line, facts, is_comment=is_comment)
        elif is_comment and pragma == "jsxImportSource":
            facts.add_import(f"{target}/jsx-runtime", Form.STATIC, line)
            facts.add_import(f"{target}/jsx-dev-runtime", Form.OPTIONAL, line)
        elif is_comment:
            facts.add_import(target, Form.TYPE, line)


def _read_environment(pragma: str, name: str, line: int, facts: Facts, *, is_comment: bool) -> None:
    """A name that is no path is built in, or a package with or without the runner's prefix."""
    path = name.replace("<rootDir>", "")
    if path.startswith((".", "/")) and is_comment:
        facts.add_import(path, Form.WORKER, line)
    else:
        facts.add_import(name, Form.OPTIONAL, line)
        facts.add_import(f"{pragma}-{name}", Form.OPTIONAL, line)
