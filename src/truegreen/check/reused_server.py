"""Keeps a command that starts Playwright from testing a development server, where no probe of ours is in the run."""

import re

from truegreen.check.subject import Subject
from truegreen.model.paths import basename
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.host_ports import host_ports


def reused_server(subject: Subject) -> Diagnostic | None:
    """A gate has `CI` set, so a config that reuses servers only outside CI is sound."""
    if not subject.engine.shares_host_network(subject.network):
        return None
    tree, repository = subject.session.tree, subject.session.repository
    configs = (
        path for path in subject.kinds.named_code().used if basename(path).startswith("playwright.")
    )
    for path, content in tree.read_files(sorted(filter(tree.find, configs))):
        if re.search(rb"reuseExistingServer: *true", content):
            ports = host_ports([repository.root, *repository.other_worktrees()]).in_checkout
            if named := [port for port in ports if re.search(rb"\b%d\b" % port, content)]:
                message = f"Playwright would test the server on port {named[0]}, which shows your working tree"
                hint = "Stop it, or write `reuseExistingServer: !process.env.CI`."
                return Diagnostic("server-reused", message, hint, path)
    return None
