"""Tells from a script's text alone whether it may declare global types. Imports no parser."""

import re

from truegreen.syntax.dialects import Dialect, dialect_of

_DECLARES = re.compile(
    rb"\bdeclare\s+(?:global|module)\b|\bexport\s+as\s+namespace\b|///\s*<reference"
)
_COMMENT = re.compile(rb"/\*.*?\*/|//[^\n]*|`[^`]*`", re.DOTALL)
# Those inside a namespace are indented, and make no module of the file.
_ES_MODULE = re.compile(rb"^(?:\xef\xbb\xbf)?(?:import(?!\s*\(|\s+\w+\s*=)|export)\b", re.MULTILINE)
_COMMON_JS = re.compile(rb"\brequire\s*\(|\bexports\b")


def may_declare_globals(path: str, content: bytes) -> bool:
    """All that a file declares is global if it is no module. A component always is one."""
    if _DECLARES.search(content):
        return True
    dialect = dialect_of(path)
    if dialect is Dialect.COMPONENT:
        return False
    code = _COMMENT.sub(b"", content)
    if dialect is Dialect.JAVASCRIPT and _COMMON_JS.search(code):
        return False
    return not _ES_MODULE.search(code)
