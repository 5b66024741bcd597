"""What a tool's module is asked, and what it answers."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from truegreen.config.globs import literal
from truegreen.model.paths import ancestors, child, parent
from truegreen.project.detection.layout import Layout, is_within

SCRIPTS = "js,mjs,cjs,jsx,ts,mts,cts,tsx"
EVERYTHING = "**"


class Command(Struct, frozen=True):
    """A checker's arguments, and where it runs."""

    layout: Layout
    folder: str
    # Each is written `name` or `name=value`.
    options: list[str]
    operands: list[str]

    def values(self, name: str) -> list[str]:
        """The value of each use of an option."""
        start = f"{name}="
        return [option.removeprefix(start) for option in self.options if option.startswith(start)]

    def settings(self, pattern: str) -> str:
        """The text of the configs with such a name in its folder, above it and below it."""
        paths = []
        for above in ancestors(self.folder):
            paths += self.layout.files_in(above, pattern)
        name = re.compile(rf"(.*/)?({pattern})")
        paths += filter(name.fullmatch, self.layout.below(self.folder))
        return self.layout.text(dict.fromkeys(paths))


class Scope(Struct, frozen=True):
    """How a tool, given files by name, judges those that it would have found itself."""

    # The glob, below a folder that the command names, for the files that the tool may take.
    in_folder: str
    # What it needs in order to pass over a named file that it ignores or does not know.
    options: tuple[str, ...] = ()
    self_contained: bool = False
    # Globs from the root, for the files that the tool skips only when it finds them itself.
    exclusions: tuple[str, ...] = ()


class Tool(Struct, frozen=True):
    """A tool that can be given its files. A command with any other option stays whole."""

    # Regexes for the options that mean the same for named files: without a value, and with one.
    switches: str
    valued: str
    # None if only the whole command can give the project's verdict.
    scope: Callable[[Command], Scope | None]
    # A regex for the options that only save time or shape a report.
    dropped: str = r"--cache(-location|-strategy)?(=.*)?"


def with_endings(endings: str) -> str:
    """The glob for the files below a folder that have one of these, which commas part."""
    if "," in endings:
        return f"**/*.{{{endings}}}"
    return f"**/*.{endings}"


def exclusions_for(
    paths: Sequence[str], folder: str, is_kept: Callable[[str], bool]
) -> tuple[str, ...]:
    """Globs that exclude the paths in `folder` which a test, such as a regex, does not keep.

    A whole folder is excluded only if the test keeps no file in it, nor a new one. So a file that
    comes later may be checked although the test would drop it, and hardly the reverse.
    """
    kept = {path for path in paths if is_kept(path)}
    holding = {above for path in kept for above in ancestors(parent(path))}
    globs = []
    for path in paths:
        if path in kept:
            continue
        glob = literal(path)
        ending = path.rpartition(".")[2]
        for above in ancestors(parent(path)):
            if above in holding or not is_within(above, folder):
                break
            if is_kept(child(above, f"new.{ending}")):
                break
            glob = f"{literal(above)}/**"
        globs.append(f"!{glob}")
    return tuple(dict.fromkeys(globs))
