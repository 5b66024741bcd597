"""Whether changed `import` statements still have the same modules take effect in the same order.

This is about JavaScript. `python_imports` does the like for Python.
"""

from collections import deque
from collections.abc import Container, Iterator, Sequence

from truegreen.plan.reuse.context import ProjectContext
from truegreen.syntax.fingerprint import LOADS, Fingerprint, Request

# Loading one of these does nothing that a program can see.
_BUILTINS_WITHOUT_EFFECTS = frozenset(
    f"node:{name}"
    for name in ("assert", "assert/strict", "buffer", "events", "path", "url", "util")
)


class ImportOrder:
    """Follows `import` statements through the tree under test.

    It need not look at older versions: a module that differs is judged in its own right.
    """

    def __init__(self, context: ProjectContext) -> None:
        self._context = context
        self._is_free_of_effects: dict[str, bool] = {}
        self._loaded_by: dict[str, set[str]] = {}

    def is_same(self, path: str, old: Sequence[Request], new: Sequence[Request]) -> bool:
        """Whether the two lists of a module's imports differ only in ones that do nothing."""
        differing = set(old) ^ set(new)
        return self._that_matter(path, old, differing) == self._that_matter(path, new, differing)

    def surely_loads(self, start: str, path: str) -> bool:
        """Whether `import` statements alone lead from one module to the other.

        `path` has then been evaluated once `start` has, unless it was still under way.
        """
        if start not in self._loaded_by:
            self._loaded_by[start] = set(self._follow_imports(start))
        return path in self._loaded_by[start]

    def _that_matter(
        self, path: str, requests: Sequence[Request], differing: Container[Request]
    ) -> list[Request]:
        kept = []
        for position, request in enumerate(requests):
            if request in differing and self._does_nothing(path, request, requests[:position]):
                continue
            kept.append(request)
        return kept

    def _does_nothing(self, importer: str, request: Request, earlier: Sequence[Request]) -> bool:
        """An import does nothing if its target has no effects, or has been evaluated already."""
        if self._has_no_effects(request.specifier, importer):
            return True
        target = self._only_target(request.specifier, importer)
        if target is None:
            return False
        for before in earlier:
            loaded = self._loaded_target(before, importer)
            if loaded is None or target not in self._follow_imports(loaded):
                continue
            # In a cycle with the importer, the earlier import may still be under way.
            if not self._context.scope.may_load(loaded, importer):
                return True
        return False

    def _has_no_effects(self, specifier: str, importer: str) -> bool:
        """Whether the module, and all that it loads, are free of effects and of cycles."""
        if specifier in _BUILTINS_WITHOUT_EFFECTS:
            is_aliased = bool(self._context.resolve(specifier, importer).nodes)
            return not is_aliased
        path = self._only_target(specifier, importer)
        if path is None:
            return False
        if path not in self._is_free_of_effects:
            self._is_free_of_effects[path] = False  # The answer for a cycle that leads back here.
            self._is_free_of_effects[path] = self._module_has_no_effects(path)
        return self._is_free_of_effects[path]

    def _module_has_no_effects(self, path: str) -> bool:
        fingerprint = self._fingerprint(path)
        if fingerprint is None or fingerprint.has_effects:
            return False
        specifiers = [request.specifier for request in fingerprint.requests]
        return all(self._has_no_effects(specifier, path) for specifier in specifiers)

    def _follow_imports(self, start: str) -> Iterator[str]:
        """The nearest modules come first, and none is parsed before it is needed."""
        seen = {start}
        pending = deque([start])
        while pending:
            path = pending.popleft()
            yield path
            fingerprint = self._fingerprint(path)
            if fingerprint is None:
                continue
            for request in fingerprint.requests:
                target = self._loaded_target(request, path)
                if target and target not in seen:
                    seen.add(target)
                    pending.append(target)

    def _loaded_target(self, request: Request, importer: str) -> str | None:
        """The file that a statement is certain to load. TypeScript may drop an unused import."""
        if request.use != LOADS:
            return None
        return self._only_target(request.specifier, importer)

    def _only_target(self, specifier: str, importer: str) -> str | None:
        """The file that a specifier means, if it can mean nothing else."""
        found = self._context.resolve(specifier, importer)
        if found.external or found.missing or "?" in specifier:
            return None
        if len(set(found.nodes)) != 1:
            return None
        return found.nodes[0]

    def _fingerprint(self, path: str) -> Fingerprint | None:
        blob = self._context.blobs.get(path)
        if not blob:
            return None
        return self._context.fingerprints.get(path, blob)
