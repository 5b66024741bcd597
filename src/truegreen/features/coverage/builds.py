"""Holds each committed artifact of `[coverage]` to what its gate builds from today's sources."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.check.session import Session
from truegreen.config.coverage import Artifact
from truegreen.config.globs import matcher
from truegreen.model.plan import GateEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.codec import digest

if TYPE_CHECKING:
    from truegreen.features.coverage.javascript.artifacts import BuiltArtifact


def due_builds(session: Session) -> list[str]:
    """The gates whose outputs a check needs, since an artifact or what it is made from may have changed."""
    coverage, request = session.policy.coverage, session.request
    if not coverage or request.only:
        return []

    def is_due(artifact: Artifact) -> bool:
        if request.gates or request.coverage:
            return artifact.build in request.gates or request.coverage
        if request.all or not session.base:
            return True
        is_source, is_input = (
            matcher(coverage.sources),
            matcher(session.policy.gates[artifact.build].inputs or ()),
        )
        own = (artifact.path, session.config_path)
        return any(
            path in own or is_source(path) or is_input(path) for path in session.base.changes
        )

    return [artifact.build for artifact in coverage.artifacts if is_due(artifact)]


def built_artifacts(session: Session, artifacts: Sequence[Artifact]) -> list["BuiltArtifact"]:
    from truegreen.features.coverage.javascript.artifacts import BuiltArtifact

    def outputs(gate: str) -> Path | None:
        return session.outputs.folder(session.built[gate]) if gate in session.built else None

    root = str(session.repository.root)
    return [
        BuiltArtifact(one.path, one.build, one.built, outputs(one.build), root) for one in artifacts
    ]


def hold_to_build(session: Session, entry: GateEntry) -> None:
    """Fail a build that has passed, if it does not make its artifacts. A coverage run compares them as it measures."""
    coverage, tree = session.policy.coverage, session.tree
    artifacts = (
        [artifact for artifact in coverage.artifacts if artifact.build == entry.name]
        if coverage
        else []
    )
    is_unbuilt = entry.name not in session.built and bool(session.policy.gates[entry.name].outputs)
    if (
        not coverage
        or not artifacts
        or entry.status is not Verdict.PASS
        or session.request.coverage
        or is_unbuilt
    ):
        return
    from truegreen.features.coverage.layers import code_among

    generated = {artifact.path for artifact in coverage.artifacts}
    sources = [path for path in code_among(coverage.sources, tree.blobs) if path not in generated]

    def compare() -> list[Diagnostic]:
        from truegreen.features.coverage.javascript.artifacts import disagreements
        from truegreen.features.coverage.javascript.sources import Sources

        return disagreements(
            built_artifacts(session, artifacts), Sources(tree, sources, session.cache)
        )

    # A map may be among the tree's files.
    paths = (*sources, *generated, *(path for path in tree.blobs if path.endswith(".map")))
    key = digest(
        session.built.get(entry.name),
        artifacts,
        sorted((path, tree.blobs.get(path)) for path in paths),
    )
    if problems := session.cache.remember(f"artifacts {key}", list[Diagnostic], compare):
        entry.diagnostics += problems
        entry.status = Verdict.FAIL
