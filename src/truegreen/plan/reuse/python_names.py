"""Follows a changed name through Python, by its spelling alone.

A module's name is an attribute like any other, and the type of an object is not known. So every
mention that is spelled like the name counts, in any module, on any object, and in any string.
"""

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
        # The mentions that count whatever they are part of.
        self._catch_alls = {ANYWHERE, EVERY}
        if changed.came_or_went:
            # While the name is missing, an import of it fails or finds a submodule.
            self._catch_alls.add(f"={changed.name}")
        # The names under which code can get a holder, or a module or package with one in it.
        self._module_names: set[str] = set()
        self._add_holder(changed.path)
        self._fingerprints = _fingerprints_of_loaded_python(earlier)
        self._follow_until_stable()

    def is_mentioned_in(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        """Whether the part spells one of the names, or hands on a module that has one."""
        for mention in part.mentions.split():
            words = mention.lstrip("'").split(".")
            if mention in self._catch_alls or not self._names.isdisjoint(words):
                return True
            if "__" in mention and self._may_be_mangled(words):
                return True
            is_imported = words[0] in fingerprint.imports or EVERY in fingerprint.imports
            is_in_string = mention[0] == "'"
            if is_imported and not is_in_string and self._is_whole_module(words):
                return True
        return False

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
        if imported in self._names:
            self._names.add(local)
            self._add_holder(importer)
        elif imported == EVERY:
            source = wire.specifier.rpartition(".")[2]
            # `from . import *` does not spell its package, so that may be any.
            if not source or source in self._module_names:
                self._add_holder(importer)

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


def _module_names_of(path: str) -> list[str]:
    """The name of a module, and those of the packages that it may be in."""
    return path.removesuffix(".py").split("/")
