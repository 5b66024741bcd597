"""Committed artifacts, which ship without a map and are mapped through their builds."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from truegreen.coverage.links import Links, in_order
from truegreen.coverage.maps import Mapped, Maps, Place
from truegreen.coverage.sources import Sources
from truegreen.coverage.texts import Text, decoded
from truegreen.model.verdict import Diagnostic
from truegreen.syntax.executable import first_difference


class NoReport(Exception):
    """The code that ran cannot be tied to today's sources, so any figure would mislead."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__("; ".join(diagnostic.message for diagnostic in diagnostics))
        self.diagnostics = diagnostics


@dataclass(frozen=True)
class BuiltArtifact:
    # The committed file.
    path: str
    # The gate that builds it, and the path of what that makes.
    build: str
    built: str
    # The folder that holds the gate's outputs, at their paths from the tree's root.
    outputs: Path
    # The tree's root as the gate saw it.
    root: str


@dataclass(frozen=True)
class Bundle:
    """A text that is known whole, and its links to the sources."""

    path: str
    text: Text
    links: dict[str, Links]


def stale_original(path: str, script: str) -> Diagnostic:
    message = f"the source map of {script} holds another text of {path} than the tree does"
    hint = "Build it again from today's sources. A plugin that rewrites a file must give a source map for that."
    return Diagnostic("stale-source-map", message, hint, path)


def compare_all(artifacts: Iterable[BuiltArtifact], sources: Sources) -> list[Bundle]:
    """Each artifact and its build. Raises `NoReport` unless the two are one program, made from today's sources."""
    bundles, problems = [], []
    for artifact in artifacts:
        try:
            bundles += _compare(artifact, sources)
        except NoReport as refused:
            problems += refused.diagnostics
    if problems:
        raise NoReport(problems)
    return bundles


def _compare(artifact: BuiltArtifact, sources: Sources) -> list[Bundle]:
    def read(path: str) -> bytes | None:
        file = artifact.outputs / path
        return file.read_bytes() if not path.startswith("../") and file.is_file() else sources.read(path)

    name, fresh = artifact.path, artifact.outputs / artifact.built
    if (content := sources.read(name)) is None:
        hint = "Commit it, or correct `path` in `coverage.artifacts`."
        raise NoReport([Diagnostic("artifact-missing", f"the artifact {name} is not in the tree", hint, name)])
    if not fresh.is_file():
        message = f"the gate {artifact.build} did not make {artifact.built}"
        hint = "Name it in that gate's `outputs`, or correct `built` in `coverage.artifacts`."
        raise NoReport([Diagnostic("artifact-not-built", message, hint, name)])
    committed, built = Text(decoded(content), sources.cache), Text(decoded(fresh.read_bytes()), sources.cache)
    mapped = Maps(sources, artifact.root, read).follow(built, Place(artifact.built, True))
    problems = [stale_original(path, artifact.built) for path in mapped.stale]
    if line := first_difference(committed.text, built.text):
        message = f"the code of {name} is not that of {artifact.built}, which the gate {artifact.build} makes"
        problems.append(Diagnostic("artifact-differs", message, "Build it again, and commit that.", name, line))
    if not problems and (why := _why_unmapped(mapped)):
        hint = "Have the build write a source map with `sourcesContent`, and name it in the gate's `outputs`."
        problems.append(Diagnostic("artifact-unmapped", f"{artifact.built} cannot be mapped: {why}", hint, name))
    if problems:
        raise NoReport(problems)
    same = in_order(committed.flow, built.flow)
    links = {path: same.through(onward) for path, onward in mapped.links.items()}
    return [Bundle(name, committed, links), Bundle(artifact.built, built, mapped.links)]


def _why_unmapped(mapped: Mapped) -> str:
    if mapped.unquoted:
        return f"its source map does not hold the text of {mapped.unquoted[0]}"
    return "" if mapped.links else mapped.fault or "no source map leads from it to a file of `coverage.sources`"
