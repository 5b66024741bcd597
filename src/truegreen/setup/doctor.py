"""What works on this machine, and the fix for what does not."""

import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from truegreen.check.planning import blocks
from truegreen.check.session import Session
from truegreen.check.subject import Subject
from truegreen.config.gates import CommandGate, Gate, TestGate
from truegreen.context.request import Request
from truegreen.execute.browsing import browser_notes
from truegreen.execute.self_tests import blind_probe, blindness, usual_runtime
from truegreen.features.guards.gates import contract_gates
from truegreen.git.git import Git
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.drift.finding import DriftScope
from truegreen.project.drift.survey import installed_drift
from truegreen.project.installed.toolchain import user_path, which
from truegreen.runners.versions import unsupported
from truegreen.sandbox.bubblewrap import find_bubblewrap
from truegreen.sandbox.chromium import find_chromium
from truegreen.setup.hooks import NAMES, Hooks
from truegreen.state.folders import cache_home, state_home

_OLDEST_GIT = (2, 34)
_OF_SANDBOX = re.compile(
    r"(engine|cap|network|image|dockerfile|devcontainer|pull|build|setup|launch)-"
)


class Finding(Struct, frozen=True):
    level: Literal["ok", "warning", "error"]
    topic: str
    diagnostic: Diagnostic


def examine() -> Iterator[Finding]:
    yield _ok("python", platform.python_version())
    try:
        yield _git()
        yield from _folders()
        yield _engine()
        session = Session(Request())
        yield _config(session)
        yield _hooks(session)
        yield from _containers(session)
        yield _browser(session)
        if session.policy.ledger and session.fetcher:
            session.fetcher.fetch_times()
            faults = [
                Finding("warning", "ledger", found)
                for found in session.warnings
                if "ledger" in found.id
            ]
            yield from faults or [_ok("ledger", f"{session.policy.ledger.url} can be read")]
        for name, gate in {**session.policy.gates, **contract_gates(session.policy.guards)}.items():
            yield from _gate(session, name, gate)
    except Refusal as refusal:
        for found in refusal.diagnostics:
            topic = "sandbox" if _OF_SANDBOX.match(found.id) else "repository"
            yield Finding("warning" if found.id == "no-repository" else "error", topic, found)


def _ok(topic: str, message: str) -> Finding:
    return Finding("ok", topic, Diagnostic("ok", message))


