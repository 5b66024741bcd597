"""A gate as it stands on one tree and this machine, and the key under which its passes are kept."""

import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from threading import Event

from msgspec import Struct, structs

from truegreen.config.gates import Gate, Network
from truegreen.config.services import Service
from truegreen.context.on_demand import new_built_tree
from truegreen.context.policy import with_needs
from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.project.drift.finding import Drift, ExtensionUser
from truegreen.project.drift.on_demand import has_native_sources, with_extensions
from truegreen.project.installed.toolset import INSTALLATION, Toolset
from truegreen.runners.registry import found_command, probes_version
from truegreen.sandbox.protocol import Engine
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# The name of a part of the key.
FOUND_COMMAND = "the way in which the project starts its runner"


class GateKey(Struct, frozen=True):
    """Stands for all that a gate's verdict depends on, beside the tree."""

    # A pass counts only under the value under which it was earned.
    value: str
    # The digest of each part, by a name that tells the user what has changed.
    parts: Mapping[str, str]
    # The key without the outputs of other gates. A gate's caches last while this does.
    for_caches: str
    # What the passes of single files are kept under. Each says what it needs of the other parts.
    for_files: str
    # What a command's passes with a trace are kept under. Each names the outputs that it ran with.
    for_traces: str


class ResolvedGate(Struct, frozen=True, kw_only=True, dict=True, eq=False):
    """A gate's settings, with the engine and the tools that it gets here."""

    context: TreeContext
    name: str
    config: Gate
    key: GateKey
    engine: Engine
    # For a container, this describes an installation that may not have been made yet.
    toolset: Toolset
    network: Network
    # The name of the outputs of each gate that it needs.
    upstream: Mapping[str, str]
    # Its native extensions that are not what the tree's sources would make.
    unbuilt: tuple[Drift, ...]

    @property
    def collects(self) -> bool:
        """Whether it collects coverage in this run."""
        return self.context.request.coverage and self.name in self.context.policy.layers

    @property
    def reuses(self) -> bool:
        """Whether its passes are stored and reused."""
        if self.collects:
            # The runner's own coverage and its thresholds are off, so this pass serves no check.
            return False
        if self.config.reuse is not None:
            return self.config.reuse
        # With the network, a pass also says something about the world at the time.
        return self.network == "none"

    @property
    def must_finish(self) -> bool:
        """Whether a failure may not stop it.

        Cut short, it would skip its teardown, and later runs would fail on what it left.
        """
        return self.network != "none"

    @property
    def table(self) -> str:
        """The heading of the config's table that declares it."""
        if origin := self.context.policy.packages.origins.get(self.name):
            return f"[workspace.gates.{origin}]"
        return f"[gates.{self.name}]"

    @property
    def services(self) -> dict[str, Service]:
        """Those that run beside it, by name."""
        return {name: self.context.policy.services[name] for name in self.config.services}

    @property
    def shared_service(self) -> str | None:
        """The name of one through which any of its files may affect any other."""
        shared = (name for name, one in self.services.items() if not one.independent_tests)
        return next(shared, None)

    @property
    def quarantine(self) -> Mapping[str, str]:
        """The files whose failures do not block, each with why. A harness of ours has none."""
        if self.config.is_internal:
            return {}
        return self.context.policy.select.quarantine

    @property
    def on_built_tree(self) -> "ResolvedGate":
        """The gate on a tree that holds the outputs which it needs. Its files' passes name that."""
        if not self.upstream:
            return self
        return structs.replace(self, context=self._built_context, upstream={})

    @cached_property
    def _built_context(self) -> TreeContext:
        context = self.context
        key = (context.tree.id, tuple(self.upstream.items()), *self.toolset.dependencies.paths)
        tree = context.machine.built_trees.get(key, self._new_built_tree)
        return context.for_tree(tree, context.request)

    def _new_built_tree(self) -> Tree:
        context = self.context
        files: dict[str, Path] = {}
        for outputs in self.upstream.values():
            files.update(context.machine.outputs.places(outputs))
        globs = [context.policy.gates[name].outputs for name in self.upstream]
        return new_built_tree(context.repository.store, context.tree, files, globs, self.toolset)

    def installed_toolset(self, logs: Path | None, cancel: Event) -> Toolset:
        """The tools, ready for use. A container's image is built and set up, unless it has been."""
        if self.engine.image is None:
            return self.toolset
        return self.engine.image.for_gate(self.config, logs, cancel, provide=True)


