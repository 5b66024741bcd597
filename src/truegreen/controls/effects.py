"""What an edit does to a file's code, as far as its syntax shows."""

from collections.abc import Mapping

from truegreen.syntax.fingerprint import Fingerprint
from truegreen.syntax.fingerprinting import fingerprint_of
from truegreen.syntax.functions import parse_exactly


def first_broken(originals: Mapping[str, bytes], edited: Mapping[str, bytes]) -> str | None:
    """A file that parsed before it was edited, and no longer does."""
    broken = (path for path, content in edited.items() if parse_exactly(path, content) is None)
    return next((path for path in broken if parse_exactly(path, originals[path]) is not None), None)


def reaches_further(originals: Mapping[str, bytes], edited: Mapping[str, bytes], *, modules: set[str]) -> bool:
    """Whether the edited `modules` may refer to something that they did not before."""
    for path in modules:
        before, after = fingerprint_of(path, originals[path]), fingerprint_of(path, edited[path])
        if before is None or after is None or _wiring(before) != _wiring(after) or _mentions(after) - _mentions(before):
            return True
    return False


def _wiring(found: Fingerprint) -> object:
    return found.imports, found.exports, found.stars, [request.specifier for request in found.requests], found.mocks


def _mentions(found: Fingerprint) -> set[str]:
    return {word for part in (found.top, *found.bodies, *found.bindings.values()) for word in part.mentions.split()}
