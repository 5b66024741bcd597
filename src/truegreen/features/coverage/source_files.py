"""Which files of a tree `coverage.sources` names."""

from collections.abc import Collection

from truegreen.config.globs import matching
from truegreen.syntax.dialects import Dialect, dialect_of

_TYPE_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")


def code_among(sources: tuple[str, ...], paths: Collection[str]) -> list[str]:
    """The paths that these globs match, and that hold code which can run."""
    code = (path for path in paths if dialect_of(path) not in (None, Dialect.STYLE))
    return [path for path in matching(sources, code) if not path.endswith(_TYPE_DECLARATIONS)]
