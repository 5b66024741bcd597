"""The reach of a name through Python, by its spelling alone: a module's name is an attribute like any other."""

from collections.abc import Collection

from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import Past
from truegreen.plan.reuse.spread import Spread, code_among
from truegreen.syntax.fingerprint import ANYWHERE, EVERY, Fingerprint, Part


class PythonSpread(Spread):
    def __init__(self, past: Past, path: str, name: str, *, came_or_went: bool) -> None:
        super().__init__(past)
        self._names = {name}
        # An import of it fails, or finds a submodule, while it is missing.
        self._imported = f"={name}" if came_or_went else None
        # The last names by which a holder, or a module or package that has one in it, can be reached.
        self._handles: set[str] = set()
        self._add_holder(path)
        modules = [module for module in past.sources.loaded if module.endswith(".py")]
        past.load(modules)
        fingerprints = {
            module: fingerprint for module in modules if (fingerprint := past.fingerprint(module))
        }
        self._followed = fingerprints.keys()
        known = None
        while known != (known := (len(self._names), len(self._handles), len(self.holders))):
            for module, fingerprint in fingerprints.items():
                self._follow(module, fingerprint)

    def is_hit(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        for mention in part.mentions.split():
            words = mention.lstrip("'").split(".")
            if mention in (ANYWHERE, EVERY, self._imported) or not self._names.isdisjoint(words):
                return True
            # Inside the class `C`, `__a` stands for `_C__a`.
            if "__" in mention and any(
                name.endswith(word) for word in words if word[:2] == "__" for name in self._names
            ):
                return True
            is_module = words[0] in fingerprint.imports or EVERY in fingerprint.imports
            if is_module and mention[0] != "'" and self._lets_out(words):
                return True
        return False

    def suspects(self, usage: Usage) -> Collection[str]:
        return [path for path in usage.modules if path.endswith(".py") and self.past.blob(path)]

    def hides_uses(self, loaded: Collection[str]) -> bool:
        return not all(path in self._followed for path in code_among(loaded))

    def _lets_out(self, words: list[str]) -> bool:
        """It is a module as a whole, or one of its special attributes, such as `__dict__`."""
        return any(
            word in self._handles and (following is None or following.startswith("__"))
            for word, following in zip(words, [*words[1:], None], strict=True)
        )

    def _follow(self, path: str, fingerprint: Fingerprint) -> None:
        for local, wires in fingerprint.imports.items():
            for wire in wires:
                name, source = wire.name.rpartition(".")[2], wire.specifier.rpartition(".")[2]
                if name in self._handles:
                    self._handles.update((local, *_handles_of(path)))
                if name in self._names:
                    self._names.add(local)
                if name in self._names or (
                    name == EVERY and (not source or source in self._handles)
                ):
                    self._add_holder(path)
        for name, binding in fingerprint.bindings.items():
            if self.is_hit(path, fingerprint, binding):
                self._names.add(name)
                self._add_holder(path)

    def _add_holder(self, path: str) -> None:
        self.holders.add(path)
        self._handles.update(_handles_of(path))


def _handles_of(path: str) -> list[str]:
    return path.removesuffix(".py").split("/")
