"""After a failure, names what the gate seems to have looked for and the sandbox withheld.

These are guesses from the text of logs and sources. They decide no verdict.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from truegreen.config.gates import Gate, TestGate
from truegreen.execute.logs import tail
from truegreen.execute.network_hints import network_hints
from truegreen.execute.variable_hints import Clues, code_behind, stack_paths, variable_hints
from truegreen.execute.workspace import Workspace
from truegreen.model.outcome import FileResult
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.suite import Project
from truegreen.model.verdict import Diagnostic
from truegreen.project.installed.dependencies import NEVER_LENT

_ENV_FILES = (".env", ".env.local", ".env.test", ".env.test.local")
_LOADS_ENV_FILES = r"dotenv|env[-_]file|import\.meta\.env|read_env|decouple"
_ENV_FILE_NAME = r"""(?<=["'`/])\.env(?:\.[\w-]+)*(?=["'`])"""
_PATH_LIKE = r"[\w@+.-][\w@+./-]{2,200}"
_REFUSED = r"EACCES|[Pp]ermission denied"
_NEVER_HINTED = frozenset({"..", ".", ".git", "__pycache__", ""})
_LOG_LINES = 500
_MOST = 5


def withheld(
    workspace: Workspace, failed: Sequence[FileResult], projects: Sequence[Project]
) -> list[Diagnostic]:
    """A hint for each file, variable, network or installation that the gate seems to lack.

    There is also one for a fixer that could mend its failure.
    """
    clues = _clues(workspace, failed[:_MOST])
    code = code_behind(workspace, clues, projects)
    hints = list(_file_hints(workspace, clues, code))[:_MOST]
    hints.extend(variable_hints(workspace, clues, code))
    hints.extend(network_hints(workspace.gate, clues.printed))
    hints.extend(_browser_hints(workspace, clues.printed))
    hints.extend(_refused_file_hints(workspace, clues.printed))
    hints.extend(_setup_hints(workspace))
    hints.extend(_fixer_hints(workspace))
    return hints


def _clues(workspace: Workspace, failed: Sequence[FileResult]) -> Clues:
    tree = workspace.tree
    config = workspace.gate.config
    words = _words_of(config)
    paths = [result.test.file for result in failed]
    paths.extend(child(config.folder, word) for word in " ".join(words).split())
    sources = [path for path in paths if tree.find(path) and path not in tree.submodules]
    messages = [tail(workspace.log, _LOG_LINES)]
    if not messages[0]:
        # Nothing ran, so a service or its set-up may be what lacked something.
        messages += [tail(workspace.service_log(name), _LOG_LINES) for name in config.services]
    for result in failed:
        messages.extend(failure.message for failure in result.failures)
    printed = "\n".join(messages)
    code = [tree.read(path).decode(errors="replace") for path in sources]
    return Clues(printed=printed, sources=sources, text="\n".join([printed, *words, *code]))


def _words_of(gate: Gate) -> Sequence[str]:
    if isinstance(gate, TestGate):
        return ()
    if isinstance(gate.run, str):
        return [gate.run]
    return gate.run


def _browser_hints(workspace: Workspace, printed: str) -> Iterator[Diagnostic]:
    gate = workspace.gate
    if gate.config.browses and "ERR_NAME_NOT_RESOLVED" in printed:
        ports = ", ".join(map(str, workspace.host_ports.in_checkout))
        if ports:
            message = f"Chromium was kept from port {ports}, where a server runs in your checkout"
            hint = "Stop it, or have the gate start its own on a free port."
            yield Diagnostic("server-withheld", message, hint)


def _refused_file_hints(workspace: Workspace, printed: str) -> Iterator[Diagnostic]:
    """In an isolated sandbox, the user's files are not refused. They are not there."""
    gate = workspace.gate
    if gate.engine.limits_files and not gate.engine.is_isolated and re.search(_REFUSED, printed):
        message = (
            f"under engine {gate.engine.name}, a gate cannot read your files,"
            " and writes only to its tree, HOME and TMPDIR"
        )
        hint = f'Use TMPDIR in place of /tmp, or add engine = "none" under [gates.{gate.name}].'
        yield Diagnostic("file-refused", message, hint)


def _setup_hints(workspace: Workspace) -> Iterator[Diagnostic]:
    context = workspace.gate.context
    if workspace.gate.engine.image is None or context.policy.sandbox.setup:
        return
    if any((context.repository.root / name).exists() for name in NEVER_LENT):
        message = "a container is not lent the packages that are installed here"
        hint = 'If the image lacks them, put a command such as setup = "npm ci" under [sandbox].'
        yield Diagnostic("setup-missing", message, hint)


def _fixer_hints(workspace: Workspace) -> Iterator[Diagnostic]:
    gate = workspace.gate
    request = gate.context.request
    has_had_its_turn = request.staged and gate.context.policy.hooks.fix
    if gate.config.fix and not request.rev and not has_had_its_turn:
        option = " --staged" if request.staged else ""
        hint = f"Run `truegreen fix{option} {gate.name}`."
        yield Diagnostic("has-fixer", "its fixer may be able to mend this", hint)


def _file_hints(workspace: Workspace, clues: Clues, code: str) -> Iterator[Diagnostic]:
    context = workspace.gate.context
    candidates = sorted(_mentioned_paths(workspace, clues) | _env_files(workspace, clues, code))
    missed = [path for path in candidates if _is_only_in_checkout(workspace, path)]
    if not missed:
        return
    places = {path: _untracked_places(workspace, path) for path in missed}
    ignored = set(context.repository.ignored(sorted(set(missed).union(*places.values()))))
    # A generated folder is named whole, or each run would find only its next file.
    named = [_first_of(places[path], ignored) or path for path in missed]
    for path in dict.fromkeys(named):
        if path in ignored:
            paths = json.dumps([*context.policy.sandbox.lend, path], ensure_ascii=False)
            message = "git ignores this path, so the gate did not see it"
            hint = (
                f"If the gate needs it, put lend = {paths} under [sandbox], "
                "or build it in a gate that this one needs."
            )
            yield Diagnostic("file-withheld", message, hint, path)
        elif context.request.staged:
            message = "this path is on disk but not staged, so the gate did not see it"
            yield Diagnostic("file-withheld", message, "If the gate needs it, `git add` it.", path)


def _mentioned_paths(workspace: Workspace, clues: Clues) -> set[str]:
    """Every path in the tree that a name in the clues could stand for."""
    folders = {"", workspace.gate.config.folder, *map(parent, clues.sources)}
    folders |= {child(folder, "src") for folder in folders}
    paths: set[str] = set()
    for name in _mentioned_names(clues.text.replace(f"{workspace.sandbox.root}/", "")):
        for folder in folders:
            path = os.path.normpath(child(folder, name))
            paths.update((path, f"{path}.js", f"{path}.ts"))
    return paths


def _mentioned_names(text: str) -> set[str]:
    names = set()
    for word in re.findall(_PATH_LIKE, text):
        if "." in word or "/" in word:
            names.add(word.rstrip("."))
    for module in re.findall(r"No module named '([\w.]+)'", text):
        names.add(module.replace(".", "/") + ".py")
    return names


def _env_files(workspace: Workspace, clues: Clues, code: str) -> set[str]:
    """The files of variables that the `code` behind the failure may have looked for.

    Such a search goes up from the working folder, or from the module that makes it.
    """
    text = f"{clues.text}\n{code}"
    names = set(re.findall(_ENV_FILE_NAME, text))
    if re.search(_LOADS_ENV_FILES, text):
        names.update(_ENV_FILES)
    starts = {workspace.gate.config.folder, *map(parent, clues.sources)}
    starts.update(map(parent, filter(workspace.tree.find, stack_paths(workspace, clues.printed))))
    folders = {folder for start in starts for folder in ancestors(start)}
    return {child(folder, name) for folder in folders for name in names}


def _is_only_in_checkout(workspace: Workspace, path: str) -> bool:
    if not _NEVER_HINTED.isdisjoint(path.split("/")):
        return False
    if not os.path.exists(workspace.gate.context.repository.root / path):
        return False
    supplied = list(workspace.lent)
    if workspace.gate.engine.image:
        supplied.extend(NEVER_LENT)
    if any(f"{path}/".startswith(f"{folder}/") for folder in supplied):
        return False
    return not os.path.exists(workspace.files / path)


def _untracked_places(workspace: Workspace, path: str) -> list[str]:
    """The folders on the way to a path that the tree lacks, the outermost first, and the path."""
    places = (place for place in reversed(ancestors(path)) if place)
    return [place for place in places if not workspace.tree.holds(place)]


def _first_of(paths: Iterable[str], wanted: set[str]) -> str | None:
    return next((path for path in paths if path in wanted), None)
