"""A file's code, cut into the parts that a test can use one without another. Imports no parser.

A part's `digest` stands for its syntax, without comments, layout, erased types and the bodies of
the functions in it. Its `mentions` are the names that it refers to, between spaces, each with the
properties taken from it: `a.b.c`. Python has three more kinds of mention: `'word` for a word in a
string, `=word` for one in an import statement, and `:word` for one in an annotation that is
evaluated as the module loads.
"""

from msgspec import Struct

from truegreen.syntax.case_outline import CaseOutline

# Stands for every name: as a mention, of the part's own module, and as an import, of the other one.
EVERY = "*"
# A mention that can lead to the names of any module, as `require` can.
ANYWHERE = "**"

# What becomes of an import statement: it surely loads its module, or TypeScript may drop it.
LOADS = "loads"
MAY_BE_DROPPED = "unused"
# The specifier of a request that stands for Python's `if TYPE_CHECKING:` blocks.
ONLY_FOR_TYPES = ""


class Part(Struct, frozen=True, array_like=True, gc=False):
    """Some code, reduced to what tells whether it changed and which names it uses."""

    digest: str
    mentions: str


class Body(Part, frozen=True, array_like=True, gc=False):
    """A function's body."""

    # Two versions of a file give it the same key if the code around it is the same.
    key: str
    # The index of the function that it lies in.
    parent: int | None
    # The inert declaration that it lies in.
    binding: str | None
    name: str
    line: int
    # Python only: the docstring, annotations and defaults that it shows to whoever asks for them.
    description: Part | None = None
    # Python only: a digest of its text, with comments and layout.
    text: str = ""


class Binding(Part, frozen=True, array_like=True, gc=False):
    """The inert declarations of one top-level name. Evaluating them does nothing but bind it."""

    # For each, how many statements with effects come before it, or -1 if it is hoisted.
    places: tuple[int, ...]
    # Python only: it is one class, and so can stand in any annotation.
    is_class: bool = False


class Wire(Struct, frozen=True, array_like=True, gc=False):
    """A name of the module that `specifier` resolves to, or of this one if that is empty."""

    specifier: str
    name: str


class Request(Struct, frozen=True, array_like=True, gc=False):
    """An `import` or `export … from` statement, as far as it loads a module."""

    specifier: str
    # LOADS or MAY_BE_DROPPED. If we cannot tell which, a digest of the whole file.
    use: str
    # How many statements with effects come before it.
    place: int
    # Python only: what `from … import` takes, which may be a submodule.
    name: str = ""


class Fingerprint(Struct, frozen=True, array_like=True):
    """All the parts of one module. Two modules with the same parts behave alike."""

    # All that is in no other field.
    top: Part
    # At the indexes of `Language.function_spans`.
    bodies: list[Body]
    bindings: dict[str, Binding]
    has_effects: bool
    # By local name. In Python a specifier is a dotted name, and the statement is in a part too.
    imports: dict[str, list[Wire]]
    exports: dict[str, list[Wire]] = {}
    # The specifiers of its `export * from` statements.
    stars: list[str] = []
    requests: list[Request] = []
    # Its compiler reads the types that it imports, as Vue's does for `defineProps<T>()`.
    reads_types: bool = False
    # It may replace another module, so that an import means something else.
    mocks: bool = False
    # Set if it has test functions that a runner finds by their names.
    cases: CaseOutline | None = None
    # Python only: the names that its top level binds whatever happens.
    defined: list[str] | None = None
    # Python only: a digest of the annotations that it evaluates as it loads, and that `top` lacks.
    evaluated: str = ""

    @property
    def is_python(self) -> bool:
        """Whether its imports are statements that run in turn, with nothing linked beforehand."""
        return self.defined is not None

    def parts_that_run(self) -> list[Part]:
        """The part whose mentions count for each index that a record can have."""
        if not self.is_python:
            return [*self.bodies]
        descriptions = [body.description or body for body in self.bodies]
        return [*self.bodies, *descriptions, *self.bodies, *self.bodies]

    def has_loader(self) -> bool:
        """Whether some part can get at another module without an import, as `require` can."""
        parts = (self.top, *self.bindings.values(), *self.bodies)
        return any(ANYWHERE in part.mentions for part in parts)
