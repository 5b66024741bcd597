"""Decides whether code can run without one of the guards in a rule's `unless` having held."""

from typing import NamedTuple

from truegreen.features.rules.call_patterns import CallPattern, packages_of
from truegreen.features.rules.callers import Callers, Location
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.hit import Hit
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.names import FILE
from truegreen.graph.code.sources import Sources
from truegreen.syntax.outline.facts import (
    OWN,
    RESULT,
    TOP_LEVEL,
    Condition,
    Context,
    Label,
    Origin,
    Shape,
)


class _Guard(NamedTuple):
    pattern: CallPattern
    # False for a guard that is written after `!`.
    protects_when: bool


class Guards:
    """Searches back through callers and importers, never across a guard, for an entry."""

    def __init__(
        self, guards: tuple[str, ...], scope: Scope, sources: Sources, evidence: Evidence
    ) -> None:
        self._scope = scope
        self._sources = sources
        self._callers = Callers(scope, sources)
        self._guards: list[_Guard] = []
        for text in guards:
            pattern = CallPattern(text.removeprefix("!"), sources, evidence)
            self._guards.append(_Guard(pattern, protects_when=not text.startswith("!")))
        self.packages = packages_of(guard.pattern for guard in self._guards)
        self._loads_unguarded: dict[str, bool] = {}
        sources.outlines.load(scope.code)

    def is_unguarded(self, hit: Hit) -> bool:
        """Whether the top level of an entry can lead to the hit without passing a guard."""
        if hit.site:
            return self._leads_to_entry([self._callers.location(hit.path, hit.site)])
        return self._leads_to_entry(self._callers.imports_in(hit.path, hit.specifier))

    def _leads_to_entry(self, pending: list[Location]) -> bool:
        seen: set[tuple[str, Label]] = set()
        while pending:
            file, context = pending.pop()
            if (file, context.function) in seen or self._is_guarded(file, context):
                continue
            seen.add((file, context.function))
            if context.function != TOP_LEVEL:
                pending.extend(self._possible_callers(file, context.function))
            elif self._scope.files[file] is None:
                return True
            else:
                pending.extend(self._callers.importers_of(file))
        return False

    def _possible_callers(self, file: str, label: Label) -> list[Location]:
        """A function counts as called where it is defined if unseen code may call it."""
        outline = self._sources.outlines[file]
        function = outline.functions[label]
        defined_in = outline.contexts[function.defined_in]
        if self._is_guarded(file, defined_in) or not self._is_loaded_unguarded(file):
            return []  # It exists only behind a guard.

        callers = []
        for location in self._callers.users_of(file, label):
            is_recursion = location.file == file and location.context.function == label
            if not is_recursion:
                callers.append(location)
        has_unseen_caller = function.is_decorated or not callers
        if has_unseen_caller or self._callers.is_exported_to_outside(file, label):
            callers.append(Location(file, defined_in))
        return callers

    def _is_loaded_unguarded(self, file: str) -> bool:
        if file not in self._loads_unguarded:
            self._loads_unguarded[file] = True  # It may be imported by one of its own functions.
            self._loads_unguarded[file] = self._leads_to_entry([Location(file, Context())])
        return self._loads_unguarded[file]

    def _is_guarded(self, file: str, context: Context) -> bool:
        for condition in context.conditions:
            for pattern, protects_when in self._guards:
                if condition.holds == protects_when and self._tests(file, condition, pattern):
                    return True
        return False

    def _tests(self, file: str, condition: Condition, guard: CallPattern) -> bool:
        """Whether a condition is the guard's answer.

        A function that is not called is always true, and so is a promise that is not awaited.
        """
        origin = condition.origin
        is_async = Shape.ASYNC in guard.shapes
        if origin[-1] == RESULT:
            if is_async and not condition.is_awaited:
                return False
            return guard.is_certainly(file, origin[:-1])
        if is_async:
            return False
        if Shape.FUNCTION not in guard.shapes and guard.is_certainly(file, origin):
            return True
        return self._holds_result(guard, file, origin)

    def _holds_result(self, guard: CallPattern, file: str, origin: Origin) -> bool:
        """Whether this is a constant, in any file, that was given what the guard returned."""
        for name in self._sources.names.of(file, origin, certain=True):
            is_result = name.where == FILE and len(name.path) > 1 and name.path[-1] == RESULT
            if is_result and guard.is_certainly(name.module, (OWN, *name.path[:-1])):
                return True
        return False
