"""Keeps mypy's cache, less each module that a change can reach through imports.

mypy's own choice is not trusted. It takes a file for unchanged if its size and its time are, and
checks an importer again only if it finds that an interface has changed.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from truegreen.context.built import changes_from
from truegreen.execute.incremental.mypy_cache import evict
from truegreen.execute.job import GateJob
from truegreen.model.chains import Chains, reverse, uses
from truegreen.model.changes import Change
from truegreen.model.trace import Trace, joined
from truegreen.state.codec import dumps, loads
from truegreen.state.files import remove, renew, write_atomically

_PYTHON = (".py", ".pyi")
_SETTINGS = (".toml", ".ini", ".cfg", "py.typed", ".pth")
_PLUGINS = re.compile(rb"^\s*(?:[\w.]*\.)?plugins\s*[=:]\s*(\[[^\]]*\]|.*(?:\n[ \t]+.*)*)", re.M)
# These go by the code that mypy shows them. Any other plugin may run or read the project's files.
_PLAIN_PLUGINS = frozenset({b"pydantic.mypy", b"numpy.typing.mypy_plugin"})


class _Kept(Struct, frozen=True):
    """The tree for which all in the cache is right, and what was opened to fill it."""

    tree: str
    trace: Trace | None


class MypyCache:
    """Lends the gate's cache to one run. A run that never hands it back leaves none."""

    def __init__(self, job: GateJob) -> None:
        self._job = job
        self._context = job.workspace.gate.on_built_tree.context
        self._tree = self._context.tree
        self._note = job.cache / "mypy.json"
        self._cache = job.cache / "mypy"
        self._earlier: Trace | None = Trace()

    def lend(self) -> dict[str, str]:
        """Take out what may not be used. Returns the variables for the command."""
        kept = None
        with suppress(OSError, ValueError):
            kept = loads(self._note.read_bytes(), _Kept)
        remove(self._note)
        if kept and self._bring_up_to_date(kept):
            self._earlier = kept.trace
        else:
            renew(self._cache)
        return {"MYPY_CACHE_DIR": str(self._cache)}

    def keep(self, trace: Trace | None) -> Trace | None:
        """After any run. Returns its trace, with the files that the cache has answered for."""
        whole = joined([self._earlier, trace])
        write_atomically(self._note, dumps(_Kept(self._tree.id, whole)))
        return whole

    def _bring_up_to_date(self, kept: _Kept) -> bool:
        if self._has_unknown_plugin() or (kept.trace is None and self._job.workspace.tracing):
            return False
        changes = {self._tree.id: {}, **changes_from(self._tree, {kept.tree} - {self._tree.id})}
        if kept.tree not in changes:
            return False
        opened = kept.trace.opened if kept.trace else ()
        for path, change in changes[kept.tree].items():
            is_setting = path.endswith(_SETTINGS) or path in opened
            if change.is_link or (is_setting and not path.endswith(_PYTHON)):
                return False
        return evict(self._cache, self._reached_by(changes[kept.tree]))

    def _has_unknown_plugin(self) -> bool:
        configs = [path for path in self._tree.blobs if path.endswith(_SETTINGS)]
        for _, content in self._tree.read_files(configs):
            if b"mypy" not in content:
                continue
            for value in _PLUGINS.findall(content):
                if not _PLAIN_PLUGINS.issuperset(re.findall(rb"[\w./:-]+", value)):
                    return True
        return False

    def _reached_by(self, changes: Mapping[str, Change]) -> set[str]:
        """If more than the text of modules has changed, that is every module of the project."""
        modules = [path for path in self._tree.blobs if path.endswith(_PYTHON)]
        changed = {path for path in changes if path.endswith(_PYTHON)}
        has_stubs = any(path.endswith(".pyi") for path in changed)
        has_new_folder = any(change.is_folder for change in changes.values())
        if has_stubs or has_new_folder or any(changes[path].came_or_went for path in changed):
            return changed.union(modules)
        if not changed:
            return changed
        with self._context.machine.graph_builder(self._tree) as builder:
            graph = builder.build(modules, named=False, cwd=self._job.gate.folder)
        return set(Chains(changed, reverse(uses(graph, types=True))))
