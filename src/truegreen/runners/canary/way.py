"""One way to use a file, and what a record must show of it."""

from enum import Enum, auto

from msgspec import Struct, structs

from truegreen.model.usage import Usage

# Each way has a folder to itself, so that no other can be credited for it. This word stands for that folder.
HERE = "HERE"
# For `Way.under`: the runtime with no runner.
BARE = ("",)
# A module for `Shows.RAN` has three functions, and the way calls this one.
_CALLED = 1


class Shows(Enum):
    READ = auto()
    LISTED = auto()
    PROBED = auto()
    WRITTEN = auto()
    LOADED = auto()
    RAN = auto()
    LENT = auto()
    EXPOSED = auto()


class Way(Struct, frozen=True):
    # Words that follow "the probe does not see".
    about: str
    code: str
    shows: Shows = Shows.READ
    path: str = "HERE/data.txt"
    # What it needs beside `HERE/data.txt`.
    files: dict[str, str] = {}
    # The oldest version of the runtime that offers it.
    since: tuple[int, ...] = ()
    # The runners under which it is tried, where "" is the bare runtime. By default, all.
    under: tuple[str, ...] | None = None
    # A probe cannot follow it, and may call the record opaque instead. So it gets a test file of its own.
    escapes: bool = False

    def placed(self, folder: str) -> "Way":
        files = {"HERE/data.txt": "data\n"} | self.files
        return structs.replace(
            self,
            code=self.code.replace(HERE, folder),
            path=self.path.replace(HERE, folder),
            files={
                path.replace(HERE, folder): text.replace(HERE, folder)
                for path, text in files.items()
            },
        )

    def is_seen_in(self, usage: Usage) -> bool:
        """A record may show more than was used, since that costs only time."""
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
            case Shows.EXPOSED:
                return self.path in usage.exposed or self.path in usage.read
            case Shows.RAN:
                functions = usage.modules.get(self.path, ())
                return functions is None or _CALLED in functions


def writes(about: str, code: str) -> Way:
    return Way(about, code, Shows.WRITTEN, "HERE/made")


def escapes(about: str, code: str, *, under: tuple[str, ...] | None = BARE) -> Way:
    return Way(about, code, under=under, escapes=True)
