"""Keeps a plain command from testing a development server."""

from truegreen.check.subject import Subject
from truegreen.model.verdict import Diagnostic
from truegreen.runners import reused_server as configs
from truegreen.sandbox.host_ports import host_ports


def reused_server(subject: Subject) -> Diagnostic | None:
    """Only a gate with the host's network can reach one."""
    if subject.engine.name != "none" and subject.network != "host":
        return None
    repository = subject.session.repository
    return configs.reused_server(
        subject.session.tree,
        subject.kinds.named_code().used,
        lambda: host_ports([repository.root, *repository.other_worktrees()]).in_checkout,
    )
