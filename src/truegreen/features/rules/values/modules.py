"""Imported modules as values."""

from collections.abc import Callable

from truegreen.features.rules.values.data import Lazy, Place, Unknown, forced
from truegreen.graph.code.names import submodule

# Gives the value of the module that a specifier names, or None if that is not one file of the tree.
ModuleLoader = Callable[[str], object | None]


class Module(Lazy):
    """A module that is imported at `place`. It is read only if something of it is needed."""

    def __init__(self, specifier: str, load: ModuleLoader, place: Place) -> None:
        super().__init__(self._value)
        self._specifier = specifier
        self._load = load
        self._place = place

    def implicit_member(self, key: str, asking: Lazy | None) -> object | None:
        """What the module offers under a name that it does not define, if anything.

        That is a Python package's submodule, or a CommonJS module as its own default export. After
        `from . import name`, what a package holds under that name is the very value that is
        `asking`, which does not count as a definition.
        """
        value = forced(self)
        if isinstance(value, dict) and key in value and value[key] is not asking:
            return None
        if self._place.path.endswith(".py"):
            name = submodule(self._specifier, key)
            if isinstance(value, Unknown) or self._load(name) is not None:
                return Module(name, self._load, self._place)
        elif key == "default":
            return value
        return None

    def _value(self) -> object:
        value = self._load(self._specifier)
        if value is None:
            why = f"it comes from {self._specifier}, which is not one file of the tree"
            return Unknown(why, self._place)
        return value
