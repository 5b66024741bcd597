"""What an edit does to a file's code, as far as its syntax shows."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from truegreen.config.toml import parse_toml
from truegreen.model.texts import shown_text, text_of
from truegreen.state.codec import parsed
from truegreen.syntax.dialects import Dialect, extension_of
from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.jsonc import parse_jsonc
from truegreen.syntax.languages import language_of
from truegreen.syntax.parsing import parse, parse_exactly
from truegreen.syntax.yaml import parse_yaml

_WORD = re.compile(r"[\w$]+")


def stops_parsing(path: str, before: bytes, after: bytes) -> bool:
    """Whether a module, a shell script or a data file parsed before it was edited, and no longer does."""
    return any(_accepts(read, before) and not _accepts(read, after) for read in _readers(path))


def new_words(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> frozenset[str]:
    """The words that the edit wrote: those that a file now holds more often than it did."""
    found: set[str] = set()
    for path, content in edited.items():
        before, after = (
            Counter(_WORD.findall(shown_text(path, text))) for text in (originals[path], content)
        )
        found.update(after - before)
    return frozenset(found)


def reaches_further(
    originals: Mapping[str, bytes], edited: Mapping[str, bytes], *, modules: set[str]
) -> bool:
    """Whether the edited `modules` may refer to something that they did not before."""
    for path in modules:
        before, after = (
            language_of(path).fingerprint(originals[path]),
            language_of(path).fingerprint(edited[path]),
        )
        if (
            before is None
            or after is None
            or _wiring(before) != _wiring(after)
            or _mentions(after) - _mentions(before)
        ):
            return True
    return False


def _readers(path: str) -> list[Callable[[bytes], object]]:
    """Each raises `ValueError`, or answers False, for a file that it cannot read."""
    match extension_of(path):
        case "json" | "jsonc":
            return [parsed, parse_jsonc]
        case "toml":
            return [lambda content: parse_toml(text_of(content))]
        case "yaml" | "yml":
            return [lambda content: parse_yaml(text_of(content))]
        case "sh" | "bash":
            return [lambda content: not parse(content, Dialect.SHELL)[0].root.has_error]
    return [lambda content: parse_exactly(path, content) is not None]


def _accepts(read: Callable[[bytes], object], content: bytes) -> bool:
    try:
        return read(content) is not False
    except ValueError:
        return False


def _wiring(found: Fingerprint) -> object:
    return (
        found.imports,
        found.exports,
        found.stars,
        [request.specifier for request in found.requests],
        found.mocks,
    )


def _mentions(found: Fingerprint) -> set[str]:
    return {
        word
        for part in (found.top, *found.bodies, *found.bindings.values())
        for word in part.mentions.split()
    }
