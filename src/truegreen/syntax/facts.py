"""What one file's text says about other files, before any of it is resolved. Imports no parser."""

from enum import IntEnum

from msgspec import Struct

from truegreen.model.graph import Opening

# Marks in a specifier or a path.
FILE = "\x01"  # The file's own path.
CWD = "\x02"  # The folder that tests run in.
GAP = "…"  # Text that is not known.


class Form(IntEnum):
    """How an import is written, which decides how it is resolved and what edge it makes."""

    STATIC = 0
    TYPE = 1  # Certainly erased.
    DYNAMIC = 2
    MOCK = 3  # A manual mock may stand in for it.
    OPTIONAL = 4  # May be no module at all, so finding none is no fault.
    GLOB = 5
    WORKER = 6  # A path or URL, never a package.
    STYLE = 7
    AUGMENTED = 8  # `declare module "x"`: erased, and optional.
    TYPED = 9  # `import { type A }`: takes only types, but may still load the module.


class Import(Struct, frozen=True, array_like=True, gc=False):
    """One module that a file asks for, as it is written there."""

    specifier: str
    form: Form
    line: int
    # What it takes by name, if it takes nothing else. In Python, each may be a submodule.
    names: tuple[str, ...] = ()
    # All that it takes is used as types, although it does not say `type`. A compiler may drop it.
    is_droppable: bool = False


class Facts(Struct, array_like=True):
    """All that the graph needs of one file. An *opening* says why it may use more than it names."""

    imports: list[Import] = []
    # Values that were built as paths, and other strings that may be names, with their first lines.
    paths: dict[str, int] = {}
    strings: dict[str, int] = {}
    # What counts only if the file touches files: plain words, and file names in a shell command.
    words: dict[str, int] = {}
    # An import whose target is unknown, which `select.loads` may declare.
    unknown: Opening | None = None
    # Any other reason why the file may use more than it names.
    opening: Opening | None = None
    # A use of `Deno` or `Bun`, which is such a reason wherever these exist.
    other_runtime: Opening | None = None
    has_jsx: bool = False
    has_doctests: bool = False
    # The words of an `__init__.py`, or None if it can define names that it doesn't spell.
    spelled: frozenset[str] | None = None
    # Why some of its imports may be missing from `imports`. This is also an opening.
    unread: Opening | None = None

    def add_import(
        self,
        specifier: str,
        form: Form,
        line: int,
        names: tuple[str, ...] = (),
        *,
        is_droppable: bool = False,
    ) -> None:
        """Record an import, or that its target is unknown if it starts with a gap."""
        if not specifier.startswith(GAP):
            self.imports.append(Import(specifier, form, line, names, is_droppable))
        elif form is not Form.OPTIONAL:
            self.add_unknown("imports a module whose name is computed", line)

    def add_unknown(self, why: str, line: int) -> None:
        """Record an import whose target is unknown. As with the others, the first line wins."""
        self.unknown = _earlier(self.unknown, Opening(why, line))

    def add_unread(self, why: str, line: int = 0) -> None:
        """Record that some of the file could not be read, so that imports may be missing."""
        self.unread = _earlier(self.unread, Opening(why, line))
        self.add_opening(why, line)

    def add_opening(self, why: str, line: int = 0) -> None:
        """Record that the file may use files that it does not name."""
        self.opening = _earlier(self.opening, Opening(why, line))

    def add_other_runtime(self, why: str, line: int) -> None:
        """Record that the file may do so under Deno or Bun."""
        self.other_runtime = _earlier(self.other_runtime, Opening(why, line))

    def sort_imports(self) -> None:
        """Put the imports in the order of their lines, whichever reader found them."""
        self.imports.sort(key=lambda found: found.line)


def _earlier(known: Opening | None, new: Opening) -> Opening:
    if known and (known.line, known.why) <= (new.line, new.why):
        return known
    return new