def resolve_gate(
    context: TreeContext,
    name: str,
    config: Gate,
    upstream: Mapping[str, str] | None = None,
    *,
    logs: Path | None = None,
    cancel: Event | None = None,
) -> ResolvedGate:
    """Find the gate's engine, tools and key. It checks nothing out, and starts no gate.

    `upstream` names the outputs of the gates that it needs. A container engine may have to be asked
    about an image: that step leaves its log in `logs`, and ends at `cancel`.
    """
    upstream = upstream or {}
    # The tools come first, since the engine is being tried on another thread meanwhile.
    toolset = context.sandboxes.host_toolset_for(config)
    engine = context.sandboxes.engine_for(config)
    if toolset is None:
        assert engine.image
        toolset = engine.image.for_gate(config, logs, cancel or Event(), provide=False)
    unbuilt: list[Drift] = []
    if has_native_sources(context.tree):
        folders = tuple(context.machine.outputs.folder(outputs) for outputs in upstream.values())
        user = ExtensionUser(name, config, config.language, folders, config.is_internal)
        toolset, unbuilt = with_extensions(context.change, user, toolset, context.cache)
    services = None
    if config.services:
        from truegreen.context.services import with_services

        toolset, services = with_services(context, config, engine, toolset, logs, cancel or Event())
    network = config.network or context.policy.sandbox.network
    parts = _key_parts(context, config, engine, toolset, network)
    if services:
        parts["services"] = services
    needs = with_needs(context.policy, config.needs)
    built_globs = [context.policy.gates[needed].outputs for needed in needs]
    return ResolvedGate(
        context=context,
        name=name,
        config=config,
        key=_key_of(parts, upstream, built_globs),
        engine=engine,
        toolset=toolset,
        network=network,
        upstream=upstream,
        unbuilt=tuple(unbuilt),
    )


def _key_parts(
    context: TreeContext, config: Gate, engine: Engine, toolset: Toolset, network: Network
) -> dict[str, object]:
    sandbox = context.policy.sandbox
    # When a gate runs, and how its findings are mended, makes no difference to its result.
    settings = structs.replace(config, stage="commit", triggers=None, fix=None)
    # A pass is only as good as the code of ours that isolated the gate and judged it.
    our_code = [code_digest("execute", "sandbox"), probes_version(config)]
    parts: dict[str, object] = {
        "settings": [settings, network],
        "platform": [sys.platform, os.uname().machine, our_code],
        "engine": engine.name,
        **toolset.identity(),
    }
    if command := found_command(config, context.tree, context.cache):
        parts[FOUND_COMMAND] = command
    if engine.caps.names:
        parts["caps"] = engine.caps
    if config.browses:
        parts["browser"] = [sandbox.hostname, sandbox.browser]
    elif sandbox.hostname:
        parts["browser"] = [sandbox.hostname, None]
    return parts


def _key_of(
    parts: Mapping[str, object], upstream: Mapping[str, str], built_globs: object
) -> GateKey:
    digests = {name: digest(part) for name, part in parts.items()}
    for_caches = digest(digests)
    # Each pass names a tree that holds the outputs. These globs tell its built files from the rest.
    # It also says what it needs of the installation.
    common = {name: value for name, value in digests.items() if name != INSTALLATION}
    for_files = digest(common, built_globs)
    for_traces = digest(digests, built_globs)
    digests["outputs of the gates that it needs"] = digest(sorted(upstream.items()))
    return GateKey(digest(digests), digests, for_caches, for_files, for_traces)
