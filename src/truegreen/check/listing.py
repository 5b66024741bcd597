"""Which files are a gate's tests. The runner says, and its answer is kept while it can still be right."""

import posixpath

from msgspec import Struct

from truegreen.check.scopes import config_graph
from truegreen.check.subject import Subject
from truegreen.config.contracts import ContractGate
from truegreen.model.globs import matching
from truegreen.model.suite import Project, Suite
from truegreen.runners.registry import runner_for
from truegreen.state.codec import digest


class _Listing(Struct):
    suite: Suite
    # The blobs of the configs and all that they import, or nothing if they read other files too.
    depends: dict[str, str] | None
    tree: str


def suite_of(subject: Subject) -> Suite:
    """Raises `NoListing`."""
    session, gate = subject.session, subject.gate
    tree = session.tree
    if gate.runner is None:
        return _each_suite(subject)
    if isinstance(gate, ContractGate):
        return gate.suite()
    shared = [(path, tree.blobs[path]) for path in subject.kinds.shared_among(tree.blobs)]
    key = digest("listing", subject.key, "\0".join(tree.blobs), shared)
    known = session.cache.get(key, _Listing)
    if known and not session.request.all:
        unchanged = known.depends is not None and all(tree.blobs[path] == blob for path, blob in known.depends.items())
        if unchanged or known.tree == tree.id:
            return known.suite
    suite = runner_for(gate.runner).listing(subject.workspace)
    configs = config_graph(session, tree, suite.configs)
    depends = {path: tree.blobs[path] for path in (*suite.configs, *configs.edges) if path in tree.blobs}
    session.cache.put(key, _Listing(suite, None if suite.by_content or configs.openings else depends, tree.id))
    return suite


def _each_suite(subject: Subject) -> Suite:
    """A file of the tree that the command names is code that runs with every file. The command may check types."""
    gate, tree = subject.gate, subject.session.tree
    named = (posixpath.normpath(posixpath.join(gate.folder, word.rpartition("=")[2])) for word in gate.run or ())
    setup = tuple(path for path in named if path in tree.blobs)
    files = tuple(path for path in matching(gate.each or (), tree.blobs) if path not in tree.submodules)
    return Suite((Project("", gate.folder, files, setup, checks_types=True, browses=gate.browser),))
