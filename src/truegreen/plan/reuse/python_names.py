"""Follows a changed name through Python, by its spelling alone.

A module's name is an attribute like any other, and the type of an object is not known. So every
mention that is spelled like the name counts, on any object and in any string. As a variable, it
counts in the modules that declare or import it.
"""

import sys
from collections.abc import Collection

from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree
from truegreen.plan.reuse.names import ChangedName, NameUses
from truegreen.syntax.dialects import is_code
from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Fingerprint, Part, Wire


class PythonNameUses(NameUses):
    """The uses of a name in all the Python that the passes under consideration loaded."""

    def __init__(self, earlier: EarlierTree, changed: ChangedName) -> None:
        super().__init__(earlier)
        # The name, its aliases, and the inert declarations that mention one of these.
        self._names = {changed.name}
        self._changed = changed
        # The modules with a statement that may import the name itself.
        self._importers: set[str] = set()
        # Whether an annotation that names it, or an alias of it, may now fail to be evaluated.
        self._may_break_annotations = changed.came_or_went or not changed.stays_class
        # The names under which code can get a holder, or a module or package with one in it.
        self._module_names: set[str] = set()
        self._add_holder(changed.path)
        self._fingerprints = _fingerprints_of_loaded_python(earlier)
        self._loaded_names = set(map(_module_name, self._fingerprints))
        self._follow_until_stable()

    def is_mentioned_in(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        """Whether the part spells one of the names, or hands on a module that has one."""
        return any(self._leads_to_name(path, fingerprint, word) for word in part.mentions.split())

    def _leads_to_name(self, path: str, fingerprint: Fingerprint, mention: str) -> bool:
        if mention == ANYWHERE:
            return True
        if mention == EVERY:
            return _module_name(path) in self._module_names
        if mention[0] == "=":
            # While the name is missing, an import of it fails or finds a submodule.
            is_of_name = mention[1:] == self._changed.name and path in self._importers
            return is_of_name and self._changed.came_or_went
        if mention[0] == ":" and not self._may_break_annotations:
            return False

        words = mention.lstrip("':").split(".")
        if words[0] in self._names and (mention[0] == "'" or path in self.holders):
            return True
        if not self._names.isdisjoint(words[1:]):
            return True
        if "__" in mention and self._may_be_mangled(words):
            return True
        is_imported = words[0] in fingerprint.imports or EVERY in fingerprint.imports
        return is_imported and mention[0] not in "':" and self._is_whole_module(words)

    def modules_that_may_mention(self, usage: Usage) -> Collection[str]:
        """Every Python file of the tree that was loaded."""
        modules = [path for path in usage.modules if path.endswith(".py")]
        return [path for path in modules if self.earlier.blob(path)]

    def may_hide_a_use(self, loaded: Collection[str]) -> bool:
        """Code through which the name was not followed may use it."""
        return any(path not in self._fingerprints for path in loaded if is_code(path))

    def _may_be_mangled(self, words: list[str]) -> bool:
        """Inside the class `C`, `__a` stands for `_C__a`."""
        private = tuple(word for word in words if word.startswith("__"))
        return any(name.endswith(private) for name in self._names)

    def _is_whole_module(self, words: list[str]) -> bool:
        """Whether a mention is of a module itself, or of a special attribute such as `__dict__`."""
        for position, word in enumerate(words, start=1):
            if word not in self._module_names:
                continue
            if position == len(words) or words[position].startswith("__"):
                return True
        return False

    def _follow_until_stable(self) -> None:
        """The three sets only grow, so they are complete once a round adds nothing."""
        while True:
            before = self._known_so_far()
            for path, fingerprint in self._fingerprints.items():
                self._follow_module(path, fingerprint)
            if self._known_so_far() == before:
                return

    def _known_so_far(self) -> int:
        return len(self._names) + len(self._module_names) + len(self.holders)

    def _follow_module(self, path: str, fingerprint: Fingerprint) -> None:
        for local, wires in fingerprint.imports.items():
            for wire in wires:
                self._follow_import(path, local, wire)
        for name, declaration in fingerprint.bindings.items():
            if self.is_mentioned_in(path, fingerprint, declaration):
                self._names.add(name)
                self._add_holder(path)

    def _follow_import(self, importer: str, local: str, wire: Wire) -> None:
        imported = wire.name.rpartition(".")[2]
        if imported in self._module_names:
            self._module_names.add(local)
            self._module_names.update(_module_names_of(importer))
        if imported in self._names and not self._is_from_elsewhere(wire):
            if imported == self._changed.name:
                self._importers.add(importer)
            self._names.add(local)
            self._add_holder(importer)
        elif imported == EVERY:
            source = wire.specifier.rpartition(".")[2]
            # `from . import *` does not spell its package, so that may be any.
            if not source or source in self._module_names:
                self._add_holder(importer)

    def _is_from_elsewhere(self, wire: Wire) -> bool:
        """Whether it is a top-level module, or is taken from a known one that lacks the name."""
        source = wire.specifier or wire.name.rpartition(".")[0]
        if not source:
            return True
        last = source.rpartition(".")[2]
        if not last or last in self._module_names:
            return False
        return last in self._loaded_names or source.partition(".")[0] in sys.stdlib_module_names

    def _add_holder(self, path: str) -> None:
        self.holders.add(path)
        self._module_names.update(_module_names_of(path))


def _fingerprints_of_loaded_python(earlier: EarlierTree) -> dict[str, Fingerprint]:
    modules = [path for path in earlier.current.loaded if path.endswith(".py")]
    earlier.prefetch(modules)
    fingerprints = {}
    for path in modules:
        if fingerprint := earlier.fingerprint(path):
            fingerprints[path] = fingerprint
    return fingerprints


def _module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def _module_names_of(path: str) -> list[str]:
    """The name of a module, and those of the packages that it may be in."""
    return path.removesuffix(".py").split("/")
