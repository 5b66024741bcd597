"""What a judgement may ask about the tree under test. Each answer has a cost, so it is asked for late."""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from truegreen.graph.resolved import Resolved
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.model.changes import Change
from truegreen.model.suite import Project
from truegreen.plan.scope import Scope
from truegreen.syntax.fingerprint import Fingerprint


class ProjectContext(Protocol):
    """For one project of a gate."""

    @property
    def project(self) -> Project: ...

    @property
    def blobs(self) -> Mapping[str, str]: ...

    @property
    def fingerprints(self) -> Fingerprints: ...

    @property
    def scope(self) -> Scope: ...

    @property
    def loaded(self) -> Collection[str]:
        """Every module that a pass under consideration loaded."""

    def resolve(self, specifier: str, importer: str) -> Resolved: ...


class Past:
    """The modules of an earlier tree, which is known by how it differs from the one under test."""

    def __init__(self, sources: ProjectContext, changes: Mapping[str, Change]) -> None:
        self.sources = sources
        self._changes = changes

    def blob(self, path: str) -> str | None:
        return self._changes[path].before if path in self._changes else self.sources.blobs.get(path)

    def fingerprint(self, path: str) -> Fingerprint | None:
        blob = self.blob(path)
        return self.sources.fingerprints.get(path, blob) if blob else None

    def load(self, paths: Iterable[str]) -> None:
        self.sources.fingerprints.load((path, blob) for path in paths if (blob := self.blob(path)))
