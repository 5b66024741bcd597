"""The changes that reach a test by way of its runner: to manifests, configs and symlinks.

The runner and the runtime read those for themselves, often in native code, so no record shows who
depends on them. With a trace, only those count that were opened, or that a search may now find.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from truegreen.model.changes import Change
from truegreen.model.paths import ancestors, basename, child, contains, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Resolution
from truegreen.model.trace import Trace
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import GateContext, cause_at
from truegreen.project.manifests import PACKAGE_JSON

_COMPILER_CONFIG = re.compile(r"(^|/)[tj]sconfig[^/]*\.json$")


class SettingChanges:
    """Finds those causes among `files`, the files that changed since one earlier tree.

    `tree` is its id. The files in `unopened` count although nothing opens them.
    """

    def __init__(
        self,
        gate: GateContext,
        resolution: Resolution,
        tree: str,
        files: Mapping[str, Change],
        unopened: Collection[str],
    ) -> None:
        self._gate = gate
        self._resolution = resolution
        self._tree = tree
        self._files = files
        self._unopened = unopened
        self._links = [path for path, change in files.items() if change.is_link]
        self._came_or_went = [path for path, change in files.items() if change.came_or_went]
        self._keeps_meaning: dict[str, bool] = {}

    def causes(self, usage: Usage) -> Iterator[Reason]:
        """Why a pass with this record may not hold, whatever code the test itself used."""
        for path in self._crawled_manifests:
            yield cause_at(Why.SHARED, path)
        for path in self._crawled_tsconfigs(usage):
            yield cause_at(Why.SHARED, path)
        for path in self._manifests_of_a_child(usage):
            yield cause_at(Why.SHARED, path)
        if usage.trace is None:
            yield from self._causes_without_trace(usage)
            return
        for path in self._heeded(usage, usage.trace):
            yield cause_at(Why.SHARED, path)
        for path in self._links:
            yield cause_at(Why.LINK, path)

    def _causes_without_trace(self, usage: Usage) -> Iterator[Reason]:
        kinds = self._gate.kinds
        for path in self._shared:
            if not kinds.shared_only_by_name(path) or not self._is_elsewhere(path, usage):
                yield cause_at(Why.SHARED, path)
        for path in self._links:
            yield cause_at(Why.LINK, path)
        # Last, because finding what the configs import takes a graph.
        for path in self._other_configs:
            if not self._is_elsewhere(path, usage):
                yield cause_at(Why.SHARED, path)

    @cached_property
    def _crawled_manifests(self) -> list[str]:
        """jest reads every package's name below its roots, and remembers them between runs."""
        if not self._resolution.mocks_unasked:
            return []
        crawled = []
        for path in self._files:
            is_below = any(contains(root, path) for root in self._resolution.mock_roots)
            if basename(path) == PACKAGE_JSON and is_below and self._differs(path):
                crawled.append(path)
        return crawled

    def _crawled_tsconfigs(self, usage: Usage) -> Iterator[str]:
        """A tool that goes through the tree for these is noted as asking in each folder."""
        for path in filter(_COMPILER_CONFIG.search, self._came_or_went):
            asked = (child(folder, "jsconfig.json") for folder in ancestors(parent(path)))
            if any(config in usage.probed for config in asked):
                yield path

    def _manifests_of_a_child(self, usage: Usage) -> Iterator[str]:
        """Node looks for a `package.json` above each script, also if a Python test starts it."""
        for path in self._foreign_manifests:
            scripts = (module for module in usage.modules if not module.endswith(".py"))
            if any(contains(parent(path), script) for script in scripts):
                yield path

    @cached_property
    def _foreign_manifests(self) -> list[str]:
        manifests = [path for path in self._files if basename(path) == PACKAGE_JSON]
        return [path for path in manifests if not self._gate.kinds.shared(path)]

    @cached_property
    def _shared(self) -> list[str]:
        """Those that can be judged with no graph come first."""
        kinds = self._gate.kinds
        differing = filter(self._differs, kinds.shared_among(self._files))
        return sorted(differing, key=kinds.shared_only_by_name)

    @cached_property
    def _other_configs(self) -> list[str]:
        others = [path for path in self._files if not self._gate.kinds.shared(path)]
        return [path for path in others if self._gate.is_config(path) and self._differs(path)]

    def _is_elsewhere(self, path: str, usage: Usage) -> bool:
        return self._gate.is_elsewhere(path, self._files[path], usage, self._tree)

    def _heeded(self, usage: Usage, trace: Trace) -> Iterator[str]:
        yield from self._unopened
        for path in sorted(self._files.keys() & {*trace.consulted, self._gate.config_path}):
            if self._differs(path):
                yield path
        if not self._came_or_went:
            return
        searched = searched_folders(usage, trace)
        for path in self._came_or_went:
            if parent(path) in searched and self._is_setting(path) and self._differs(path):
                yield path

    def _is_setting(self, path: str) -> bool:
        return self._gate.kinds.shared(path) or self._gate.is_config(path)

    def _differs(self, path: str) -> bool:
        if path not in self._keeps_meaning:
            self._keeps_meaning[path] = self._gate.keeps_meaning(path, self._files[path])
        return not self._keeps_meaning[path]


def searched_folders(usage: Usage, trace: Trace) -> set[str]:
    """Where native code may have looked for a config, unseen: beside and above what was opened."""
    opened = (*usage.modules, *usage.read, *trace.opened, *trace.consulted)
    folders: set[str] = set()
    for folder in set(map(parent, opened)):
        folders.update(ancestors(folder))
    return folders
