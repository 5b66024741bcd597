"""Committed artifacts, which ship without a map and are mapped through their builds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from truegreen.features.coverage.javascript.links import Links, in_order
from truegreen.features.coverage.javascript.maps import Maps, Place
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.features.coverage.javascript.texts import Text, decoded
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
    # The folder that holds the gate's outputs, at their paths from the tree's root. None if it made none.
    outputs: Path | None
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


def disagreements(artifacts: Iterable[BuiltArtifact], sources: Sources) -> list[Diagnostic]:
    """Empty if each artifact and its build are one program, made from today's sources."""
    return [
        problem for artifact in artifacts for problem in _Comparison(artifact, sources).problems()
    ]


def bundles_of(artifacts: Iterable[BuiltArtifact], sources: Sources) -> list[Bundle]:
    """Each artifact and its build. Raises `NoReport` with any disagreements."""
    comparisons = [_Comparison(artifact, sources) for artifact in artifacts]
    if problems := [problem for comparison in comparisons for problem in comparison.problems()]:
        raise NoReport(problems)
    return [bundle for comparison in comparisons for bundle in comparison.bundles()]


class _Comparison:
    def __init__(self, artifact: BuiltArtifact, sources: Sources) -> None:
        self._artifact, self._sources = artifact, sources
        self._contents = sources.read(artifact.path), self._output(artifact.built)
        self._committed, self._built = (
            Text(decoded(content or b""), sources.cache) for content in self._contents
        )
        maps = Maps(sources, artifact.root, lambda path: self._output(path) or sources.read(path))
        self._mapped = maps.follow(self._built, Place(artifact.built, True))

    def _output(self, path: str) -> bytes | None:
        folder = self._artifact.outputs
        file = folder / path if folder and not path.startswith("../") else None
        return file.read_bytes() if file and file.is_file() else None

    def problems(self) -> Iterator[Diagnostic]:
        name, gate, built, mapped = (
            self._artifact.path,
            self._artifact.build,
            self._artifact.built,
            self._mapped,
        )
        if self._contents[0] is None:
            hint = "Commit it, or correct `path` in `coverage.artifacts`."
            yield Diagnostic(
                "artifact-missing", f"the artifact {name} is not in the tree", hint, name
            )
            return
        if self._contents[1] is None:
            hint = "That gate must pass, and have the file among its `outputs`."
            yield Diagnostic(
                "artifact-not-built", f"the gate {gate} did not make {built}", hint, name
            )
            return
        yield from (stale_original(path, built) for path in dict.fromkeys(mapped.stale))
        if line := first_difference(self._committed.text, self._built.text):
            message = f"the code of {name} is not that of {built}, which the gate {gate} makes"
            yield Diagnostic(
                "artifact-differs", message, "Build it again, and commit that.", name, line
            )
        if mapped.unquoted or not (mapped.places or mapped.stale):
            why = mapped.fault or "no source map leads from it to a file of `coverage.sources`"
            why = (
                f"its source map does not hold the text of {mapped.unquoted[0]}"
                if mapped.unquoted
                else why
            )
            hint = "Have the build write a source map with `sourcesContent`, and name it in the gate's `outputs`."
            yield Diagnostic("artifact-unmapped", f"{built} cannot be mapped: {why}", hint, name)

    def bundles(self) -> list[Bundle]:
        links, same = (
            self._mapped.links(self._built, self._sources),
            in_order(self._committed.flow, self._built.flow),
        )
        shipped = {path: same.through(onward) for path, onward in links.items()}
        return [
            Bundle(self._artifact.path, self._committed, shipped),
            Bundle(self._artifact.built, self._built, links),
        ]
