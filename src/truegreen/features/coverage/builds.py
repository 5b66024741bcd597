"""Joins the artifacts that the config names to what their gates have built."""

from collections.abc import Mapping, Sequence

from truegreen.config.coverage import Artifact
from truegreen.context.tree import TreeContext
from truegreen.features.coverage.javascript.artifacts import BuiltArtifact, disagreements
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.model.verdict import Diagnostic


def built_artifacts(
    context: TreeContext, artifacts: Sequence[Artifact], outputs: Mapping[str, str]
) -> list[BuiltArtifact]:
    """Each artifact with its build. `outputs` names those of each gate that has made any."""
    folders = {gate: context.machine.outputs.folder(name) for gate, name in outputs.items()}
    root = str(context.repository.root)
    return [
        BuiltArtifact(one.path, one.build, one.built, folders.get(one.build), root)
        for one in artifacts
    ]


def compare_with_builds(
    context: TreeContext,
    artifacts: Sequence[Artifact],
    outputs: Mapping[str, str],
    sources: Sequence[str],
) -> list[Diagnostic]:
    """Empty if each artifact is what its gate has made from today's `sources`."""
    built = built_artifacts(context, artifacts, outputs)
    return disagreements(built, Sources(context.tree, sources, context.cache))
