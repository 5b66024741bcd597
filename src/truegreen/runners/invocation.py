"""What a JavaScript runner's `detection.py` states, and its helpers for reading commands."""

import posixpath
import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell
from truegreen.runners.flags import Flags

# Arguments that choose a mode or a subset, which is now truegreen's part.
MODES = (
    "--run",
    "--watch",
    "--no-watch",
    "--watchAll",
    "--ui",
    "--ci",
    "--update",
    "-u",
    "--updateSnapshot",
    "--passWithNoTests",
    "--pass-with-no-tests",
    "--onlyChanged",
    "-o",
    "--changed",
    "--changedSince",
    "--shard",
    "--test",
    "--test-reporter",
    "--test-reporter-destination",
)
_MODES_WITH_VALUES = ("--shard", "--changedSince")
# The endings of scripts, for a glob.
SCRIPT_ENDINGS = "{js,cjs,mjs,ts,cts,mts,jsx,tsx}"


class Invocation(Struct, frozen=True):
    """A command in a package's script that starts one of a runner's programs."""

    layout: Layout
    folder: str
    program: str
    arguments: list[str]


class Detection(Struct, frozen=True, kw_only=True):
    """How to tell that a package uses one runner. Patterns are regular expressions."""

    runner: str
    # The programs that may start it.
    programs: tuple[str, ...]
    # The gate for a command, or None if the command runs no tests. It may raise `NeedsShell`.
    read: Callable[[Invocation], GateTable | None]
    # What follows its program in a gate's `command`.
    subcommand: tuple[str, ...] = ()
    # Other tools' commands that start it, and must stay the gate's `command`.
    wrappers: tuple[tuple[str, str], ...] = ()

    # The names of its configs, which may list the packages below as projects.
    config_pattern: str | None = None
    # Such a config, or a dependency on it, makes it the runner of a package without a script.
    is_implied_by_setup: bool = False
    # A folder with such a config is its project, whatever the tests there import.
    owns_configured_folders: bool = False
    # What its test files have in their text.
    source_pattern: str | None = None
    # The names of the configs that can send it to files which are not named like tests.
    # None if its own search cannot be foreseen.
    search_config_pattern: str | None = None
    # The `projects` in those are settings for the same tests, and not further folders.
    projects_share_tests: bool = False


def without_modes(words: Sequence[str]) -> tuple[str, ...]:
    """The arguments that a gate keeps."""
    return tuple(Flags(words, _MODES_WITH_VALUES).without(*MODES))


def operand_globs(
    invocation: Invocation, operands: list[str], in_folder: list[str]
) -> tuple[str, ...] | None:
    """Globs from the root for a command's paths. `in_folder` is what a folder stands for.

    Raises `NeedsShell` for a path that no glob can stand for.
    """
    globs = []
    for operand in operands:
        glob = posixpath.normpath(posixpath.join(literal(invocation.folder), _with_braces(operand)))
        if glob.startswith(("..", "/")):
            raise NeedsShell
        path = posixpath.normpath(posixpath.join(invocation.folder, operand))
        if path == "." or invocation.layout.is_folder(path):
            globs += [f"{glob}/{ending}".removeprefix("./") for ending in in_folder]
        else:
            globs.append(glob)
    return tuple(globs) or None


def _with_braces(pattern: str) -> str:
    """Rewrites the extended globs `@(a|b)` and `?(a|b)`. The other kinds have no equivalent."""
    if re.search(r"[+*!]\(", pattern):
        raise NeedsShell
    return re.sub(r"([@?])\(([^()]*)\)", _as_braces, pattern)


def _as_braces(extended: re.Match[str]) -> str:
    choices = extended[2].split("|")
    if extended[1] == "?":
        choices.append("")
    if len(choices) == 1:
        return choices[0]
    return "{" + ",".join(choices) + "}"
