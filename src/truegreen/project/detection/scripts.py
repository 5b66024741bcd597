"""Flattens a package's script into the commands that it runs."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from truegreen.project.detection.chains import chained_commands
from truegreen.project.managers import NODE_MANAGERS

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_EXPANSION = re.compile(r"[`\n]|\$[\w({@*]")
_SHELL_OPERATOR = re.compile(r"[|<>&]|\|\||>[>&]|\(.*")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_WILDCARD = re.compile(r"[*?\[]|\{.*,.*\}")
# What stands before the name of one script to run it.
_CALLERS = (
    "npm run",
    "npm run-script",
    "pnpm run",
    "yarn run",
    "bun run",
    "deno task",
    "node --run",
    "run",
)
# These take a script's name with no `run` before it, unless it is that of a command of their own.
_OWN_COMMANDS = {
    "npm": r"(?!test$|start$).*",
    "pnpm": r"install|i|ci|add|publish|pack|audit|exec|dlx|dedupe",
    "yarn": r"install|add|publish|pack|audit|exec|dlx|dedupe",
    "bun": r"install|i|ci|add|publish|audit|x|test|build",
}
# A manager's options that leave alone what a script does.
_CALLERS_OPTIONS = ("-s", "--silent", "--if-present", "--no-bail", "--aggregate-output")
# What may stand before a program without changing what it does.
_LAUNCHERS = (
    "cross-env",
    "env",
    "npx",
    "npm exec",
    "pnpm exec",
    "yarn exec",
    "bunx",
    "bun x",
    "nub exec",
    "--",
    "--no-install",
    "--no",
    "--yes",
    "-y",
    "--node",
)
_MONOREPO_TOOLS = ("turbo", "lerna", "nx", "wsrun", "moon", "rush")
_ACROSS_PACKAGES = re.compile(
    r"-r|--recursive|-ws?|--ws|--workspace-root|--workspaces?(=.*)?|workspaces?|-F|--filter(=.*)?"
)


class NeedsShell(Exception):
    """The script means something that a list of plain commands cannot say."""


class Step(NamedTuple):
    """One plain command, with the variables that the script sets for it."""

    env: dict[str, str]
    words: list[str]
    # The words with wildcards and no quotes, which the shell expands.
    patterns: frozenset[str] = frozenset()

    @property
    def text(self) -> str:
        """The step as a shell would be given it."""
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*settings, self.command])

    @property
    def command(self) -> str:
        """The same without its variables."""
        return " ".join(map(self._quoted, self.words))

    def _quoted(self, word: str) -> str:
        if word in self.patterns:
            return word
        return shlex.quote(word)


class Variable(NamedTuple):
    """What a project's script sets one variable to."""

    # None if only a shell could tell.
    value: str | None
    # The path of the file that sets it.
    script: str


class _Call(NamedTuple):
    """One script's call of another."""

    script: str
    arguments: list[str]
    env: dict[str, str]


def steps(scripts: Mapping[str, str], name: str) -> list[Step]:
    """The commands of a script in order, through its calls to others. Raises `NeedsShell`."""
    return list(_steps_with_hooks(scripts, _Call(name, [], {}), callers=()))


def steps_of_line(scripts: Mapping[str, str], line: str) -> list[Step]:
    """The same for a line that is no script. Raises `NeedsShell`."""
    return list(_steps_in(scripts, line, _Call("", [], {}), callers=()))


def commands_of_line(scripts: Mapping[str, str], line: str) -> Iterator[Step]:
    """The commands of a line, where a call of a script is one. Raises `NeedsShell`."""
    return _plain_commands(scripts, line, _Call("", [], {}))


def called_script(scripts: Mapping[str, str], step: Step) -> str | None:
    """The script of the same package that a command calls."""
    if call := _call_in(scripts, step):
        return call.script
    return None


def is_delegation(words: Sequence[str]) -> bool:
    """Whether a command only runs the scripts of other packages."""
    if words[0] in _MONOREPO_TOOLS:
        return True
    if not any(words[0] == manager.name for manager in NODE_MANAGERS):
        return False
    return any(_ACROSS_PACKAGES.fullmatch(word) for word in words[1:])


