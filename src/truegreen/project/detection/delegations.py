"""Reads the commands by which a workspace's root runs the scripts of its packages.

A command with an option that is not known here is not read, and so runs as it is written.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from truegreen.config.workspace.tables import Member
from truegreen.model.paths import basename, contains
from truegreen.project.detection.scripts import Step


class _Tool(Struct, frozen=True, kw_only=True):
    """How one tool spells that. Each field is a regex."""

    # The words other than options, where `scripts` and `chosen` are groups.
    operands: str
    # The options whose values name scripts, choose packages, and leave packages out.
    scripts: str = ""
    chosen: str = ""
    excluded: str = ""
    # The options that change no verdict, with a value and without.
    valued: str = ""
    flags: str = ""
    # An option's value may go on over several words.
    takes_lists: bool = False


_NAME = r"(?P<scripts>\S+)"
_NX = _Tool(
    operands=r"run-many|affected|run (?P<chosen>[^: ]+):(?P<scripts>\S+)",
    scripts="-t|--targets?",
    chosen="-p|--projects?",
    excluded="--exclude",
    valued="--(parallel|max-?[pP]arallel|base|head|output-?[sS]tyle|tui)",
    flags="--(all|verbose|nx-bail|no-cloud|no-tui|skip-nx-cache|skipNxCache)",
    takes_lists=True,
)
_TURBO = _Tool(
    operands=r"(run )?(?!(watch|prune|gen|login|link|ls|query)\b)(?P<scripts>.+)",
    chosen="-F|--filter",
    valued="--(concurrency|cache|cache-dir|log-order|log-prefix|output-logs|ui|env-mode)",
    flags="--(affected|continue|force|parallel|summarize|no-cache|no-daemon|(no-)?color)",
)
_TOOLS = {
    "nx": _NX,
    "turbo": _TURBO,
    "lerna": _Tool(
        operands=f"run {_NAME}",
        chosen="--scope",
        excluded="--ignore",
        valued="--concurrency",
        flags="--(stream|parallel|no-bail|no-prefix)",
    ),
    "pnpm": _Tool(
        operands=rf"(run )?(?!(install|i|publish|pack|update|exec)$){_NAME}",
        chosen="-F|--filter",
        valued="--(workspace-concurrency|reporter)",
        flags="-r|--(recursive|parallel|stream|sequential|if-present|no-bail|aggregate-output)",
    ),
    "npm": _Tool(
        operands=rf"(run |run-script |(?=test$)){_NAME}",
        chosen="-w|--workspace",
        flags="-ws|--(ws|workspaces|if-present|silent)",
    ),
    "yarn": _Tool(
        operands=rf"(workspaces( foreach)?|workspace (?P<chosen>\S+))( run)? {_NAME}",
        chosen="--include",
        excluded="--exclude",
        valued="-j|--jobs",
        flags="-[AWptiv]+|--(all|worktree|parallel|topological(-dev)?|interlaced|verbose)",
    ),
    "bun": _Tool(
        operands=f"(run )?{_NAME}",
        chosen="-F|--filter",
        valued="--elide-lines",
        flags="--(workspaces|if-present|parallel|sequential)",
    ),
}
_HARMLESS_VARIABLE = re.compile(r"(NX|TURBO)_\w+|CI|FORCE_COLOR")
# Arguments for the scripts that ask for what a gate has anyway.
_RUNS_ONCE = re.compile(r"--(run|ci|no-watch|watch(All)?=false)?")
# What chooses packages by their dependencies, their tags or git's history.
_NOT_PLAIN = re.compile(r"\.\.\.|\[|^tag:")


class Delegation(Struct, frozen=True):
    """One command that runs some scripts in some packages."""

    tool: str
    scripts: tuple[str, ...]
    # Patterns for packages' names or folders. With none that chooses, all are chosen.
    chosen: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    def reaches(self, member: Member) -> bool:
        """Whether it may run its scripts in this package. In doubt it does."""
        if any(_names(pattern, member) for pattern in self.excluded):
            return False
        if not self.chosen or any(map(_NOT_PLAIN.search, self.chosen)):
            return True
        return any(_names(pattern, member) for pattern in self.chosen)


def read_delegation(step: Step) -> Delegation | None:
    """What a command that `is_delegation` runs. None unless all of it is understood."""
    program, *words = step.words
    while words and _RUNS_ONCE.fullmatch(words[-1]):
        words.pop()
    tool = _TOOLS.get(program)
    if tool is None or not all(map(_HARMLESS_VARIABLE.fullmatch, step.env)):
        return None
    parsed = _parse(tool, words)
    if parsed is None:
        return None
    operands, values = parsed
    found = re.fullmatch(tool.operands, " ".join(operands))
    if found is None:
        return None
    for key, text in found.groupdict().items():
        values[key] += (text or "").split()
    if not values["scripts"] or any(re.search(r"[#/*]", name) for name in values["scripts"]):
        return None
    chosen = [pattern for pattern in values["chosen"] if not pattern.startswith("!")]
    negated = [pattern[1:] for pattern in values["chosen"] if pattern.startswith("!")]
    excluded = (*values["excluded"], *negated)
    return Delegation(program, tuple(values["scripts"]), tuple(chosen), excluded)


def _parse(tool: _Tool, words: Sequence[str]) -> tuple[list[str], dict[str, list[str]]] | None:
    """The operands, and the values of each kind of option."""
    operands: list[str] = []
    values: dict[str, list[str]] = {"scripts": [], "chosen": [], "excluded": [], "valued": []}
    taking = None
    for word in words:
        value = word
        if word.startswith("-"):
            option, _, value = word.partition("=")
            kinds = [kind for kind in values if re.fullmatch(getattr(tool, kind), option)]
            if not kinds and not re.fullmatch(tool.flags, option):
                return None
            taking = next(iter(kinds), None)
            if taking is None or not value:
                continue
        if taking is None:
            operands.append(word)
        elif tool.takes_lists:
            values[taking] += value.split(",")
        else:
            values[taking].append(value)
            taking = None
    return operands, values


def _names(pattern: str, member: Member) -> bool:
    if fnmatchcase(member.name, pattern) or basename(member.name) == pattern:
        return True
    folder = pattern.strip("{}").removeprefix("./").rstrip("/")
    return fnmatchcase(member.folder, folder) or contains(folder, member.folder)
