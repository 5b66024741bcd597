"""Whether the change to one module reaches a test that loaded it."""

from collections.abc import Iterator
from functools import cache

from truegreen.model.changes import Change
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import Past, ProjectContext
from truegreen.plan.reuse.edits import Edit, edit_between
from truegreen.plan.reuse.loading import Loading
from truegreen.plan.reuse.python_spread import PythonSpread
from truegreen.plan.reuse.script_spread import ScriptSpread
from truegreen.plan.reuse.spread import Spread, code_among
from truegreen.plan.reuse.witnesses import ModuleLoad

# Each name is followed on its own. A change to more of them than this is taken for one to the top level.
_MOST_NAMES = 40


class Edits:
    """Many earlier trees hold the same version of a module, so each change is worked out once."""

    def __init__(self, sources: ProjectContext) -> None:
        self._sources = sources
        self._loading = Loading(sources)
        self._surely_loaded = cache(lambda start: set(self._loading.surely_loaded(start)))
        self.of = cache(self._edit)
        self.loads_the_same = cache(self._loads_the_same)

    def surely_loads(self, start: str, path: str) -> bool:
        """Whether `import` statements alone lead from one module to the other."""
        return path in self._surely_loaded(start)

    def _edit(self, path: str, change: Change) -> Edit | None:
        """None if the file must be taken whole."""
        project = self._sources.project
        if change.mode_changed or not change.before or not change.after or project.checks_types:
            return None
        if project.has_unknown_compiler:
            return None
        old, new = (
            self._sources.fingerprints.get(path, blob) for blob in (change.before, change.after)
        )
        return edit_between(old, new) if old and new else None

    def _loads_the_same(self, path: str, change: Change) -> bool:
        edit = self.of(path, change)
        return edit is not None and (
            not edit.requests or self._loading.is_same(path, *edit.requests)
        )


class ModuleChange:
    def __init__(self, past: Past, edits: Edits, path: str, change: Change) -> None:
        self._past, self._edits = past, edits
        self._path, self._change = path, change
        self._spreads: dict[tuple[str, bool], Spread] = {}

    @property
    def edit(self) -> Edit | None:
        return self._edits.of(self._path, self._change)

    def load_under(self, loader: str) -> ModuleLoad:
        """What some test must be seen to do before a pass is reused that loaded the older version this way."""
        if self.edit is None:
            return ModuleLoad(self._path, loader, is_rewired=True, has_new_requests=True)
        return ModuleLoad(self._path, loader, self.edit.rewired, self.edit.requests is not None)

    def cause(self, test: str, usage: Usage) -> Reason | None:
        ran = usage.modules[self._path]
        if self._path == test or (edit := self.edit) is None:
            return self._reason(Why.LOADED)
        if edit.top_changed or len(edit.names) + len(edit.exports) > _MOST_NAMES:
            return self._reason(Why.TOP_LEVEL)
        if hit := edit.bodies.keys() if ran is None else edit.bodies.keys() & ran:
            return (
                self._reason(Why.LOADED)
                if ran is None
                else self._reason(Why.FUNCTION, edit.bodies[min(hit)])
            )
        if not usage.loaders_of(self._path):  # It may be that it did not compile, and does now.
            return self._reason(Why.LOADED)
        if not self._edits.loads_the_same(self._path, self._change) or (
            edit.rewired and self._has_mocks(usage)
        ):
            return self._reason(Why.TOP_LEVEL)
        name = next(
            (name for name, spread in self._each_spread(edit) if spread.reaches(test, usage)), None
        )
        return self._reason(Why.NAME, name) if name else None

    def _has_mocks(self, usage: Usage) -> bool:
        """What an import does is known from the files only if none of them is replaced."""
        modules = list(code_among(usage.modules))
        self._past.load(modules)
        fingerprints = zip(modules, map(self._past.fingerprint, modules), strict=True)
        return any(
            fingerprint is None or fingerprint.mocks or "__mocks__/" in path
            for path, fingerprint in fingerprints
        )

    def _each_spread(self, edit: Edit) -> Iterator[tuple[str, Spread]]:
        for is_export, names in ((False, edit.names), (True, edit.exports)):
            for name, came_or_went in names.items():
                if (name, is_export) not in self._spreads:
                    self._spreads[name, is_export] = self._spread(name, is_export, came_or_went)
                yield name, self._spreads[name, is_export]

    def _spread(self, name: str, is_export: bool, came_or_went: bool) -> Spread:
        if self._path.endswith(".py"):
            return PythonSpread(self._past, self._path, name, came_or_went=came_or_went)
        return ScriptSpread(
            self._past, self._path, name, is_export=is_export, came_or_went=came_or_went
        )

    def _reason(self, kind: Why, detail: str | None = None) -> Reason:
        return Reason(kind, self._path, (self._path,), detail)
