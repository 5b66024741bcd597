"""What a JavaScript runner's `detection.py` states, and its helpers for reading commands."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout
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
