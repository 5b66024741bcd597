"""Follows a changed name through JavaScript's imports, exports and namespaces.

In each module, the change is at the end of some *routes*. A route is a variable, then the
properties that lead from it to the change, such as `z.core.parse`. A mention uses a route if either
is the start of the other, so a namespace that is passed on uses all of its names.
"""

from collections import deque
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from truegreen.model.graph import EdgeKind
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree
from truegreen.plan.reuse.names import ChangedName, NameUses
from truegreen.syntax.dialects import is_code
from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Fingerprint, Part, Wire

Route = tuple[str, ...]
# A namespace can hold itself. More mentions use a shorter route, so cutting one is safe.
_LONGEST_ROUTE = 4


class _Export(Struct, frozen=True):
    """A route that starts at an export of the module at `path`."""

    path: str
    route: Route
    # The export came or went, so a module that imports it by name may no longer link.
    breaks_links: bool


class _Routes:
    """The routes that start at one module's own variables."""

    def __init__(self) -> None:
        self.all: set[Route] = set()
        # The mentions that are a route, or the start of one.
        self._starts: set[str] = set()
        # How a mention begins that goes on beyond a route, with the space before it.
        self._continuations: list[str] = []

    def add(self, route: Route) -> None:
        self.all.add(route)
        self._starts.add(EVERY)
        for length in range(1, len(route) + 1):
            self._starts.add(".".join(route[:length]))
        self._continuations.append(f" {'.'.join(route)}.")

    def are_used_by(self, part: Part) -> bool:
        mentions = f" {part.mentions}"
        if not self._starts.isdisjoint(mentions.split()):
            return True
        return any(continuation in mentions for continuation in self._continuations)


class JavaScriptNameUses(NameUses):
    """The uses of a name in its own module, and in every module to which exports carry it."""

    def __init__(self, earlier: EarlierTree, changed: ChangedName) -> None:
        super().__init__(earlier)
        self._routes: dict[str, _Routes] = {}
        self._exports: set[_Export] = set()
        self._pending: deque[_Export] = deque()
        if changed.is_export:
            self._add_export(changed.path, (changed.name,), breaks_links=changed.came_or_went)
        else:
            self._add_route(changed.path, (changed.name,))
        while self._pending:
            self._follow_export(self._pending.popleft())

    def is_mentioned_in(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        """Whether the part uses one of the routes of its module."""
        return self._routes[path].are_used_by(part)

    def modules_that_may_mention(self, usage: Usage) -> Collection[str]:
        """The loaded modules that have a route to the change."""
        return self._routes.keys() & usage.modules.keys()

    def may_hide_a_use(self, loaded: Collection[str]) -> bool:
        """A module may get at any other, unless the graph shows all that it can use."""
        scope = self.earlier.current.scope
        return any(not scope.is_closed(path) for path in loaded if is_code(path))

    def _add_route(self, path: str, route: Route) -> None:
        """Note a route in a module. Each declaration that uses a route starts another."""
        routes = self._routes.setdefault(path, _Routes())
        fingerprint = self.earlier.fingerprint(path)
        if fingerprint is None:  # The module is then taken to mention the name at its top level.
            return
        found = [route[:_LONGEST_ROUTE]]
        while True:
            new_routes = [route for route in found if route not in routes.all]
            if not new_routes:
                return
            for new_route in new_routes:
                routes.add(new_route)
                self._add_exports_of(path, fingerprint, new_route)
            declarations = fingerprint.bindings.items()
            found = [(name,) for name, part in declarations if routes.are_used_by(part)]

    def _add_exports_of(self, path: str, fingerprint: Fingerprint, route: Route) -> None:
        own_variable = Wire("", route[0])
        for exported, wires in fingerprint.exports.items():
            if own_variable in wires:
                self._add_export(path, (exported, *route[1:]))

    def _add_export(self, path: str, route: Route, *, breaks_links: bool = False) -> None:
        export = _Export(path, route[:_LONGEST_ROUTE], breaks_links)
        if export not in self._exports:
            self._exports.add(export)
            self._pending.append(export)

    def _follow_export(self, export: _Export) -> None:
        """Carry an export into each module that uses its module, and was there at the pass."""
        all_users = self.earlier.current.scope.direct_users(export.path)
        users = [(user, kind) for user, kind in all_users if self.earlier.blob(user)]
        self.earlier.prefetch(user for user, _ in users)
        self.holders.add(export.path)
        self._add_route_through_loaders(export.path)
        for user, kind in users:
            fingerprint = self.earlier.fingerprint(user)
            if fingerprint is None:
                self.broken.add(user)
            elif kind is EdgeKind.RUNTIME:  # Any other edge exposes the holder as a whole.
                self._add_route_through_loaders(user)
                self._follow_into(user, fingerprint, export)

    def _add_route_through_loaders(self, path: str) -> None:
        """Code that calls `require`, `import()` or the like can get at the export unnamed."""
        fingerprint = self.earlier.fingerprint(path)
        if fingerprint and fingerprint.has_loader():
            self._add_route(path, (ANYWHERE,))

    def _follow_into(self, user: str, fingerprint: Fingerprint, export: _Export) -> None:
        """Follow an export through the `import` and `export … from` statements of a user."""
        specifiers = self._specifiers_for(export.path, user, fingerprint)
        if not specifiers and user not in self._routes:
            # No code of its own explains the edge: a manual mock, say, or the runtime of JSX.
            self.broken.add(user)

        # `export *` hands on every export but the default one.
        if export.route[0] != "default" and not specifiers.isdisjoint(fingerprint.stars):
            self._add_export(user, export.route, breaks_links=export.breaks_links)
        for route in self._routes_through(fingerprint.imports, specifiers, user, export):
            self._add_route(user, route)
        for route in self._routes_through(fingerprint.exports, specifiers, user, export):
            self._add_export(user, route)

    def _specifiers_for(self, path: str, user: str, fingerprint: Fingerprint) -> set[str]:
        resolve = self.earlier.current.resolve
        specifiers = {request.specifier for request in fingerprint.requests}
        return {specifier for specifier in specifiers if path in resolve(specifier, user).nodes}

    def _routes_through(
        self, table: Mapping[str, list[Wire]], specifiers: set[str], user: str, export: _Export
    ) -> Iterator[Route]:
        """The routes by which a user's imports or re-exports lead to the export.

        The user is marked as broken if it asks by name for an export that came or went.
        """
        for name, wires in table.items():
            for wire in wires:
                if wire.specifier not in specifiers:
                    continue
                if wire.name == export.route[0]:
                    if export.breaks_links:
                        self.broken.add(user)
                    yield (name, *export.route[1:])
                elif wire.name in (EVERY, "default"):
                    # Without a default export, or compiled to CommonJS, a module's default may be
                    # its namespace.
                    yield (name, *export.route)
