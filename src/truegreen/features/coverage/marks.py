"""Puts marked sources into a gate's copy of the tree, for as long as a round runs."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from truegreen.config.coverage import Coverage
from truegreen.context.gate import ResolvedGate
from truegreen.execute.inspection import is_own_file
from truegreen.execute.workspace import Workspace
from truegreen.features.coverage.source_files import code_among
from truegreen.model.naming import is_named_for_tests
from truegreen.syntax.dialects import Dialect, dialect_of
from truegreen.syntax.flow.cached import cached_marks

_BOM = "\ufeff"


def sources_to_mark(gate: ResolvedGate, config: Coverage) -> list[str]:
    """Empty for a gate that runs no JavaScript of its own, or that builds files for others."""
    if not config.marks or gate.config.language == "python" or gate.config.outputs:
        return []
    tree = gate.context.tree
    artifacts = {artifact.path for artifact in config.artifacts}
    paths = []
    for path in code_among(config.sources, tree.blobs):
        is_generated = path in artifacts or f"{path}.map" in tree.blobs
        is_script = dialect_of(path) is not Dialect.PYTHON
        if is_script and not is_generated and not is_named_for_tests(path):
            paths.append(path)
    return paths


@contextmanager
def marked(workspace: Workspace, paths: Collection[str]) -> Iterator[Collection[str]]:
    """Give the paths that now have marks. A file that the gate changes is left as it made it."""
    originals = _texts(workspace, paths)
    scripts = [(text.removeprefix(_BOM), _dialect(path)) for path, text in originals.items()]
    written = {}
    found = cached_marks(scripts, workspace.gate.context.cache)
    for (path, original), script in zip(originals.items(), found, strict=True):
        if script.insertions:
            written[path] = (_BOM * original.startswith(_BOM) + script.text).encode()
            (workspace.files / path).write_bytes(written[path])
    yield written.keys()
    for path, content in written.items():
        if (file := _plain_file(workspace, path)) and file.read_bytes() == content:
            file.write_bytes(originals[path].encode())


def _texts(workspace: Workspace, paths: Collection[str]) -> dict[str, str]:
    """Those that are UTF-8, as the gate sees them."""
    texts = {}
    for path in paths:
        if path not in workspace.restored and (file := _plain_file(workspace, path)):
            with suppress(UnicodeDecodeError):
                texts[path] = file.read_bytes().decode()
    return texts


def _plain_file(workspace: Workspace, path: str) -> Path | None:
    """Nothing is written through a symlink, which could lead out of the gate's copy."""
    file = workspace.files / path
    if is_own_file(workspace, path) and not file.is_symlink():
        return file
    return None


def _dialect(path: str) -> Dialect:
    dialect = dialect_of(path)
    assert dialect
    return dialect
