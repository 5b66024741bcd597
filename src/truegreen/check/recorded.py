"""What the latest passes show about one path, for `why`."""

from collections.abc import Iterator

from truegreen.check.session import Session
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.explanation import Use
from truegreen.model.paths import parent
from truegreen.model.usage import Usage


def recorded_uses(session: Session, key: str, path: str) -> list[Use]:
    """For a test, all that its pass used. For any other file, each pass that used it."""
    latest = session.ledger.latest_passes(key)
    passes = sorted(
        (found for found in latest if found.test.file in session.tree.blobs),
        key=lambda found: found.test,
    )
    own = [found for found in passes if found.test.file == path]
    names = _FunctionNames(session, own or passes)
    return [
        use
        for found in own or passes
        if found.usage
        for use in _uses(found, found.usage, None if own else path, names)
    ]


class _FunctionNames:
    """A record numbers the functions of a file as it was in the pass's own tree."""

    def __init__(self, session: Session, passes: list[FilePass]) -> None:
        self._blobs = session.tree.blobs
        self._changes = session.tree.changes_from({found.tree for found in passes})
        self._fingerprints = Fingerprints(session.tree, session.cache)

    def of(self, tree: str, path: str, indexes: tuple[int, ...]) -> list[str]:
        changes = self._changes.get(tree)
        if changes is None or not indexes:
            return []
        blob = changes[path].before if path in changes else self._blobs.get(path)
        fingerprint = self._fingerprints.get(path, blob) if blob else None
        bodies = (
            fingerprint.bodies[index]
            for index in indexes
            if fingerprint and index < len(fingerprint.bodies)
        )
        return [body.name or f"the function at line {body.line}" for body in bodies]


def _uses(found: FilePass, usage: Usage, only: str | None, names: _FunctionNames) -> Iterator[Use]:
    test = found.test
    if usage.opaque:
        yield Use(test.file, test.project, "opaque", None, detail=usage.opaque)
    for path, ran in sorted(usage.modules.items()):
        if only in (None, path):
            yield Use(
                test.file,
                test.project,
                "loaded",
                path,
                None if ran is None else names.of(found.tree, path, ran),
            )
    for how, paths in (("read", usage.read), ("probed", usage.probed), ("listed", usage.listed)):
        wanted = parent(only) if only and how == "listed" else only
        yield from (
            Use(test.file, test.project, how, path or ".")
            for path in paths
            if wanted in (None, path)
        )
