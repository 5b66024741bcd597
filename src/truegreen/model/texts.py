"""How the bytes of a user's file are read as text."""

import io
import json
import tokenize


def text_of(content: bytes) -> str:
    """A manifest, lockfile or config as text: UTF-8, unless a byte order mark says otherwise."""
    return content.decode(json.detect_encoding(content), "replace")


def python_encoding(content: bytes) -> str:
    """The encoding in which Python reads this source. Raises `ValueError` if it would refuse."""
    try:
        return tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError as error:
        raise ValueError(f"is not text that Python can read: {error.msg}") from error


def python_as_utf8(content: bytes) -> bytes:
    """A Python source as Python reads it, with no byte order mark. Raises `ValueError`."""
    encoding = python_encoding(content)
    try:
        return content.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"is not {encoding} text, as which Python reads it") from error


def encoding_of(path: str, content: bytes) -> str:
    """The encoding that a file was saved in, and that an edit must keep. Raises `ValueError`."""
    if path.endswith(".py"):
        return python_encoding(content)
    return json.detect_encoding(content)


def shown_text(path: str, content: bytes) -> str:
    """Any file's text, for people to read. A source that Python refuses is shown too."""
    try:
        return content.decode(encoding_of(path, content), "replace")
    except (ValueError, LookupError):
        return text_of(content)
