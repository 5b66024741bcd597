"""Tells whether a runner that a plain command starts would test a development server.

No probe of ours is in such a run, so only the runner's config can show it.
"""

import re
from collections.abc import Callable, Iterable

from truegreen.git.tree import Tree
from truegreen.model.paths import basename
from truegreen.model.verdict import Diagnostic

# A gate has `CI` set, so a config that reuses servers only outside CI is sound.
_ALWAYS_REUSES = rb"reuseExistingServer: *true"


def reused_server(
    tree: Tree, named: Iterable[str], ports_in_checkout: Callable[[], Iterable[int]]
) -> Diagnostic | None:
    """Look among the files that a command names for a config that reuses a running server.

    `ports_in_checkout` gives the ports of servers that run in the user's working trees. It is
    slow, and is called only for a config that asks for reuse.
    """
    configs = [path for path in named if basename(path).startswith("playwright.")]
    for path, content in tree.read_files(sorted(filter(tree.find, configs))):
        if not re.search(_ALWAYS_REUSES, content):
            continue
        for port in ports_in_checkout():
            if re.search(rb"\b%d\b" % port, content):
                return _diagnostic(path, port)
    return None


def _diagnostic(path: str, port: int) -> Diagnostic:
    message = f"Playwright would test the server on port {port}, which shows your working tree"
    hint = "Stop it, or write `reuseExistingServer: !process.env.CI`."
    return Diagnostic("server-reused", message, hint, path)
