"""After a failure, names what the gate seems to have looked for and the sandbox withheld."""

import json
import os
import re
from collections.abc import Iterator

from truegreen.check.subject import Subject
from truegreen.check.variable_hints import variable_hints
from truegreen.config.gates import TestGate
from truegreen.execute.endings import tail
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.plan import GateEntry
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.project.installed.dependencies import NEVER_LENT

_USUAL_FILES = (".env", ".env.local", ".env.test", ".env.test.local")
_NO_NETWORK = re.compile(
    r"ENOTFOUND|EAI_AGAIN|ENETUNREACH|Network is unreachable|name resolution|not resolve host"
)
_NOBODY_LISTENS = re.compile(r"ECONNREFUSED|ERR_CONNECTION_REFUSED|Connection refused")
_MOST = 5


def withheld(subject: Subject, entry: GateEntry) -> list[Diagnostic]:
    """Look for names in the log, the command, the failures and the failed tests' sources."""
    tree, gate = subject.session.tree, subject.gate
    failed = [test for test in entry.tests if test.status in (Verdict.FAIL, Verdict.INCOMPLETE)][
        :_MOST
    ]
    run = () if isinstance(gate, TestGate) else gate.run
    words = [run] if isinstance(run, str) else list(run)
    scripts = [child(gate.folder, word) for word in " ".join(words).split()]
    sources = [
        path
        for path in (*(test.file for test in failed), *scripts)
        if tree.find(path) and path not in tree.submodules
    ]
    printed = "\n".join(
        [tail(subject.workspace.log, 500), *(f.message for test in failed for f in test.failures)]
    )
    text = "\n".join(
        [printed, *words, *(tree.read(path).decode(errors="replace") for path in sources)]
    )
    hints = list(_files(subject, text, {"", gate.folder, *map(parent, sources)}))[:_MOST]
    hints += variable_hints(subject, text, printed, sources)
    if subject.engine.is_isolated and subject.network == "none" and _NO_NETWORK.search(printed):
        hint = f'If it must have one, add network = "private" under [gates.{subject.name}].'
        hints.append(
            Diagnostic("network-withheld", "the gate has no network but its own loopback", hint)
        )
    elif (
        subject.engine.is_isolated and subject.network != "host" and _NOBODY_LISTENS.search(printed)
    ):
        hint = f'If it needs a service that runs here, add network = "host" under [gates.{subject.name}].'
        hints.append(
            Diagnostic("loopback-private", "the gate's localhost is not this machine's", hint)
        )
    if (
        gate.browses
        and "ERR_NAME_NOT_RESOLVED" in printed
        and (ports := subject.workspace.host_ports.in_checkout)
    ):
        message = f"Chromium was kept from port {', '.join(map(str, ports))}, where a server runs in your checkout"
        hints.append(
            Diagnostic(
                "server-withheld",
                message,
                "Stop it, or have the gate start its own on a free port.",
            )
        )
    config, root = subject.session.policy.sandbox, subject.session.repository.root
    if (
        subject.engine.image
        and not config.setup
        and any((root / name).exists() for name in NEVER_LENT)
    ):
        hint = 'If the image lacks them, put a command such as setup = "npm ci" under [sandbox].'
        hints.append(
            Diagnostic(
                "setup-missing",
                "a container is not lent the packages that are installed here",
                hint,
            )
        )
    return hints


def _files(subject: Subject, text: str, folders: set[str]) -> Iterator[Diagnostic]:
    tree = subject.session.tree
    repository, lent = subject.session.repository, subject.toolset.dependencies
    text = text.replace(f"{subject.workspace.root}/", "")
    names = {
        word.rstrip(".")
        for word in re.findall(r"[\w@+.-][\w@+./-]{2,200}", text)
        if re.search(r"[./]", word)
    }
    names |= {
        name.replace(".", "/") + ".py" for name in re.findall(r"No module named '([\w.]+)'", text)
    }
    names |= set(_USUAL_FILES) if re.search(r"dotenv|env-file|import\.meta\.env", text) else set()
    places = folders | {child(folder, "src") for folder in folders}
    paths = {
        os.path.normpath(child(folder, name)) + ending
        for folder in places
        for name in names
        for ending in ("", ".js", ".ts")
    }
    supplied = (
        *lent.folders,
        *lent.files,
        *lent.environments,
        *(NEVER_LENT if subject.engine.image else ()),
    )
    present = [
        path
        for path in sorted(paths)
        if not {"..", ".", ".git", "__pycache__", ""} & set(path.split("/"))
        and os.path.exists(repository.root / path)
        and not f"{path}/".startswith(tuple(f"{folder}/" for folder in supplied))
        and not os.path.exists(subject.workspace.files / path)
    ]
    above = {
        path: [folder for folder in reversed(ancestors(path)) if not tree.holds(folder)]
        for path in present
    }
    asked = sorted(
        {folder for folders in above.values() for folder in folders if folder} | set(present)
    )
    ignored = repository.ignored(asked) if present else []
    # A generated folder is named whole, or each run would find only its next file.
    for path in dict.fromkeys(
        next((one for one in above[path] if one in ignored), path) for path in present
    ):
        if path in ignored:
            line = f"lend = {json.dumps([*subject.session.policy.sandbox.lend, path], ensure_ascii=False)}"
            hint = f"If the gate needs it, put {line} under [sandbox], or build it in a gate that this one needs."
            yield Diagnostic(
                "file-withheld", "git ignores this path, so the gate did not see it", hint, path
            )
        elif subject.session.request.staged:
            message = "this path is on disk but not staged, so the gate did not see it"
            yield Diagnostic("file-withheld", message, "If the gate needs it, `git add` it.", path)
