"""Supplies the judges of passes with what they ask about the tree, each thing when it is first asked for."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.check.scopes import config_graph, config_roots
from truegreen.check.subject import Subject
from truegreen.graph.resolved import Resolved
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.changes import Change
from truegreen.model.globs import matcher
from truegreen.model.paths import parent
from truegreen.model.suite import Project
from truegreen.plan.reuse.validator import PassValidator
from truegreen.plan.scope import Scope

if TYPE_CHECKING:
    from truegreen.check.recall import Recall


def judges_of(subject: Subject, recall: "Recall") -> dict[str, PassValidator]:
    """A judge for each project, by its name."""
    gate = _Gate(subject, recall)
    return {
        project.name: PassValidator(
            gate, _Sources(gate, project, index), gate.differences, gate.changed_lent
        )
        for index, project in enumerate(recall.suite.projects)
    }


class _Records:
    """All that some passes saw."""

    def __init__(self, passes: Iterable[FilePass]) -> None:
        self._usages = [found.usage for found in passes if found.usage]
        self.loaded: set[str] = set().union(*(usage.modules for usage in self._usages))

    def show(self, path: str, change: Change) -> bool:
        """To have seen that a file exists says nothing about who reads it."""
        if path in self.loaded or path in self._read:
            return True
        return change.came_or_went and (path in self._probed or parent(path) in self._listed)

    @cached_property
    def _read(self) -> set[str]:
        return set().union(*(usage.read for usage in self._usages))

    @cached_property
    def _probed(self) -> set[str]:
        return set().union(*(usage.probed for usage in self._usages))

    @cached_property
    def _listed(self) -> set[str]:
        return set().union(*(usage.listed for usage in self._usages))


class _Gate:
    def __init__(self, subject: Subject, recall: "Recall") -> None:
        self.subject, self.scopes, self.kinds = subject, recall.scopes, subject.kinds
        self._recall, self._session = recall, subject.session
        self.fingerprints = Fingerprints(self._session.tree, self._session.cache)
        self.records = _Records(recall.latest.values())
        self._differences: dict[str, Mapping[str, Change]] = {self._session.tree.id: {}}
        self._asked = set(self._differences)

    def differences(self, trees: Collection[str]) -> Mapping[str, Mapping[str, Change]]:
        self._differences |= self._session.tree.changes_from(set(trees) - self._asked)
        self._asked.update(trees)
        return self._differences

    def changed_lent(self, found: FilePass) -> str | None:
        return self._recall.lent.first_changed(found.lent)

    def is_config(self, path: str) -> bool:
        return path in self._configs

    def is_recorded(self, path: str, change: Change) -> bool:
        """The latest passes of those who used a file that is gone no longer show it."""
        return self.records.show(path, change) or (
            change.after is None and self._all_records.show(path, change)
        )

    def is_named(self, path: str) -> bool:
        return any(path in scope.named or path in scope.typed for scope in self.scopes())

    def mapped_to(self, test: str) -> Callable[[str], bool] | None:
        globs = [
            glob for glob, tests in self._session.policy.select.map.items() if matcher(tests)(test)
        ]
        return (
            (lambda path: any(path == glob or matcher((glob,))(path) for glob in globs))
            if globs
            else None
        )

    @cached_property
    def _all_records(self) -> _Records:
        return _Records(self._recall.all_passes())

    @cached_property
    def _configs(self) -> set[str]:
        tree = self._session.tree
        roots = config_roots(self.subject, self._recall.suite, tree)
        if self.subject.gate.language == "python":
            # A conftest runs in the tests' own process, so what it loads and calls is in their records.
            return {path for path in roots if not path.endswith(".py")}
        return {*roots, *(config_graph(self._session, tree, roots).edges if roots else ())}


class _Sources:
    def __init__(self, gate: _Gate, project: Project, index: int) -> None:
        self._gate, self._index = gate, index
        self._session = gate.subject.session
        self.project, self.fingerprints, self.loaded = (
            project,
            gate.fingerprints,
            gate.records.loaded,
        )
        self.blobs = self._session.tree.blobs

    @property
    def scope(self) -> Scope:
        return self._gate.scopes()[self._index]

    def resolve(self, specifier: str, importer: str) -> Resolved:
        with self._session.lock:
            return self._resolve(specifier, importer)

    @cached_property
    def _resolve(self) -> Callable[[str, str], Resolved]:
        return self._session.graphs(self._session.tree).resolver(
            self.project, self._gate.subject.gate.folder
        )
