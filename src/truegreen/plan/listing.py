"""Which files are a gate's tests. The runner says, and its answer is kept while it can be right."""

from collections.abc import Callable

from truegreen.config.gates import EachGate, TestGate
from truegreen.config.globs import matching
from truegreen.git.tree import Tree
from truegreen.model.suite import Listing, Project, Suite
from truegreen.model.trace import GIT, Trace
from truegreen.plan.inputs import GateInputs
from truegreen.plan.links import with_targets
from truegreen.plan.scopes import config_graph
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# Starts the gate's runner to ask for its tests, and tells what it opened. Raises `NoListing`.
AskRunner = Callable[[], tuple[Suite, Trace | None]]


def suite_of(inputs: GateInputs, ask_runner: AskRunner) -> Suite:
    """The files of a test gate or an `each` gate. Raises `NoListing`."""
    config = inputs.gate.config
    if isinstance(config, EachGate):
        return _each_suite(inputs, config)
    assert isinstance(config, TestGate)
    if fixed := config.fixed_suite():
        return fixed
    context = inputs.gate.context
    known = known_listing(inputs)
    is_usable = known and not known.is_carried_over and not context.request.all
    if known and is_usable and still_holds(known, context.tree):
        return known.suite
    suite, trace = ask_runner()
    keep_listing(inputs, suite, trace, is_carried_over=False)
    return suite


def keep_listing(
    inputs: GateInputs, suite: Suite, trace: Trace | None, *, is_carried_over: bool
) -> None:
    """Keep the suite of the tree under test. `trace` has what was opened to find its files."""
    context = inputs.gate.context
    listing = Listing(suite, _depends_on(inputs, suite, trace), context.tree.id, is_carried_over)
    context.cache.put(_own_key(inputs), listing)


def known_listing(inputs: GateInputs) -> Listing | None:
    """The runner's answer that is kept for this tree."""
    return inputs.gate.context.cache.get(_own_key(inputs), Listing)


def adopt_listing(inputs: GateInputs, tree: Tree, listing: Listing) -> None:
    """Take another machine's answer for `tree`, unless the runner has given one here."""
    inputs.gate.context.cache.remember(_key(inputs, tree), Listing, lambda: listing)


def _own_key(inputs: GateInputs) -> str:
    """The key for the tree under test. It is remembered, since it takes a look at every path."""
    context = inputs.gate.context
    version = code_digest("plan/listing.py", "plan/kinds.py", "plan/inputs.py")
    shared = [context.config_path, context.policy.select.shared]
    name = digest("key of listing", version, inputs.gate.key.value, context.tree.id, shared)
    return context.cache.remember(name, str, lambda: _key(inputs, context.tree))


def _key(inputs: GateInputs, tree: Tree) -> str:
    """A new or removed path makes the runner list again, and so does a new config of ours."""
    config = tree.blobs.get(inputs.gate.context.config_path or "")
    return digest("listing", inputs.gate.key.value, "\0".join(tree.blobs), config)


def still_holds(listing: Listing, tree: Tree) -> bool:
    """Whether nothing that the listing depends on differs in this tree, which has its paths."""
    if listing.tree == tree.id:
        return True
    return listing.depends is not None and listing.depends.items() <= tree.blobs.items()


def _depends_on(inputs: GateInputs, suite: Suite, trace: Trace | None) -> dict[str, str] | None:
    """The blobs of the configs and all that they import or read. None if any file may matter.

    Where the trace decides, a shared file counts only if it was opened.
    """
    context = inputs.gate.context
    tree = context.tree
    configs = config_graph(context, tree, suite.configs)
    paths = [*suite.configs, *configs.edges]
    if suite.by_content or configs.openings:
        if trace is None or GIT in trace.opened:
            return None
        paths.extend(trace.opened)
        paths.extend(inputs.kinds.shared_among(tree.links))  # A trace shows only their targets.
    else:
        paths.extend(inputs.kinds.shared_among(tree.blobs))
    return {path: tree.blobs[path] for path in with_targets(tree, paths)}


def _each_suite(inputs: GateInputs, config: EachGate) -> Suite:
    tree = inputs.gate.context.tree
    files = [path for path in matching(config.each, tree.blobs) if path not in tree.submodules]
    project = Project(
        name="",
        root=config.folder,
        tests=tuple(files),
        # A file of the tree that the command names is code that runs with every file.
        setup=tuple(inputs.kinds.named_code.started),
        # For all that we know, the command checks types.
        checks_types=True,
        browses=config.browser,
    )
    return Suite((project,))
