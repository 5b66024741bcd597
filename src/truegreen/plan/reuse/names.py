"""Whether a test can come by a top-level name whose declaration, import or export changed.

Evaluating an inert declaration only binds its name, so a change to one matters only to code that
gets hold of that name. Code can do so in two ways. It can mention the name, or something that leads
to it, which fingerprints show. Or it can be handed the whole module by means that we cannot read.
A test is left out only if it ran no code of the first kind, and the second is ruled out.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection

from msgspec import Struct

from truegreen.model.graph import EdgeKind
from truegreen.model.paths import parent
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree, may_load_unnamed_code
from truegreen.syntax.fingerprint import Fingerprint, Part


class ChangedName(Struct, frozen=True):
    """A name of the module at `path` that may stand for something else now."""

    path: str
    name: str
    came_or_went: bool
    # It is a name under which the module exports something, and not one of its variables.
    is_export: bool = False
    # It stood for a class of Python, and still does.
    stays_class: bool = False


class _Mentions(Struct, frozen=True):
    """The parts of one module that mention something which leads to the name."""

    at_top_level: bool
    functions: frozenset[int] = frozenset()


class NameUses(ABC):
    """The code that can come by one changed name, in the modules as they were at the pass.

    A subclass follows the name by the rules of its language, and fills `holders` and `broken`.
    """

    def __init__(self, earlier: EarlierTree) -> None:
        self.earlier = earlier
        # The modules that show the name to whoever holds them as a whole.
        self.holders: set[str] = set()
        # The modules that cannot even be loaded without being affected.
        self.broken: set[str] = set()
        self._mentions: dict[str, _Mentions] = {}

    @abstractmethod
    def is_mentioned_in(self, path: str, fingerprint: Fingerprint, part: Part) -> bool:
        """Whether this part of a module mentions something that leads to the name."""

    @abstractmethod
    def modules_that_may_mention(self, usage: Usage) -> Collection[str]:
        """The loaded modules in which `is_mentioned_in` can be true."""

    @abstractmethod
    def may_hide_a_use(self, loaded: Collection[str]) -> bool:
        """Whether one of these may get at a module in a way that no mention shows."""

    def reaches(self, test: str, usage: Usage) -> bool:
        """Whether a test with this record may have come by the name."""
        if not usage.modules.keys().isdisjoint(self.broken):
            return True
        for path in self.modules_that_may_mention(usage):
            if self._ran_a_mention(path, usage.modules[path]):
                return True
        loaded_holders = self.holders & usage.modules.keys()
        if not loaded_holders:
            return False
        if any(self._is_exposed(path, test, usage) for path in loaded_holders):
            return True
        return self.may_hide_a_use(usage.modules)

    def _ran_a_mention(self, path: str, ran: tuple[int, ...] | None) -> bool:
        """`ran` holds the functions of the module that ran. None stands for all of them."""
        if path not in self._mentions:
            self._mentions[path] = self._find_mentions(path)
        mentions = self._mentions[path]
        if mentions.at_top_level:
            return True
        if not mentions.functions:
            return False
        return ran is None or not mentions.functions.isdisjoint(ran)

    def _find_mentions(self, path: str) -> _Mentions:
        fingerprint = self.earlier.fingerprint(path)
        if fingerprint is None or self.is_mentioned_in(path, fingerprint, fingerprint.top):
            return _Mentions(at_top_level=True)
        functions = frozenset(
            index
            for index, part in enumerate(fingerprint.parts_that_run())
            if self.is_mentioned_in(path, fingerprint, part)
        )
        return _Mentions(at_top_level=False, functions=functions)

    def _is_exposed(self, path: str, test: str, usage: Usage) -> bool:
        """Whether anything but a plain import may have loaded the module.

        It is then in the hands of code that we don't read, which may use any of its names.
        """
        context = self.earlier.current
        if may_load_unnamed_code(context.project, usage):
            return True
        is_loaded_by_runner = (
            path == test or path in context.project.setup or path.endswith("conftest.py")
        )
        if is_loaded_by_runner:
            return True
        if path in usage.exposed or parent(path) in usage.listed:
            return True
        # Some loaded module must import it, and none may name it or load it dynamically.
        users = context.scope.direct_users(path)
        kinds = {kind for user, kind in users if user in usage.modules}
        return kinds != {EdgeKind.RUNTIME}
