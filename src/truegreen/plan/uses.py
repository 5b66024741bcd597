"""What the latest passes show about one path, for `why`."""

from collections.abc import Iterator, Sequence

from truegreen.context.tree import TreeContext
from truegreen.ledger.fingerprints import Fingerprints
from truegreen.ledger.passes import FilePass
from truegreen.model.explanation import Use
from truegreen.model.paths import parent
from truegreen.model.trace import Trace
from truegreen.model.usage import Usage


def recorded_uses(context: TreeContext, key: str, path: str) -> list[Use]:
    """For a test, all that its pass used. For any other file, each pass that used it."""
    latest = context.ledger.latest_passes(key)
    passes = [found for found in latest if found.test.file in context.tree.blobs]
    passes.sort(key=lambda found: found.test)
    only: str | None = path
    own = [found for found in passes if found.test.file == path]
    if own:
        passes = own
        only = None
    names = _FunctionNames(context, passes)
    uses: list[Use] = []
    for found in passes:
        if found.usage:
            uses.extend(_uses(found, found.usage, only, names))
    return uses


class _FunctionNames:
    """A usage numbers the functions of a file as it was in the pass's own tree."""

    def __init__(self, context: TreeContext, passes: Sequence[FilePass]) -> None:
        self._blobs = context.tree.blobs
        self._changes = context.tree.changes_from({found.tree for found in passes})
        self._fingerprints = Fingerprints(context.tree, context.cache)

    def of(self, tree: str, path: str, indexes: tuple[int, ...] | None) -> list[str] | None:
        """The names of these functions. None stands for any function, in both."""
        if indexes is None:
            return None
        blob = self._blob(tree, path)
        if blob is None or not indexes:
            return []
        fingerprint = self._fingerprints.get(path, blob)
        if fingerprint is None:
            return []
        bodies = [fingerprint.bodies[index] for index in indexes if index < len(fingerprint.bodies)]
        return [body.name or f"the function at line {body.line}" for body in bodies]

    def _blob(self, tree: str, path: str) -> str | None:
        changes = self._changes.get(tree)
        if changes is None:
            return None
        if path in changes:
            return changes[path].before
        return self._blobs.get(path)


def _uses(found: FilePass, usage: Usage, only: str | None, names: _FunctionNames) -> Iterator[Use]:
    """All that a pass used, or only its uses of one path."""
    test = found.test
    if usage.opaque:
        yield Use(test.file, test.project, "opaque", None, detail=usage.opaque)
    for path, ran in sorted(usage.modules.items()):
        if only is None or path == only:
            yield Use(test.file, test.project, "loaded", path, names.of(found.tree, path, ran))
    trace = usage.trace or Trace()
    opened = sorted({*trace.opened, *trace.consulted}.difference(usage.modules, usage.read))
    for how, paths in (("read", usage.read), ("opened", opened), ("probed", usage.probed)):
        for path in paths:
            if only is None or path == only:
                yield Use(test.file, test.project, how, path or ".")
    for folder in usage.listed:
        if only is None or folder == parent(only):
            yield Use(test.file, test.project, "listed", folder or ".")
