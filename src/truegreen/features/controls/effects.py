"""What an edit does to a file's code, as far as its syntax shows."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from truegreen.config.toml import parse_toml
from truegreen.model.texts import shown_text, text_of
from truegreen.state.codec import parsed
from truegreen.syntax.dialects import Dialect, extension_of, is_module
from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.jsonc import parse_jsonc
from truegreen.syntax.languages import language_of
from truegreen.syntax.parsing import parse, parse_exactly
from truegreen.syntax.yaml import parse_yaml

_WORD = re.compile(r"[\w$]+")

# Raises `ValueError` for content that it cannot read.
_Parser = Callable[[bytes], object]


def stops_parsing(path: str, before: bytes, after: bytes) -> bool:
    """Whether a module, a shell script or a data file parsed before the edit, and now does not."""
    for parser in _parsers_for(path):
        if _accepts(parser, before) and not _accepts(parser, after):
            return True
    return False


def new_words(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> frozenset[str]:
    """The words that an edit wrote: those that a file now holds more often than it did."""
    found: set[str] = set()
    for path, content in edited.items():
        before = _count_words(path, originals[path])
        after = _count_words(path, content)
        found.update(after - before)
    return frozenset(found)


def adds_references(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> bool:
    """Whether an edited module may refer to something that it did not refer to before.

    The graph and the fingerprints of the unedited tree know no way to such code.
    """
    for path in filter(is_module, edited):
        before = language_of(path).fingerprint(originals[path])
        after = language_of(path).fingerprint(edited[path])
        if before is None or after is None:
            return True
        if _links_to_other_modules(before) != _links_to_other_modules(after):
            return True
        if _mentioned_names(after) - _mentioned_names(before):
            return True
    return False


def _parsers_for(path: str) -> list[_Parser]:
    match extension_of(path):
        case "json" | "jsonc":
            return [parsed, parse_jsonc]
        case "toml":
            return [_parse_toml]
        case "yaml" | "yml":
            return [_parse_yaml]
        case "sh" | "bash":
            return [_parse_shell]
    return [partial(_parse_module, path)]


def _parse_toml(content: bytes) -> None:
    parse_toml(text_of(content))


def _parse_yaml(content: bytes) -> None:
    parse_yaml(text_of(content))


def _parse_shell(content: bytes) -> None:
    script = parse(content, Dialect.SHELL)[0]
    if script.root.has_error:
        raise ValueError("not a shell script")


def _parse_module(path: str, content: bytes) -> None:
    if parse_exactly(path, content) is None:
        raise ValueError("not a module")


def _accepts(parser: _Parser, content: bytes) -> bool:
    try:
        parser(content)
    except ValueError:
        return False
    return True


def _count_words(path: str, content: bytes) -> Counter[str]:
    return Counter(_WORD.findall(shown_text(path, content)))


def _links_to_other_modules(module: Fingerprint) -> object:
    specifiers = [request.specifier for request in module.requests]
    return module.imports, module.exports, module.stars, specifiers, module.mocks


def _mentioned_names(module: Fingerprint) -> set[str]:
    names: set[str] = set()
    for part in (module.top, *module.parts_that_run(), *module.bindings.values()):
        names.update(part.mentions.split())
    return names
