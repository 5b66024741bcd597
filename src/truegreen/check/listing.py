"""Which files are a gate's tests. The runner says, and its answer is kept while it can still be right."""

from truegreen.check.links import with_targets
from truegreen.check.scopes import config_graph
from truegreen.check.subject import Subject
from truegreen.config.gates import EachGate, TestGate
from truegreen.features.guards.gates import ContractGate
from truegreen.git.tree import Tree
from truegreen.model.globs import matching
from truegreen.model.suite import Listing, Project, Suite
from truegreen.runners.protocol import NoListing, as_runner_job
from truegreen.runners.registry import adapter_for
from truegreen.runners.versions import unsupported
from truegreen.state.codec import digest


def suite_of(subject: Subject) -> Suite:
    """Raises `NoListing`."""
    session, gate = subject.session, subject.gate
    tree = session.tree
    if not isinstance(gate, TestGate):
        return _each_suite(subject)
    if isinstance(gate, ContractGate):
        return gate.suite()
    key = _key(subject, tree)
    known = session.cache.get(key, Listing)
    if known and not session.request.all:
        unchanged = known.depends is not None and known.depends.items() <= tree.blobs.items()
        if unchanged or known.tree == tree.id:
            return known.suite
    if problem := unsupported(gate, subject.toolset):
        raise NoListing(problem)
    suite = adapter_for(gate.runner).listing(as_runner_job(subject.workspace))
    configs = config_graph(session, tree, suite.configs)
    depends = {
        path: tree.blobs[path] for path in with_targets(tree, (*suite.configs, *configs.edges))
    }
    session.cache.put(
        key, Listing(suite, None if suite.by_content or configs.openings else depends, tree.id)
    )
    return suite


def known_listing(subject: Subject) -> Listing | None:
    return subject.session.cache.get(_key(subject, subject.session.tree), Listing)


def adopt_listing(subject: Subject, tree: Tree, listing: Listing) -> None:
    """Take another machine's answer for `tree`, unless the runner has given one here."""
    subject.session.cache.remember(_key(subject, tree), Listing, lambda: listing)


def _key(subject: Subject, tree: Tree) -> str:
    shared = [(path, tree.blobs[path]) for path in subject.kinds.shared_among(tree.blobs)]
    return digest("listing", subject.key, "\0".join(tree.blobs), shared)


def _each_suite(subject: Subject) -> Suite:
    """A file of the tree that the command names is code that runs with every file. The command may check types."""
    gate, tree = subject.gate, subject.session.tree
    assert isinstance(gate, EachGate)
    setup = tuple(subject.kinds.named_code().started)
    files = tuple(path for path in matching(gate.each, tree.blobs) if path not in tree.submodules)
    return Suite((Project("", gate.folder, files, setup, checks_types=True, browses=gate.browser),))
