"""What `doctor` can learn only by opening a sandbox: of containers, the browser and each gate."""

from collections.abc import Iterator

from msgspec import structs

from truegreen.config.gates import CommandGate, Gate, TestGate
from truegreen.context.gate import ResolvedGate, resolve_gate
from truegreen.context.tree import TreeContext
from truegreen.execute.cancel import Cancel
from truegreen.execute.inspection import browser_notes
from truegreen.execute.job import GateJob, job_in
from truegreen.execute.listing import why_runner_unfit
from truegreen.execute.self_tests import blind_probe, blindness, usual_runtime
from truegreen.execute.workspace import WorkspaceLease
from truegreen.model.runtimes import Runtime
from truegreen.model.verdict import Refusal
from truegreen.project.drift.finding import DriftScope
from truegreen.project.drift.survey import installed_drift
from truegreen.project.installed.toolchain import user_path
from truegreen.sandbox.chromium import find_chromium
from truegreen.setup.findings import Finding, ok, problem
from truegreen.setup.programs import missing_programs

# The gate's name under which `truegreen run` has its slot, which these trials share.
_TRIAL = "(run)"
_DO_NOTHING = ("true",)


def try_containers(context: TreeContext) -> Iterator[Finding]:
    """Starts a container of each engine in use, since only that shows which caps are held.

    It builds the image and runs the set-up, if need be.
    """
    gates = context.policy.gates.values()
    engines = [gate.engine for gate in gates if context.sandboxes.is_contained(gate)]
    for name in dict.fromkeys(engines):
        gate = resolve_gate(context, _TRIAL, CommandGate(run=_DO_NOTHING, engine=name))
        with _lease(gate) as lease:
            lease.open()  # It raises `Refusal` unless the container is as was asked.
        engine = gate.engine
        assert engine.image
        caps = "no cap is set"
        if engine.caps.names:
            caps = f"it holds the caps on {', '.join(engine.caps.names)}"
        yield ok("container", f"{engine.name} runs {engine.image.name}, and {caps}")


def try_browser(context: TreeContext) -> Finding:
    """Starts the sidecar, if a gate needs a browser."""
    gates = [gate for gate in context.policy.gates.values() if gate.browses]
    if not gates:
        if found := find_chromium(context.policy.sandbox.browser, user_path()):
            return ok("browser", f"no gate needs one; {found} is there")
        return ok("browser", "no gate needs one; Chromium is not installed")
    try:
        return _start_sidecar(context, like=gates[0])
    except Refusal as refusal:
        cause = refusal.diagnostics[0]
        # A runner that launches browsers may have one of its own.
        needs_sidecar = any(gate.browser for gate in gates)
        return problem("browser", cause, is_error=needs_sidecar or cause.id != "browser-missing")


def try_gate(context: TreeContext, name: str, config: Gate) -> Iterator[Finding]:
    """Looks for the gate's programs and for drift, and self-tests its probes. It runs no test."""
    topic = f"gate {name}"
    gate = resolve_gate(context, name, config)
    with _lease(gate) as lease:
        missing = list(missing_programs(lease, topic))
    yield from missing
    if unfit := why_runner_unfit(gate):
        yield Finding("error", topic, unfit)
        return
    scope = DriftScope(config.folder, config.language)
    for drift in installed_drift(context.tree, scope, gate.toolset, context.cache):
        yield problem(topic, drift.diagnostic, is_error=drift.blocks(context.policy.sandbox))
    if missing:
        return
    yield ok(topic, _summary(gate))
    if isinstance(config, TestGate) and config.runner.usage_from is not None:
        yield from _try_probes(context, name, config, topic)


def _lease(gate: ResolvedGate) -> WorkspaceLease:
    return WorkspaceLease(gate, None, Cancel())


def _start_sidecar(context: TreeContext, like: Gate) -> Finding:
    trial = CommandGate(run=_DO_NOTHING, browser=True, engine=like.engine, network=like.network)
    with _lease(resolve_gate(context, _TRIAL, trial)) as lease:
        workspace = lease.open()
        workspace.start_browser()
        assert workspace.sidecar
        product = workspace.sidecar.product
        notes = browser_notes(workspace)
    if notes:
        return Finding("warning", "browser", notes[0])
    if context.policy.sandbox.browser.own_sandbox:
        return ok("browser", f"{product} answers, with its own sandbox")
    return ok("browser", f"{product} answers, without its own sandbox")


def _summary(gate: ResolvedGate) -> str:
    toolset = gate.toolset
    parts = [f"engine {gate.engine.name}"]
    if toolset.node:
        parts.append(f"Node {toolset.node.version}")
    if toolset.python:
        parts.append(f"Python {toolset.python.version}")
    lent = toolset.dependencies
    parts.append(f"lent paths: {len(lent.folders) + len(lent.environments) + len(lent.files)}")
    return ", ".join(parts)


def _try_probes(context: TreeContext, name: str, gate: TestGate, topic: str) -> Iterator[Finding]:
    """The self-tests that the gate's next run needs, if it starts the first runtime on its PATH."""
    if not context.tree.has_folder(gate.folder):
        # Another gate may build the folder, and the self-test does not start there.
        gate = structs.replace(gate, dir=".")
    with _lease(resolve_gate(context, name, gate)) as lease:
        job = job_in(lease.open())
        runtime = usual_runtime(job)
        if runtime is None:
            message = (
                f"only its command finds {gate.runner.name},"
                " so its probe's self-test waits for its first run"
            )
            yield ok(topic, message)
            return
        yield _try_probe(job, runtime, topic, collects=False)
        if context.policy.coverage and name in context.policy.layers:
            yield _try_probe(job, runtime, topic, collects=True)


def _try_probe(job: GateJob, runtime: Runtime, topic: str, *, collects: bool) -> Finding:
    """A blind probe only costs reruns, unless it is the one that collects coverage."""
    if reason := blindness(job, [runtime], [], collects=collects):
        return problem(topic, blind_probe(reason, collects=collects), is_error=collects)
    probe = "probe"
    if collects:
        probe = "coverage probe"
    return ok(topic, f"its {probe} passes the self-test on {runtime.name} {runtime.version}")
