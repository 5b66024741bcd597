"""Committed artifacts, which ship without a source map and are mapped through their builds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from truegreen.features.coverage.javascript.links import Links, link_in_order
from truegreen.features.coverage.javascript.locations import Location
from truegreen.features.coverage.javascript.maps import Maps
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.texts import Text, decoded
from truegreen.features.coverage.measurement import NoReport
from truegreen.model.verdict import Diagnostic
from truegreen.syntax.executable import first_difference


class BuiltArtifact(Struct, frozen=True):
    """A committed artifact, and what its gate built from today's sources."""

    # The committed file.
    path: str
    # The gate that builds it, and the path of what that makes.
    build: str
    built: str
    # The folder that holds the gate's outputs, at their paths from the tree's root, if it made any.
    outputs: Path | None
    # The tree's root as the gate saw it.
    root: str

    def read_output(self, path: str) -> bytes | None:
        """The content of one of the gate's outputs."""
        if self.outputs is None or path.startswith("../"):
            return None
        file = self.outputs / path
        if not file.is_file():
            return None
        return file.read_bytes()


class Bundle(Struct, frozen=True):
    """A text that is known whole, and its links to each source that it was made from."""

    path: str
    text: Text
    links: dict[str, Links]
    # Why each other source that it seems to be made from has none.
    left_out: dict[str, str] = {}


def stale_original(path: str, script: str) -> Diagnostic:
    """The complaint about a script whose map quotes another text of a source."""
    message = f"the source map of {script} holds another text of {path} than the tree does"
    hint = (
        "Build it again from today's sources. "
        "A plugin that rewrites a file must give a source map for that."
    )
    return Diagnostic("stale-source-map", message, hint, path)


def disagreements(artifacts: Iterable[BuiltArtifact], sources: Sources) -> list[Diagnostic]:
    """Empty if each artifact and its build are one program, made from today's sources."""
    problems: list[Diagnostic] = []
    for artifact in artifacts:
        problems.extend(_Comparison(artifact, sources).problems())
    return problems


def bundles_of(artifacts: Iterable[BuiltArtifact], sources: Sources) -> list[Bundle]:
    """A bundle for each artifact, and one for its build. Raises `NoReport` if any two disagree."""
    comparisons = [_Comparison(artifact, sources) for artifact in artifacts]
    problems: list[Diagnostic] = []
    for comparison in comparisons:
        problems.extend(comparison.problems())
    if problems:
        raise NoReport(problems)
    bundles = []
    for comparison in comparisons:
        bundles += comparison.bundles()
    return bundles


class _Comparison:
    def __init__(self, artifact: BuiltArtifact, sources: Sources) -> None:
        self._artifact = artifact
        self._sources = sources
        committed = sources.read(artifact.path)
        built = artifact.read_output(artifact.built)
        self._is_committed = committed is not None
        self._is_built = built is not None
        self._committed = Text(decoded(committed), sources.cache)
        self._built = Text(decoded(built), sources.cache)
        maps = Maps(sources, artifact.root, self._read)
        self._mapped = maps.follow(self._built, Location(artifact.built, is_exact=True))

    def _read(self, path: str) -> bytes | None:
        return self._artifact.read_output(path) or self._sources.read(path)

    def problems(self) -> Iterator[Diagnostic]:
        path = self._artifact.path
        gate = self._artifact.build
        built = self._artifact.built
        if not self._is_committed:
            message = f"the artifact {path} is not in the tree"
            hint = "Commit it, or correct `path` in `coverage.artifacts`."
            yield Diagnostic("artifact-missing", message, hint, path)
            return
        if not self._is_built:
            message = f"the gate {gate} did not make {built}"
            hint = "That gate must pass, and have the file among its `outputs`."
            yield Diagnostic("artifact-not-built", message, hint, path)
            return
        for source in dict.fromkeys(self._mapped.stale):
            yield stale_original(source, built)
        if line := first_difference(self._committed.text, self._built.text):
            message = f"the code of {path} is not that of {built}, which the gate {gate} makes"
            hint = "Build it again, and commit that."
            yield Diagnostic("artifact-differs", message, hint, path, line)
        if why := self._why_unmapped():
            hint = (
                "Have the build write a source map with `sourcesContent`, "
                "and name it in the gate's `outputs`."
            )
            yield Diagnostic("artifact-unmapped", f"{built} cannot be mapped: {why}", hint, path)

    def _why_unmapped(self) -> str | None:
        mapped = self._mapped
        if mapped.unquoted:
            return f"its source map does not hold the text of {mapped.unquoted[0]}"
        if mapped.sources or mapped.stale:
            return None
        return mapped.fault or "no source map leads from it to a file of `coverage.sources`"

    def bundles(self) -> list[Bundle]:
        built_links = self._mapped.links(self._built, self._sources)
        to_build = link_in_order(self._committed.flow, self._built.flow)
        committed_links = {path: to_build.through(links) for path, links in built_links.items()}
        left_out = self._mapped.left_out(self._artifact.built)
        return [
            Bundle(self._artifact.path, self._committed, committed_links),
            Bundle(self._artifact.built, self._built, built_links, left_out),
        ]
