"""What a gate's services add to its tools and to its key."""

from pathlib import Path
from threading import Event

from msgspec import structs

from truegreen.config.gates import Gate
from truegreen.context.tree import TreeContext
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolset import Toolset
from truegreen.sandbox.protocol import Engine
from truegreen.sandbox.services.programs import programs_of
from truegreen.sandbox.toolsets import program_fingerprint


def with_services(
    context: TreeContext,
    gate: Gate,
    engine: Engine,
    toolset: Toolset,
    logs: Path | None,
    cancel: Event,
) -> tuple[Toolset, list[object]]:
    """The gate's tools, and a part of its key: each service's settings and image."""
    parts: list[object] = []
    for name in gate.services:
        service = context.policy.services[name]
        parts.append(service)
        if service.image and engine.image:
            parts.append(engine.image.service_identity(service.image, logs, cancel))
    if engine.image is None:
        toolset = _with_programs(context, gate, toolset)
    return toolset, parts


def _with_programs(context: TreeContext, gate: Gate, toolset: Toolset) -> Toolset:
    """This machine's tools for the gate, with the programs that its services may run."""
    found = {}
    for name in gate.services:
        service = context.policy.services[name]
        if service.image:
            message = f"services.{name}.image needs a container engine, and the gate has none"
            hint = "Name an image under [sandbox], or start this machine's own program with `run`."
            raise Refusal(Diagnostic("service-needs-container", message, hint, context.config_path))
        found.update(programs_of(service, context.tree, toolset.path))
    root = context.repository.root
    programs = {word: file for word, file in found.items() if not file.is_relative_to(root)}
    is_portable = context.policy.ledger is not None
    fingerprints = {
        word: program_fingerprint(file, context.cache, portable=is_portable)
        for word, file in programs.items()
    }
    return structs.replace(
        toolset,
        programs=programs | toolset.programs,
        program_fingerprints=fingerprints | toolset.program_fingerprints,
    )
