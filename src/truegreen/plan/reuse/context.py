"""What the validation of passes may ask about the gate and the tree under test.

The planner implements the two protocols. Most answers have a cost, such as building the import
graph, so each is asked for as late as possible.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Protocol

from truegreen.graph.resolved import Resolved
from truegreen.ledger.fingerprints import Fingerprints, Version
from truegreen.model.changes import Change
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Project
from truegreen.model.usage import Usage
from truegreen.plan.kinds import Kinds
from truegreen.plan.scope import Scope
from truegreen.plan.traced import TracedUses
from truegreen.syntax.fingerprint import Fingerprint

if TYPE_CHECKING:
    from truegreen.syntax.javascript.surface import Surface


class GateContext(Protocol):
    """What holds for all of a gate's projects."""

    @property
    def kinds(self) -> Kinds:
        """Which paths are shared by every test, harmless, or inputs of the gate."""

    @property
    def config_path(self) -> str | None:
        """Where truegreen's own config lies in the tree."""

    def keeps_meaning(self, path: str, change: Change) -> bool:
        """Whether this is an edit to a manifest, in what the gate's tools never heed."""

    def traced_uses(self, changes: Mapping[str, Change]) -> TracedUses:
        """What finds those of the changes that can reach a program which no probe watched."""

    def is_config(self, path: str) -> bool:
        """Whether the runner or a compiler loads this file as part of its config."""

    def is_elsewhere(self, path: str, change: Change, usage: Usage, earlier: str) -> bool:
        """Whether the file's package has no bearing on a test, now or in the `earlier` tree."""

    def is_recorded(self, path: str, change: Change) -> bool:
        """Whether the record of some pass shows how this change can be seen."""

    def is_named(self, path: str) -> bool:
        """Whether an edge of some project's graph leads to this file."""

    def mapped_to(self, test: str) -> Callable[[str], bool] | None:
        """A predicate for the paths that `select.map` ties to this test, if it ties any."""


class ProjectContext(Protocol):
    """One project of a gate, on the tree under test."""

    @property
    def project(self) -> Project:
        """The runner's description of the project."""

    @property
    def blobs(self) -> Mapping[str, str]:
        """The blob id of each file."""

    @property
    def fingerprints(self) -> Fingerprints:
        """The fingerprints of modules, in any version."""

    @property
    def scope(self) -> Scope:
        """The project's import graph."""

    @property
    def loaded(self) -> Collection[str]:
        """Every module that a pass under consideration loaded."""

    def resolve(self, specifier: str, importer: str) -> Resolved:
        """Resolve a JavaScript import, as the edges of the graph do."""

    def changed_global_types(self, earlier: str) -> Reason | None:
        """A change since that tree to types which a test has without importing them."""

    def surfaces(self, versions: Iterable[Version]) -> "Mapping[Version, Surface | None]":
        """What these versions of TypeScript files show to a type checker. It loads a parser."""


class EarlierTree:
    """The modules as they were when a pass was earned: the tree under test, less `changes`."""

    def __init__(self, current: ProjectContext, changes: Mapping[str, Change]) -> None:
        self.current = current
        self._changes = changes

    def blob(self, path: str) -> str | None:
        """The blob that the path held then, if it was a file."""
        if path in self._changes:
            return self._changes[path].before
        return self.current.blobs.get(path)

    def fingerprint(self, path: str) -> Fingerprint | None:
        """None if there was no such module, or it can only be taken whole."""
        blob = self.blob(path)
        if not blob:
            return None
        return self.current.fingerprints.get(path, blob)

    def prefetch(self, paths: Iterable[str]) -> None:
        """Fetch many fingerprints at once, which is much faster than asking for each."""
        versions = []
        for path in paths:
            if blob := self.blob(path):
                versions.append((path, blob))
        self.current.fingerprints.load(versions)


def has_unknown_compiler(project: Project, usage: Usage) -> bool:
    """Whether a plugin may have acted, for this test, on a comment or on code that never runs."""
    return project.has_unknown_compiler and not usage.plugins_idle


def may_load_unnamed_code(project: Project, usage: Usage) -> bool:
    """Whether the runner may have given this test a module that no import names."""
    return bool(project.opaque) or has_unknown_compiler(project, usage)


def cause_at(kind: Why, path: str, detail: str | None = None) -> Reason:
    """A cause that lies in one changed path, with no chain of imports behind it."""
    return Reason(kind, path, (path,), detail)
