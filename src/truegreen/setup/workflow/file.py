"""Writes the workflow, and never over what the user has edited."""

import hashlib
import io
import re
from contextlib import suppress
from pathlib import Path

from msgspec import structs
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import LiteralScalarString

from truegreen.check.session import Session
from truegreen.context.request import Request
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.setup.workflow.jobs import FOLDER, Workflow
from truegreen.setup.workflow.machine import Machine
from truegreen.setup.workflow.parts import Options
from truegreen.state.codec import dumps, loads
from truegreen.state.files import write_atomically

USUAL_PATH = f"{FOLDER}/truegreen.yml"
_HEAD = "# Written by `truegreen ci`. Run that again when the config, a runtime or a package manager changes.\n"
_SEAL = "# It will not replace this file once you have edited it. Checksum: {}\n"


class WorkflowFiles:
    """The workflow, and the one that calls it weekly. `given` are the options on the command line.

    The other options stay as they were.
    """

    def __init__(self, given: dict[str, object], path: Path | None) -> None:
        session = Session(Request())
        if not (session.policy.gates or session.policy.rules or session.policy.guards):
            raise Refusal(
                Diagnostic(
                    "nothing-to-check", "there is no gate to check", "Run `truegreen init` first."
                )
            )
        root = session.repository.root
        path = path.absolute() if path else root / USUAL_PATH
        self.main = _File(path, root)
        self.weekly = _File(path.with_stem(f"{path.stem}-weekly"), root)
        options = structs.replace(_remembered(self.main.old or ""), **given)
        machine = Machine(session, options)
        workflow = Workflow(
            session.policy,
            machine,
            options,
            options.branch or _main_branch(session),
            self.main.name,
        )
        self.main.text = _sealed(f"# Options: {dumps(options)}\n{_yaml(workflow.document())}")
        self.weekly.text = _sealed(_yaml(workflow.weekly_document()))
        self.notes = list(machine.notes())

    def save(self, *, force: bool) -> str:
        """Returns what to tell the user."""
        stale = [file for file in (self.main, self.weekly) if file.old != file.text]
        if not stale:
            return f"{self.main.name} is up to date."
        for file in stale:
            if file.is_edited and not force:
                message = "this file was edited, or was not written by `truegreen ci`"
                hint = "Compare it with `truegreen ci --print`, replace it with --force, or name another with --output."
                raise Refusal(Diagnostic("workflow-edited", message, hint, file.name))
        for file in stale:
            write_atomically(file.path, file.text)
        return f"Wrote {' and '.join(file.name for file in stale)}. Commit that, and make `verdict` a required check."


class _File:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(root) if path.is_relative_to(root) else path)
        self.old = path.read_text("utf-8-sig", errors="replace") if path.exists() else None
        self.text = ""

    @property
    def is_edited(self) -> bool:
        return self.old is not None and self.old != _sealed(self.old.split("\n", 2)[-1])


def _sealed(body: str) -> str:
    return _HEAD + _SEAL.format(hashlib.sha256(body.encode()).hexdigest()[:16]) + body


def _remembered(text: str) -> Options:
    with suppress(ValueError):
        return loads("".join(re.findall(r"(?m)^# Options: (.*)", text)[:1]), Options)
    return Options()


def _main_branch(session: Session) -> str:
    repository = session.repository

    def target(ref: str) -> str:
        return repository.git.text("symbolic-ref", "-q", ref, ok=(0, 1))

    usual = (
        name
        for place in ("remotes/origin", "heads")
        for name in ("main", "master")
        if repository.resolve(f"refs/{place}/{name}")
    )
    default = target("refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    return default or next(usual, None) or target("HEAD").removeprefix("refs/heads/") or "main"


def _yaml(document: dict[str, object]) -> str:
    writer, stream = YAML(), io.StringIO()
    writer.width = 10_000
    writer.indent(sequence=4, offset=2)
    writer.dump(_styled(document), stream)
    head, jobs = stream.getvalue().split("\njobs:\n")
    return f"{head}\n\njobs:" + re.sub(r"(?m)^  \w", r"\n\g<0>", jobs)


def _styled(value: object) -> object:
    """A copy that shares nothing, since YAML would write an alias. Steps and scripts come last."""
    if isinstance(value, dict):
        return {
            key: _styled(value[key])
            for key in sorted(value, key=lambda key: key in ("steps", "run"))
        }
    if isinstance(value, list):
        items = CommentedSeq(map(_styled, value))
        if not any(isinstance(item, dict) for item in value):
            items.fa.set_flow_style()
        return items
    return LiteralScalarString(f"{value}\n") if isinstance(value, str) and "\n" in value else value
