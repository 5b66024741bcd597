"""The reach of a name through JavaScript's imports, exports and namespaces."""

from collections import deque
from collections.abc import Collection

from truegreen.model.graph import EdgeKind
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import Past
from truegreen.plan.reuse.spread import Spread, code_among, has_loader
from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Fingerprint, Part, Wire

# A name, then the properties that lead from it to the change: ("z", "core", "parse").
Route = tuple[str, ...]
# A namespace can hold itself. A shorter route is hit by more, so cutting one is safe.
_LONGEST = 4


class _Routes:
    """The routes that start at one module's own names."""

    def __init__(self) -> None:
        self.all: set[Route] = set()
        # A mention hits a route if either is the start of the other.
        self._starts: set[str] = set()
        self._wholes: list[str] = []

    def add(self, route: Route) -> None:
        self.all.add(route)
        self._starts.update((EVERY, *(".".join(route[:end]) for end in range(1, len(route) + 1))))
        self._wholes.append(f" {'.'.join(route)}.")

    def hit_by(self, part: Part) -> bool:
        spaced = f" {part.mentions}"
        return not self._starts.isdisjoint(spaced.split()) or any(
            whole in spaced for whole in self._wholes
        )


class ScriptSpread(Spread):
    def __init__(
        self, past: Past, path: str, name: str, *, is_export: bool, came_or_went: bool
    ) -> None:
        super().__init__(past)
        self._routes: dict[str, _Routes] = {}
        self._exported: set[tuple[str, Route, bool]] = set()
        self._pending: deque[tuple[str, Route, bool]] = deque()
        if is_export:
            self._export(path, (name,), came_or_went)
        else:
            self._local(path, (name,))
        while self._pending:
            self._hand_on(*self._pending.popleft())

    def is_hit(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        return self._routes[path].hit_by(part)

    def suspects(self, usage: Usage) -> Collection[str]:
        return self._routes.keys() & usage.modules.keys()

    def hides_uses(self, loaded: Collection[str]) -> bool:
        return not all(map(self.past.sources.scope.is_closed, code_among(loaded)))

    def _local(self, path: str, route: Route) -> None:
        """Note that `route` leads to the change in this module, and so do the declarations that mention it."""
        routes, fingerprint = self._routes.setdefault(path, _Routes()), self.past.fingerprint(path)
        pending = [route[:_LONGEST]]
        while fingerprint and pending:
            fresh = [route for route in pending if route not in routes.all]
            for route in fresh:
                routes.add(route)
                for exported, wires in fingerprint.exports.items():
                    if Wire("", route[0]) in wires:
                        self._export(path, (exported, *route[1:]), False)
            pending = [
                (name,)
                for name, binding in fingerprint.bindings.items()
                if fresh and routes.hit_by(binding)
            ]

    def _export(self, path: str, route: Route, breaks_links: bool) -> None:
        export = (path, route[:_LONGEST], breaks_links)
        if export not in self._exported:
            self._exported.add(export)
            self._pending.append(export)

    def _hand_on(self, path: str, route: Route, breaks_links: bool) -> None:
        users = [
            (user, kind)
            for user, kind in self.past.sources.scope.direct_users(path)
            if self.past.blob(user)
        ]
        self.past.load(user for user, _ in users)
        self.holders.add(path)
        self._expose_to_loaders(path)
        for user, kind in users:
            fingerprint = self.past.fingerprint(user)
            if fingerprint is None:
                self.broken.add(user)
            elif kind is EdgeKind.RUNTIME:
                self._expose_to_loaders(user)
                self._take(user, fingerprint, path, route, breaks_links)

    def _expose_to_loaders(self, path: str) -> None:
        fingerprint = self.past.fingerprint(path)
        if fingerprint and has_loader(fingerprint):
            self._local(path, (ANYWHERE,))

    def _take(
        self, user: str, fingerprint: Fingerprint, path: str, route: Route, breaks_links: bool
    ) -> None:
        """Follow an export of `path` into a module that imports it."""
        resolve = self.past.sources.resolve
        specifiers = {
            found.specifier
            for found in fingerprint.requests
            if path in resolve(found.specifier, user).nodes
        }
        if (
            not specifiers and user not in self._routes
        ):  # A manual mock, say, or the runtime of JSX.
            self.broken.add(user)
        if route[0] != "default" and not specifiers.isdisjoint(fingerprint.stars):
            self._export(user, route, breaks_links)
        for table in (fingerprint.imports, fingerprint.exports):
            for name, wires in table.items():
                for wire in (wire for wire in wires if wire.specifier in specifiers):
                    onward = _through(wire, name, route)
                    if breaks_links and wire.name == route[0]:
                        self.broken.add(user)
                    if onward and table is fingerprint.imports:
                        self._local(user, onward)
                    elif onward:
                        self._export(user, onward, False)


def _through(wire: Wire, name: str, route: Route) -> Route | None:
    """Where a module has no default export, or is compiled to CommonJS, its default may be its namespace."""
    if wire.name == route[0]:
        return (name, *route[1:])
    return (name, *route) if wire.name in (EVERY, "default") else None
