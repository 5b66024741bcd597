"""Whether a change can reach a program of which we have only a trace.

A trace shows each file that was opened. A program can learn of the tree in three more ways, and
each has a rule of its own:

- It can ask git, which answers for every file. To do so it opens a file in `.git`.
- It can ask whether a path exists, and as what. So every path that came, went or changed its mode
  counts, unless `plan.distance` says that it is out of reach.
- It can ask for a file's size. `plan.sizes` says when that counts.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.model.changes import Change
from truegreen.model.paths import basename
from truegreen.model.trace import GIT, Trace
from truegreen.plan.distance import Distance
from truegreen.plan.inputs import GateInputs
from truegreen.plan.install_scripts import install_code
from truegreen.plan.links import behind_links, is_within
from truegreen.plan.sizes import Sizes


class Use(Struct, frozen=True):
    """A changed path, and in words, how the program may depend on it."""

    path: str
    how: str


class TracedUses:
    """Finds those uses among the `changes` since one earlier tree."""

    def __init__(self, inputs: GateInputs, changes: Mapping[str, Change], sizes: Sizes) -> None:
        self._inputs = inputs
        self._changes = changes
        self._sizes = sizes
        self._files = [path for path, change in changes.items() if not change.is_folder]

    def of(self, trace: Trace, also_read: Collection[str] = ()) -> Iterator[Use]:
        """Each way in which the run may now go otherwise. A probe has seen it use `also_read`."""
        for path in sorted(self._changes.keys() & trace.opened):
            yield Use(path, "it was opened")
        for path in self.counting_unopened:
            yield Use(path, "it counts for all of the gate")
        inputs = list(filter(self._inputs.kinds.is_input, self._files))
        for path in self.run_on_install:
            yield Use(path, "an install runs it, and it may rewrite installed files")
        distance = Distance(self._inputs, self._changes, trace, also_read)
        for path in inputs:
            change = self._changes[path]
            if change.is_link or (change.mode_changed and not distance.is_out_of_reach(path)):
                yield Use(path, "no trace shows who asks whether a path exists, or as what")
        if GIT in trace.opened:
            for path in inputs:
                yield Use(path, "git was asked, which answers for every file")
        if trace.may_measure:
            for path in inputs:
                is_noticed = self._sizes.may_be_noticed(path, self._changes[path], trace, also_read)
                if is_noticed and not distance.is_unnamed(path):
                    yield Use(path, "its size may have been asked for")

    @cached_property
    def run_on_install(self) -> list[str]:
        """The changed files that an install runs, and that may rewrite installed files."""
        gate = self._inputs.gate
        has_modules = "node_modules" in map(basename, gate.toolset.dependencies.folders)
        if not has_modules or all(path.endswith(".md") for path in self._files):
            return []
        return sorted(install_code(gate.context).intersection(self._files))

    @cached_property
    def counting_unopened(self) -> list[str]:
        """The changed files that shape the checkout or the image, or that the user says count."""
        context = self._inputs.gate.context
        image = self._inputs.gate.engine.image
        shared = context.policy.select.shared
        is_shared = matcher(shared)
        behind_shared: set[str] = set()
        if shared:
            behind_shared = behind_links(context.tree, is_shared, shared)
        found = []
        for path in self._files:
            is_declared = is_shared(path) or is_within(path, behind_shared)
            if is_declared or basename(path) == ".gitattributes" or (image and image.uses(path)):
                found.append(path)
        return found
