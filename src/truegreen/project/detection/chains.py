"""Programs that only start other commands: npm-run-all, concurrently, and pnpm given a regex."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

_RUN_ALL = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_RUN_ALL_VALUED = ("--max-parallel", "--npm-path")
_CONCURRENTLY = ("concurrently", "conc")
_CONCURRENTLY_VALUED = re.compile(
    r"-[ncpmlt]|--(names|name-separator|prefix(-colors|-length)?|max-processes|timestamp-format"
    r"|hide|restart-tries|restart-after|kill-signal)"
)
# With these, not every command must succeed: one is often a server for the others.
_RACING = re.compile(r"-[ks]|--(race|kill-others|success)(=.*)?")
_SHORTHAND = re.compile(r"(?:npm|pnpm|yarn|bun|node|deno):(\S+)(.*)")
_OMISSION = re.compile(r"\(!([^)]+)\)")


def chained_commands(words: Sequence[str], scripts: Sequence[str]) -> list[str] | None:
    """The commands that a command starts. None if it is no such program, and empty if unknown."""
    program, *arguments = words
    if program in _RUN_ALL:
        return _of_run_all(arguments, scripts)
    if program in _CONCURRENTLY:
        return _of_concurrently(arguments, scripts)
    if program == "pnpm":
        return _of_pnpm(arguments, scripts)
    return None


def _of_run_all(arguments: list[str], scripts: Sequence[str]) -> list[str]:
    if "--" in arguments or "-r" in arguments or "--race" in arguments:
        return []
    commands = []
    for previous, argument in pairwise(["", *arguments]):
        if argument.startswith("-") or previous in _RUN_ALL_VALUED:
            continue
        pattern, _, passed_on = argument.partition(" ")
        # A colon parts a name as a slash parts a path.
        regex = re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
        names = [name for name in scripts if re.fullmatch(regex, name)]
        if not names:
            return []
        commands += [_call(name, passed_on) for name in names]
    return commands


def _of_concurrently(arguments: list[str], scripts: Sequence[str]) -> list[str]:
    if "--" in arguments or any(map(_RACING.fullmatch, arguments)):
        return []
    commands = []
    for previous, argument in pairwise(["", *arguments]):
        if argument.startswith("-") or _CONCURRENTLY_VALUED.fullmatch(previous):
            continue
        if shorthand := _SHORTHAND.fullmatch(argument):
            names = _shorthand_names(shorthand[1], scripts)
            commands += [_call(name, shorthand[2]) for name in names]
        else:
            commands.append(argument)
    return commands


def _shorthand_names(pattern: str, scripts: Sequence[str]) -> list[str]:
    """`lint:*(!fix)` is each script that starts with `lint:` and has no `fix` in its name."""
    regex = re.escape(_OMISSION.sub("", pattern)).replace(r"\*", ".*")
    names = [name for name in scripts if re.fullmatch(regex, name)]
    for omitted in _OMISSION.findall(pattern):
        names = [name for name in names if not _finds(omitted, name)]
    return names


def _of_pnpm(arguments: list[str], scripts: Sequence[str]) -> list[str] | None:
    options = ("run", "--no-bail", "--aggregate-output", "--sequential", "--silent", "--stream")
    pattern, *passed_on = [word for word in arguments if word not in options] or [""]
    if not re.fullmatch(r"/.+/", pattern):
        return None
    names = [name for name in scripts if _finds(pattern[1:-1], name)]
    return [_call(name, shlex.join(passed_on)) for name in names]


def _finds(regex: str, name: str) -> bool:
    try:
        return bool(re.search(regex, name))
    except re.error:
        return False


def _call(script: str, arguments: str) -> str:
    return f"npm run {shlex.quote(script)} {arguments}".rstrip()