def _steps_with_hooks(
    scripts: Mapping[str, str], call: _Call, callers: tuple[str, ...]
) -> Iterator[Step]:
    """A script's `pre` and `post` scripts get none of its arguments."""
    before = _Call(f"pre{call.script}", [], call.env)
    after = _Call(f"post{call.script}", [], call.env)
    for one in (before, call, after):
        if one.script in scripts:
            yield from _steps_of(scripts, one, callers)


def _steps_of(scripts: Mapping[str, str], call: _Call, callers: tuple[str, ...]) -> Iterator[Step]:
    if call.script in callers:
        raise NeedsShell
    return _steps_in(scripts, scripts[call.script], call, (*callers, call.script))


def _steps_in(
    scripts: Mapping[str, str], line: str, call: _Call, callers: tuple[str, ...]
) -> Iterator[Step]:
    for step in _plain_commands(scripts, line, call):
        if inner := _call_in(scripts, step):
            yield from _steps_with_hooks(scripts, inner, callers)
        else:
            yield step


def _plain_commands(scripts: Mapping[str, str], line: str, call: _Call) -> Iterator[Step]:
    """A program that only starts other commands gives way to those."""
    commands = _commands(line)
    if commands:
        commands[-1] += call.arguments
    patterns = set(filter(_WILDCARD.search, _QUOTED.sub("", line).split()))
    for words in commands:
        step = _without_launchers(Step(dict(call.env), words))
        if not step.words:  # A bare assignment.
            raise NeedsShell
        chained = chained_commands(step.words, list(scripts))
        if chained is None:
            yield Step(step.env, step.words, frozenset(patterns.intersection(step.words)))
            continue
        if not chained:
            raise NeedsShell
        for command in chained:
            yield from _plain_commands(scripts, command, _Call("", [], step.env))


def _commands(script: str) -> list[list[str]]:
    """The words of each command in a script that only joins commands with `&&` or `;`."""
    commands: list[list[str]] = [[]]
    for word in _words(script):
        if word in ("&&", ";"):
            commands.append([])
        else:
            commands[-1].append(word)
    return [words for words in commands if words]


def _words(script: str) -> list[str]:
    if _EXPANSION.search(script):
        raise NeedsShell
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise NeedsShell from error
    if any(_SHELL_OPERATOR.fullmatch(word) for word in words):
        raise NeedsShell
    return words


def _without_launchers(step: Step) -> Step:
    """The step from its real program on, with the assignments before that among its variables."""
    if step.words and _ASSIGNMENT.match(step.words[0]):
        name, _, value = step.words[0].partition("=")
        return _without_launchers(Step({**step.env, name: value}, step.words[1:]))
    rest = _after_prefix(step.words, _LAUNCHERS)
    if rest is None:
        return step
    return _without_launchers(Step(step.env, rest))


def _call_in(scripts: Mapping[str, str], step: Step) -> _Call | None:
    if is_delegation(step.words):
        return None
    words = step.words
    end = len(words)
    if "--" in words:
        end = words.index("--")
    words = [word for word in words[:end] if word not in _CALLERS_OPTIONS] + words[end:]
    name, *arguments = _after_caller(words) or [""]
    if not name or name not in scripts:
        return None
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    return _Call(name, arguments, step.env)


def _after_caller(words: list[str]) -> list[str] | None:
    if rest := _after_prefix(words, _CALLERS):
        return rest
    if len(words) < 2 or words[0] not in _OWN_COMMANDS:
        return None
    if re.fullmatch(_OWN_COMMANDS[words[0]], words[1]):
        return None
    return words[1:]


def _after_prefix(words: list[str], prefixes: Sequence[str]) -> list[str] | None:
    """The words after the first of the prefixes that they start with. None if there is none."""
    for prefix in prefixes:
        expected = prefix.split()
        if words[: len(expected)] == expected:
            return words[len(expected) :]
    return None
