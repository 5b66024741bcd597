"""One way to use a file, and what a test's usage must show of it."""

from enum import Enum, auto

from msgspec import Struct, structs

from truegreen.model.usage import Usage

# Stands for a way's folder. Each has its own, so that no other way can be credited for it.
HERE = "HERE"
# A module for `Shows.RAN` has three functions, and the way calls this one.
_CALLED = 1
_FUNCTIONS = 3


class Shows(Enum):
    """The part of a usage in which a way's path must turn up."""

    READ = auto()
    LISTED = auto()
    PROBED = auto()
    WRITTEN = auto()
    LOADED = auto()
    RAN = auto()
    # That function's description was read, or its text.
    DESCRIBED = auto()
    QUOTED = auto()
    LENT = auto()
    # Its path is then the name of a package.
    PACKAGE = auto()
    EXPOSED = auto()


class Needs(Enum):
    """What a canary must offer for a way to be tried in it."""

    # A test can `import()` an ES module.
    ES_MODULES = auto()
    # A test has Node's own `process`, on the main thread.
    REAL_PROCESS = auto()
    # There is no runner. This is for what no runner could change, and would only make slower.
    BARE_RUNTIME = auto()


class Way(Struct, frozen=True):
    """Some code that uses `path`."""

    # Words that follow "the probe does not see".
    about: str
    code: str
    shows: Shows = Shows.READ
    path: str = "HERE/data.txt"
    # What it needs beside `HERE/data.txt`.
    files: dict[str, str] = {}
    # The oldest version of the runtime that offers it.
    since: tuple[int, ...] = ()
    needs: Needs | None = None
    # A probe cannot follow it, and may call the usage opaque. So it gets a test file of its own.
    escapes: bool = False

    def placed(self, folder: str) -> "Way":
        """The same way, with `folder` in place of `HERE`."""
        files = {}
        for path, text in ({"HERE/data.txt": "data\n"} | self.files).items():
            files[path.replace(HERE, folder)] = text.replace(HERE, folder)
        code = self.code.replace(HERE, folder)
        return structs.replace(self, code=code, path=self.path.replace(HERE, folder), files=files)

    def is_seen_in(self, usage: Usage) -> bool:
        """Whether the usage shows it. One may show more than was used, which costs only time."""
        if self.escapes and usage.opaque:
            return True
        match self.shows:
            case Shows.READ:
                return self.path in usage.read
            case Shows.LISTED:
                return self.path in usage.listed
            case Shows.PROBED:
                return self.path in usage.probed or self.path in usage.read
            case Shows.WRITTEN:
                return self.path in usage.written
            case Shows.LOADED:
                return self.path in usage.modules or self.path in usage.read
            case Shows.LENT:
                return self.path in usage.lent
            case Shows.PACKAGE:
                return usage.packages is None or self.path in usage.packages
            case Shows.EXPOSED:
                return self.path in usage.exposed or self.path in usage.read
            case Shows.RAN:
                functions = usage.modules.get(self.path, ())
                return functions is None or _CALLED in functions
            case Shows.DESCRIBED:
                functions = usage.modules.get(self.path, ())
                return functions is None or _FUNCTIONS + _CALLED in functions
            case Shows.QUOTED:
                functions = usage.modules.get(self.path) or ()
                return self.path in usage.read or 2 * _FUNCTIONS + _CALLED in functions


class Place(Struct, frozen=True):
    """Somewhere that a source can run, in which a probe claims to count it for coverage."""

    # Words that follow "what runs in".
    about: str
    # Runs the source there. `SOURCE` stands for its path.
    code: str
    extension: str
    needs: Needs | None = None


def writes(about: str, code: str) -> Way:
    """A way to write `HERE/made`."""
    return Way(about, code, Shows.WRITTEN, "HERE/made")


def escapes(about: str, code: str, *, needs: Needs | None = Needs.BARE_RUNTIME) -> Way:
    """A way to read `HERE/data.txt` that no probe can follow."""
    return Way(about, code, needs=needs, escapes=True)
