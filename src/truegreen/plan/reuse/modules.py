"""Whether the change to one module reaches a test that loaded it."""

from functools import cache

from truegreen.model.changes import Change
from truegreen.model.plan import Reason, Why
from truegreen.model.usage import ModuleLoad, Usage
from truegreen.plan.reuse.checked_types import has_unknown_types
from truegreen.plan.reuse.context import EarlierTree, ProjectContext, cause_at, has_unknown_compiler
from truegreen.plan.reuse.edits import Edit, edit_between
from truegreen.plan.reuse.import_order import ImportOrder
from truegreen.plan.reuse.javascript_names import JavaScriptNameUses
from truegreen.plan.reuse.names import ChangedName, NameUses
from truegreen.plan.reuse.python_imports import PythonImports
from truegreen.plan.reuse.python_names import PythonNameUses
from truegreen.syntax.dialects import is_code

# Each name is followed on its own. A change to more than this is taken for one to the top level.
_MOST_NAMES = 40


class ModuleEdits:
    """Works out each change to a module once, since many earlier trees hold the same version."""

    def __init__(self, context: ProjectContext, import_order: ImportOrder) -> None:
        self._context = context
        self._import_order = import_order
        self._python_imports = PythonImports(context)
        self.edit = cache(self._edit)
        self.keeps_import_order = cache(self._keeps_import_order)

    def _edit(self, path: str, change: Change) -> Edit | None:
        """The parts that changed, or None if the file must be taken whole."""
        if change.mode_changed or not change.before or not change.after:
            return None
        old = self._context.fingerprints.get(path, change.before)
        new = self._context.fingerprints.get(path, change.after)
        if old is None or new is None:
            return None
        return edit_between(old, new)

    def _keeps_import_order(self, path: str, change: Change) -> bool:
        """Whether loading the module has the same other modules take effect, in the same order."""
        edit = self.edit(path, change)
        if edit is None:
            return False
        if edit.requests is None:
            return True
        old, new = edit.requests
        if path.endswith(".py"):
            return self._python_imports.is_same(path, old, new)
        return self._import_order.is_same(path, old, new)


class ModuleChange:
    """One module that differs from an earlier tree.

    A test that loaded it has run its top level, its imports, and the functions in its record. It
    has seen its declarations only by name. The change cannot reach the test if it is in none of
    those: a body that never ran cannot matter, nor can a declaration that nothing came by.
    """

    def __init__(self, earlier: EarlierTree, edits: ModuleEdits, path: str, change: Change) -> None:
        self._earlier = earlier
        self._edits = edits
        self._path = path
        self._change = change
        self._uses: dict[ChangedName, NameUses] = {}

    def cause(self, test: str, usage: Usage) -> Reason | None:
        """How the change may reach a test with this record. None if it cannot."""
        path = self._path
        project = self._earlier.current.project
        is_whole = has_unknown_types(project, usage) or has_unknown_compiler(project, usage)
        if path == test or is_whole:
            return cause_at(Why.LOADED, path)
        edit = self._edits.edit(path, self._change)
        if edit is None:
            return cause_at(Why.LOADED, path)
        if edit.top_changed or len(edit.names) + len(edit.exports) > _MOST_NAMES:
            return cause_at(Why.TOP_LEVEL, path)
        if cause := self._changed_function_that_ran(edit, usage):
            return cause
        if not usage.loaders_of(path):  # It never started. Perhaps it compiles now.
            return cause_at(Why.LOADED, path)
        if not self._edits.keeps_import_order(path, self._change):
            return cause_at(Why.TOP_LEVEL, path)
        if edit.rewired and self._may_have_mocks(usage):
            return cause_at(Why.TOP_LEVEL, path)
        for changed in self._changed_names(edit):
            if self._uses_of(changed).reaches(test, usage):
                return cause_at(Why.NAME, path, changed.name)
        return None

    def load_under(self, loader: str) -> ModuleLoad:
        """What some test must be seen to do, before a pass that used this loader is reused."""
        edit = self._edits.edit(self._path, self._change)
        if edit is None:
            return ModuleLoad(self._path, loader, is_rewired=True, has_new_requests=True)
        # Whether it passes a check of its types depends on other files too.
        is_rewired = edit.rewired or self._earlier.current.project.checks_types
        return ModuleLoad(
            self._path,
            loader,
            is_rewired=is_rewired,
            has_new_requests=edit.requests is not None,
            must_finish=edit.may_fail,
        )

    def _changed_function_that_ran(self, edit: Edit, usage: Usage) -> Reason | None:
        changed = edit.bodies | edit.texts
        if not changed:
            return None
        ran = usage.modules[self._path]
        if ran is None:  # The record does not tell the module's functions apart.
            if edit.bodies or self._may_have_seen_texts(usage):
                return cause_at(Why.LOADED, self._path)
            return None
        changed_and_ran = changed.keys() & ran
        if not changed_and_ran:
            return None
        return cause_at(Why.FUNCTION, self._path, changed[min(changed_and_ran)])

    def _may_have_seen_texts(self, usage: Usage) -> bool:
        """A probe that tells no functions apart counts a look at one's text as a read."""
        return self._path in usage.exposed or any(usage.modules.values())

    def _may_have_mocks(self, usage: Usage) -> bool:
        """What an import does is known from the files only if none of them is replaced."""
        modules = [path for path in usage.modules if is_code(path)]
        self._earlier.prefetch(modules)
        for path in modules:
            fingerprint = self._earlier.fingerprint(path)
            if fingerprint is None or fingerprint.mocks or "__mocks__/" in path:
                return True
        return False

    def _changed_names(self, edit: Edit) -> list[ChangedName]:
        changed = []
        for name, came_or_went in edit.names.items():
            stays_class = name in edit.classes
            changed.append(ChangedName(self._path, name, came_or_went, stays_class=stays_class))
        for name, came_or_went in edit.exports.items():
            changed.append(ChangedName(self._path, name, came_or_went, is_export=True))
        return changed

    def _uses_of(self, changed: ChangedName) -> NameUses:
        if changed not in self._uses:
            if self._path.endswith(".py"):
                self._uses[changed] = PythonNameUses(self._earlier, changed)
            else:
                self._uses[changed] = JavaScriptNameUses(self._earlier, changed)
        return self._uses[changed]
