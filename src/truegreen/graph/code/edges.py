"""The graph's run-time edges, one for each import as it is written. Loads no resolver."""

from msgspec import Struct

from truegreen.model.graph import Opening


class ImportEdge(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One import, and all that it may load."""

    specifier: str
    line: int
    # The files that it names.
    files: tuple[str, ...] = ()
    # How it is known outside the tree: as it is written, and by the package's own name.
    packages: tuple[str, ...] = ()
    # The `__init__.py` files that run on the way.
    inits: tuple[str, ...] = ()
    is_missing: bool = False
    # All that it takes is used as types, so a compiler drops it.
    takes_only_types: bool = False


class FileImports(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The imports of one version of a file, and why there may be more."""

    blob: str
    edges: tuple[ImportEdge, ...]
    # An import whose target is computed, which `select.loads` may declare.
    unknown: Opening | None = None
    # Some of the file could not be read.
    unread: Opening | None = None
    # A tool lets it use modules that it does not import.
    has_auto_imports: bool = False
