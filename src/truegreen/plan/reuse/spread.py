"""Follows a changed top-level name to the code that can come by it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator

from truegreen.model.graph import EdgeKind
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import Past
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.fingerprint import ANYWHERE, Fingerprint, Part


class Spread(ABC):
    """The reach of one changed name, through the modules as they were when a pass was earned."""

    def __init__(self, past: Past) -> None:
        self.past = past
        # The modules that show the name to whoever holds them.
        self.holders: set[str] = set()
        # The modules that cannot be loaded without being affected.
        self.broken: set[str] = set()
        self._bodies: dict[str, frozenset[int] | None] = {}

    @abstractmethod
    def is_hit(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        """Whether this part of a module mentions something that leads to the name."""

    @abstractmethod
    def suspects(self, usage: Usage) -> Collection[str]:
        """The loaded modules in which `is_hit` can be true."""

    @abstractmethod
    def hides_uses(self, loaded: Collection[str]) -> bool:
        """Whether a test that loaded these may have got at a module in a way that no mention shows."""

    def reaches(self, test: str, usage: Usage) -> bool:
        if not usage.modules.keys().isdisjoint(self.broken):
            return True
        for path in self.suspects(usage):
            hit, ran = self._hit_bodies(path), usage.modules[path]
            if hit is None or (hit and (ran is None or not hit.isdisjoint(ran))):
                return True
        holders = self.holders & usage.modules.keys()
        return bool(holders) and (
            any(self._is_exposed(path, test, usage) for path in holders)
            or self.hides_uses(usage.modules)
        )

    def _hit_bodies(self, path: str) -> frozenset[int] | None:
        """None if its top level is hit."""
        if path not in self._bodies:
            fingerprint = self.past.fingerprint(path)
            if fingerprint is None or self.is_hit(path, fingerprint, fingerprint.top):
                self._bodies[path] = None
            else:
                hit = (
                    index
                    for index, body in enumerate(fingerprint.bodies)
                    if self.is_hit(path, fingerprint, body)
                )
                self._bodies[path] = frozenset(hit)
        return self._bodies[path]

    def _is_exposed(self, path: str, test: str, usage: Usage) -> bool:
        """A module that was loaded other than by a plain import is in the hands of code that we don't read."""
        sources = self.past.sources
        if (
            path == test
            or path in sources.project.setup
            or path.endswith("conftest.py")
            or sources.project.opaque
        ):
            return True
        if path in usage.exposed or path.rpartition("/")[0] in usage.listed:
            return True
        kinds = {kind for user, kind in sources.scope.direct_users(path) if user in usage.modules}
        return kinds != {EdgeKind.RUNTIME}


def has_loader(fingerprint: Fingerprint) -> bool:
    """Whether some part of a module can get at another without an import statement, as `require` can."""
    parts = (fingerprint.top, *fingerprint.bindings.values(), *fingerprint.bodies)
    return any(ANYWHERE in part.mentions for part in parts)


def code_among(paths: Collection[str]) -> Iterator[str]:
    return (path for path in paths if dialect_of(path) not in (None, Dialect.STYLE))
