"""Whether other `import` statements still have the same modules take effect in the same order."""

from collections.abc import Iterator, Sequence

from truegreen.plan.reuse.context import ProjectContext
from truegreen.syntax.fingerprint import LOADS, Fingerprint, Request

# Loading one of these does nothing that a program can see.
_QUIET = frozenset(
    f"node:{name}"
    for name in ("assert", "assert/strict", "buffer", "events", "path", "url", "util")
)


class Loading:
    """Answers from the tree under test. Any module whose older version differs is judged in its own right."""

    def __init__(self, sources: ProjectContext) -> None:
        self._sources = sources
        self._quiet: dict[str, bool] = {}

    def is_same(self, path: str, old: Sequence[Request], new: Sequence[Request]) -> bool:
        differing = set(old) ^ set(new)
        old_kept, new_kept = (
            [
                request
                for at, request in enumerate(both)
                if not (request in differing and self._is_idle(path, both, at))
            ]
            for both in (old, new)
        )
        return old_kept == new_kept

    def _is_idle(self, path: str, requests: Sequence[Request], at: int) -> bool:
        specifier = requests[at].specifier
        if self._is_quiet_request(specifier, path):
            return True
        target = self._target(specifier, path)
        earlier = (
            self._target(request.specifier, path)
            for request in requests[:at]
            if request.use == LOADS
        )
        return target is not None and any(
            first
            and target in self.surely_loaded(first)
            and not self._sources.scope.may_load(first, path)
            for first in earlier
        )

    def _is_quiet_request(self, specifier: str, importer: str) -> bool:
        """The module has no statement with effects, nor has any that it loads, and none of them is in a cycle."""
        if specifier in _QUIET:
            return not self._sources.resolve(specifier, importer).nodes
        if (path := self._target(specifier, importer)) is None:
            return False
        if path not in self._quiet:
            self._quiet[path] = False
            fingerprint = self._fingerprint(path)
            self._quiet[path] = (
                fingerprint is not None
                and not fingerprint.has_effects
                and all(
                    self._is_quiet_request(request.specifier, path)
                    for request in fingerprint.requests
                )
            )
        return self._quiet[path]

    def surely_loaded(self, start: str) -> Iterator[str]:
        """What has been evaluated once `start` has, unless it was still under way."""
        found, seen = [start], {start}
        for path in found:
            yield path
            fingerprint = self._fingerprint(path)
            for request in fingerprint.requests if fingerprint else ():
                target = self._target(request.specifier, path) if request.use == LOADS else None
                if target and target not in seen:
                    seen.add(target)
                    found.append(target)

    def _target(self, specifier: str, importer: str) -> str | None:
        """The one file that a specifier can mean."""
        found = self._sources.resolve(specifier, importer)
        is_certain = len(set(found.nodes)) == 1 and not (
            found.external or found.missing or "?" in specifier
        )
        return found.nodes[0] if is_certain else None

    def _fingerprint(self, path: str) -> Fingerprint | None:
        blob = self._sources.blobs.get(path)
        return self._sources.fingerprints.get(path, blob) if blob else None