def _git() -> Finding:
    version = Git(Path("/")).text("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST_GIT:
        return _ok("git", version)
    return Finding(
        "error",
        "git",
        Diagnostic("git-too-old", f"{version} is too old", "Install git 2.34 or later."),
    )


def _folders() -> Iterator[Finding]:
    for topic, folder in (("cache", cache_home()), ("state", state_home())):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        problem = Diagnostic(
            "home-unwritable",
            f"{nearest} cannot be written to",
            "Set TRUEGREEN_HOME to a folder of yours.",
        )
        yield (
            _ok(topic, str(folder))
            if nearest.is_dir() and os.access(nearest, os.W_OK)
            else Finding("error", topic, problem)
        )


def _engine() -> Finding:
    engine = find_bubblewrap()
    if isinstance(engine, Diagnostic):
        message = f"{engine.message}, so gates run with engine none, which does not shut them off from the host"
        return Finding("warning", "sandbox", Diagnostic(engine.id, message, engine.hint))
    how = (
        "overlays them"
        if engine.overlays
        else "copies them; 0.11 or later would overlay them, which is faster"
    )
    return _ok("sandbox", f"bubblewrap works. To lend dependencies it {how}")


def _config(session: Session) -> Finding:
    if gates := [*session.policy.gates, *(f"guard {name}" for name in session.policy.guards)]:
        return _ok("config", f"{session.config_path or 'detected'}: {', '.join(gates)}")
    return Finding(
        "error",
        "config",
        Diagnostic("nothing-to-check", "there is no gate", "Run `truegreen init`."),
    )


def _hooks(session: Session) -> Finding:
    hooks = Hooks(session.repository)
    if not (missing := [name for name in NAMES if not hooks.calls_us(name)]):
        return _ok("hooks", str(hooks.folder))
    message = f"git does not run truegreen at {', '.join(missing)}"
    return Finding(
        "warning", "hooks", Diagnostic("hook-missing", message, "Run `truegreen hook install`.")
    )


def _containers(session: Session) -> Iterator[Finding]:
    """Builds the image and runs the set-up if need be, since only a real start shows which caps are held."""
    for engine in {
        gate.engine for gate in session.policy.gates.values() if session.engines.is_contained(gate)
    }:
        with Subject(
            session, "(run)", CommandGate(run=("true",), engine=engine), {}, None
        ) as subject:
            assert (
                subject.workspace
            )  # Opening it raises `Refusal` unless the container is as was asked.
        assert subject.engine.image
        held = (
            f"it holds the caps on {', '.join(names)}"
            if (names := subject.engine.caps.names)
            else "no cap is set"
        )
        yield _ok(
            "container", f"{subject.engine.name} runs {subject.engine.image.image.name}, and {held}"
        )


def _can_find(subject: Subject, program: str) -> bool:
    if subject.engine.image:
        return subject.workspace.run(["/bin/sh", "-c", 'command -v "$0"', program]).clean
    return bool(which(program, subject.toolset.path))


def _browser(session: Session) -> Finding:
    """Starts the sidecar for real, if a gate needs a browser."""
    gates = [gate for gate in session.policy.gates.values() if gate.browses]
    if not gates:
        found = find_chromium(session.policy.sandbox.browser, user_path())
        return _ok(
            "browser",
            f"no gate needs one; {found or 'Chromium'} is {'there' if found else 'not installed'}",
        )
    trial = CommandGate(
        run=("true",), browser=True, engine=gates[0].engine, network=gates[0].network
    )
    try:
        with Subject(session, "(run)", trial, {}, None) as subject:
            workspace = subject.workspace
            workspace.start_browser()
            assert workspace.sidecar
            product, notes = workspace.sidecar.product, browser_notes(workspace)
    except Refusal as refusal:
        # Playwright may have a browser of its own.
        is_needed = (
            any(gate.browser for gate in gates) or refusal.diagnostics[0].id != "browser-missing"
        )
        return Finding("error" if is_needed else "warning", "browser", refusal.diagnostics[0])
    if notes:
        return Finding("warning", "browser", notes[0])
    return _ok(
        "browser",
        f"{product} answers, {'with' if workspace.browser.own_sandbox else 'without'} its own sandbox",
    )


def _gate(session: Session, name: str, gate: Gate) -> Iterator[Finding]:
    topic = f"gate {name}"
    subject = Subject(session, name, gate, {}, None)
    toolset = subject.toolset
    command = gate.stated_command
    programs = () if isinstance(command, str) else command[:1]
    if not command and isinstance(gate, TestGate):
        programs = gate.runner.programs
    with subject:
        missing = [
            name for name in programs if not {"/", "{"} & set(name) and not _can_find(subject, name)
        ]
    for program in missing:
        hint = "Install the project's dependencies, or put the program on PATH."
        yield Finding(
            "error", topic, Diagnostic("never-started", f"{program} cannot be found", hint)
        )
    if problem := unsupported(gate, toolset):
        yield Finding("error", topic, problem)
        return
    for drift in installed_drift(
        session.tree, DriftScope(gate.folder, gate.language), toolset, session.cache
    ):
        yield Finding("error" if blocks(session, drift) else "warning", topic, drift.diagnostic)
    if not missing:
        runtimes = (
            f"{label} {found.version}"
            for label, found in (("Node", toolset.node), ("Python", toolset.python))
            if found
        )
        lent = (
            *toolset.dependencies.folders,
            *toolset.dependencies.environments,
            *toolset.dependencies.files,
        )
        yield _ok(
            topic,
            ", ".join([f"engine {subject.engine.name}", *runtimes, f"lent paths: {len(lent)}"]),
        )
        yield from _probes(session, name, gate)


def _probes(session: Session, name: str, gate: Gate) -> Iterator[Finding]:
    """The self-tests that the gate's next run would need, if it starts the runtime that is first on its PATH."""
    if not isinstance(gate, TestGate) or gate.runner.usage_from is None:
        return
    topic = f"gate {name}"
    # The folder may be one that another gate builds, and the canary does not start there.
    at_hand = gate if session.tree.has_folder(gate.folder) else structs.replace(gate, dir=".")
    with Subject(session, name, at_hand, {}, None) as subject:
        workspace = subject.workspace
        if (runtime := usual_runtime(workspace)) is None:
            yield _ok(
                topic,
                f"only its command finds {gate.runner.name}, so its probe's self-test waits for its first run",
            )
            return
        for collects in (
            (False, True) if session.policy.coverage and name in session.policy.layers else (False,)
        ):
            probe = "coverage probe" if collects else "probe"
            if reason := blindness(workspace, [runtime], [], collects=collects):
                yield Finding(
                    "error" if collects else "warning",
                    topic,
                    blind_probe(reason, collects=collects),
                )
            else:
                yield _ok(
                    topic, f"its {probe} passes the self-test on {runtime.name} {runtime.version}"
                )
