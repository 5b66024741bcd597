"""Which paths lie where the program of a package's gate cannot have looked.

No trace shows who asks whether a path exists, or for its size. But to ask, a program needs the name
of each folder on the way. A well-known tool has names built in for the packages that it works on,
and for the root. It has none for another package, and finds no settings among documents. Any other
program may have, and may also learn names by listing `node_modules`, which no trace covers.
"""

import os
import re
from collections.abc import Collection
from functools import cached_property

from truegreen.model.paths import ancestors, basename, child, contains, parent
from truegreen.model.trace import GIT, ONLY_OPEN, Trace
from truegreen.plan.inputs import GateInputs
from truegreen.plan.links import behind_links, is_within
from truegreen.plan.named_code import command_text
from truegreen.project.manifests import PACKAGE_JSON, PYPROJECT, nearest_file
from truegreen.project.package_json import PackageJson
from truegreen.runners.programs import programs_of

# A program that is missing here reruns for every path that comes or goes.
_KEEP_TO_THEIR_PACKAGE = ONLY_OPEN | {
    *("tsdown", "tsup", "unbuild", "vite", "rollup", "rolldown", "esbuild", "swc"),
    *("publint", "attw", "rimraf", "premove"),
}


class Distance:
    """Answers for one run of a gate. `changed` has the files and folders that differ since."""

    def __init__(
        self, inputs: GateInputs, changed: Collection[str], trace: Trace, also_read: Collection[str]
    ) -> None:
        self._changed = changed
        self._spelled: dict[str, bool] = {}
        self._inputs = inputs
        self._tree = inputs.gate.context.tree
        self._folder = inputs.gate.config.folder
        self._may_measure = trace.may_measure
        self._listed = frozenset(trace.listed)
        self._read = {*trace.opened, *trace.consulted, *also_read}

    def is_out_of_reach(self, path: str) -> bool:
        """Whether the run cannot have asked about this file, which may have come or gone."""
        return self._runs_known_tools and self.is_unnamed(path)

    def is_unnamed(self, path: str) -> bool:
        """Whether only installed code could have given the run the way to this file."""
        if not self._can_tell or contains(self._folder, path):
            return False
        package = self._package_of(path)
        if package in self._visited:
            is_apart = not package and self._inputs.kinds.harmless(path)
        else:
            is_apart = not self._may_be_searched(package)
        if not is_apart or is_within(path, self._behind_links):
            return False
        # Nothing was listed in a folder that has come since, so all depends on reaching that one.
        new_or_gone = [folder for folder in ancestors(parent(path)) if folder in self._changed]
        return not self._may_enter(min(new_or_gone, key=len, default=parent(path)))

    @cached_property
    def _runs_known_tools(self) -> bool:
        """A probe clears `may_measure` if all that it could not watch is a well-known tool."""
        programs = programs_of(self._inputs.gate.config, self._tree)
        is_known = bool(programs) and _KEEP_TO_THEIR_PACKAGE.issuperset(programs)
        return is_known or not self._may_measure

    @cached_property
    def _can_tell(self) -> bool:
        """Git names every path, and a file that is gone or was never kept cannot be searched."""
        gate = self._inputs.gate
        if gate.name not in gate.context.policy.packages.origins or GIT in self._read:
            return False
        return all(map(self._tree.find, self._read))

    def _package_of(self, path: str) -> str:
        """A manifest that is gone no longer makes one."""
        return parent(nearest_file(self._tree, parent(path), (PACKAGE_JSON, PYPROJECT)) or "")

    def _may_be_searched(self, package: str) -> bool:
        """Python looks for every import in each package that is installed as editable."""
        is_python = self._tree.find(child(package, PYPROJECT)) is not None
        return is_python and self._inputs.gate.config.may_run("python")

    def _may_enter(self, folder: str) -> bool:
        if folder in self._visited:
            return True
        # A link in `node_modules` leads to a package under its name. An alias spells that too.
        package_name = PackageJson.in_tree(self._tree, folder).text("name")
        if package_name and self._is_spelled(package_name):
            return True
        has_name = parent(folder) in self._listed or self._is_spelled(basename(folder))
        return has_name and self._may_enter(parent(folder))

    def _is_spelled(self, name: str) -> bool:
        if name not in self._spelled:
            word = os.fsencode(name)
            as_word = rb"(?<![\w-])%s(?![\w-])" % re.escape(word)
            self._spelled[name] = word in self._text and bool(re.search(as_word, self._text))
        return self._spelled[name]

    @cached_property
    def _visited(self) -> set[str]:
        """The folders in which it has used something, and those above them."""
        folders = {self._folder, *self._listed, *map(parent, self._read)}
        return {above for folder in folders for above in ancestors(folder)}

    @cached_property
    def _text(self) -> bytes:
        gate = self._inputs.gate
        words = [command_text(gate.config), *gate.toolset.variables.values()]
        command = os.fsencode(" ".join(words))
        return b"\n".join([command, *(text for _, text in self._tree.read_files(self._read))])

    @cached_property
    def _behind_links(self) -> set[str]:
        """A symlink gives these another name."""
        return behind_links(self._tree, lambda _: True, ())
