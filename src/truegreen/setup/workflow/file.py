"""Writes the workflow, and never over what the user has edited."""

import hashlib
import re
from pathlib import Path

from msgspec import structs

from truegreen.context.request import Request
from truegreen.context.tree import open_context
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.setup.plugins import GuardGates
from truegreen.setup.workflow.jobs import FOLDER, Workflow
from truegreen.setup.workflow.machine import CiMachine
from truegreen.setup.workflow.parts import Options
from truegreen.setup.workflow.yaml_text import yaml_text
from truegreen.state.codec import dumps, loads
from truegreen.state.files import write_atomically

USUAL_PATH = f"{FOLDER}/truegreen.yml"
_HEAD = (
    "# Written by `truegreen ci`."
    " Run that again when the config, a runtime or a package manager changes.\n"
    "# It will not replace this file once you have edited it. Checksum: {}\n"
)


class WorkflowFile:
    """One workflow: what its file holds now, and what it should."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self.name = str(path)
        if path.is_relative_to(root):
            self.name = str(path.relative_to(root))
        self.old_text: str | None = None
        if path.exists():
            self.old_text = path.read_text("utf-8-sig", errors="replace")
        self.text = ""

    @property
    def is_edited(self) -> bool:
        """Whether the file exists, and its checksum does not vouch for it."""
        if self.old_text is None:
            return False
        body = self.old_text.split("\n", _HEAD.count("\n"))[-1]
        return self.old_text != _with_head(body)


class WorkflowFiles:
    """The workflow, and the one that calls it weekly.

    `given` are the options on the command line. The others stay as they were last written.
    """

    def __init__(
        self, given: dict[str, object], path: Path | None, guard_gates: GuardGates
    ) -> None:
        context = open_context(Request())
        policy = context.policy
        if not (policy.gates or policy.rules or policy.guards):
            hint = "Run `truegreen init` first."
            raise Refusal(Diagnostic("nothing-to-check", "there is no gate to check", hint))
        root = context.repository.root
        path = (path or root / USUAL_PATH).absolute()
        self.main = WorkflowFile(path, root)
        self.weekly = WorkflowFile(path.with_stem(f"{path.stem}-weekly"), root)

        options = structs.replace(_remembered_options(self.main.old_text or ""), **given)
        machine = CiMachine(context, guard_gates(policy.guards).values(), options)
        branch = options.branch or _main_branch(context.repository)
        workflow = Workflow(policy, machine, options, branch, self.main.name)
        body = yaml_text(workflow.document())
        self.main.text = _with_head(f"# Options: {dumps(options)}\n{body}")
        self.weekly.text = _with_head(yaml_text(workflow.weekly_document()))
        self.notes = list(machine.notes())

    def save(self, *, force: bool) -> str:
        """Writes the files that are out of date, or none of them. Returns what to tell the user."""
        stale = [file for file in (self.main, self.weekly) if file.old_text != file.text]
        if not stale:
            return f"{self.main.name} is up to date."
        for file in stale:
            if file.is_edited and not force:
                message = "this file was edited, or was not written by `truegreen ci`"
                hint = (
                    "Compare it with `truegreen ci --print`, replace it with --force,"
                    " or name another with --output."
                )
                raise Refusal(Diagnostic("workflow-edited", message, hint, file.name))
        for file in stale:
            write_atomically(file.path, file.text)
        names = " and ".join(file.name for file in stale)
        return f"Wrote {names}. Commit that, and make `verdict` a required check."


def _with_head(body: str) -> str:
    checksum = hashlib.sha256(body.encode()).hexdigest()[:16]
    return _HEAD.format(checksum) + body


def _remembered_options(text: str) -> Options:
    line = re.search(r"(?m)^# Options: (.*)", text)
    if line is None:
        return Options()
    try:
        return loads(line[1], Options)
    except ValueError:
        return Options()


def _main_branch(repository: Repository) -> str:
    """Origin's default, or else one of a usual name, or else the current one."""
    if default := _target(repository, "refs/remotes/origin/HEAD"):
        return default.removeprefix("refs/remotes/origin/")
    for place in ("remotes/origin", "heads"):
        for name in ("main", "master"):
            if repository.resolve(f"refs/{place}/{name}"):
                return name
    return _target(repository, "HEAD").removeprefix("refs/heads/") or "main"


def _target(repository: Repository, ref: str) -> str:
    return repository.git.text("symbolic-ref", "-q", ref, ok=(0, 1))
