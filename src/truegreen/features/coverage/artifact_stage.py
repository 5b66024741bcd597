"""In an ordinary check, holds each committed artifact to what its gate builds from the sources.

The comparison needs the source map reader, so it is loaded here only if its answer is not cached.
"""

from collections.abc import Sequence

from msgspec import structs

from truegreen.check.stage import Stage
from truegreen.check.turns import Turn
from truegreen.config.coverage import Artifact, Coverage
from truegreen.config.globs import matcher
from truegreen.context.tree import TreeContext
from truegreen.features.coverage.source_files import code_among
from truegreen.model.verdict import Diagnostic
from truegreen.plan.roles import Wanted
from truegreen.state.blob_cache import BlobCache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest
from truegreen.syntax.version import syntax_version


class ArtifactStage(Stage):
    """Fails a build that does not make its artifacts. A coverage run compares as it measures."""

    def __init__(self, context: TreeContext, config: Coverage) -> None:
        self._context = context
        self._config = config

    def amend_wanted(self, wanted: Wanted) -> Wanted:
        """Call for the build of each artifact that may have changed, or whose sources may have."""
        due = [artifact.build for artifact in self._config.artifacts if self._is_due(artifact)]
        return structs.replace(wanted, builds=(*wanted.builds, *due))

    def _is_due(self, artifact: Artifact) -> bool:
        context = self._context
        request = context.request
        if request.only:
            return False
        if request.gates:
            return artifact.build in request.gates
        if request.all or context.base is None:
            return True
        changes = context.base.changes
        if artifact.path in changes or context.config_path in changes:
            return True
        is_source = matcher(self._config.sources)
        is_input = matcher(context.policy.gates[artifact.build].inputs or ())
        return any(is_source(path) or is_input(path) for path in changes)

    def objections(self, turn: Turn) -> Sequence[Diagnostic]:
        """How the artifacts of a build that has passed differ from what it made."""
        name = turn.gate.name
        artifacts = [artifact for artifact in self._config.artifacts if artifact.build == name]
        if not artifacts:
            return ()
        if turn.outputs:
            return self._disagreements(artifacts, {name: turn.outputs})
        if turn.gate.config.outputs:
            return ()  # Its outputs are not at hand, since nothing here called for them.
        return self._disagreements(artifacts, {})

    def _disagreements(
        self, artifacts: Sequence[Artifact], outputs: dict[str, str]
    ) -> list[Diagnostic]:
        context = self._context
        blobs = context.tree.blobs
        generated = {artifact.path for artifact in self._config.artifacts}
        code = code_among(self._config.sources, blobs)
        sources = [path for path in code if path not in generated]

        def compare() -> list[Diagnostic]:
            from truegreen.features.coverage.builds import compare_with_builds

            return compare_with_builds(context, artifacts, outputs, sources)

        maps = [path for path in blobs if path.endswith(".map")]
        inputs = {path: blobs.get(path) for path in sorted({*sources, *generated, *maps})}
        version = syntax_version() + code_digest(
            "features/coverage/builds.py", "features/coverage/javascript"
        )
        answers = BlobCache(context.cache, "artifacts", version, list[Diagnostic])
        return answers.fetch(digest(outputs, artifacts, inputs), compare)
