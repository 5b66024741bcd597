"""Where CI can get this very truegreen.

It is never asked for by name alone: a registry may hold another's package under that name.
"""

import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import quote

from truegreen.git.history import History
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.origins import ORIGIN_FILE, parse_origin
from truegreen.setup.workflow.parts import expression, plain_text

# The forms of a repository's address. Each gives its host and its path.
_ADDRESSES = (
    r"https://(?:[^/]*@)?([^/]+)/([^?]+)",
    r"ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)",
    r"[\w.-]+@([\w.-]+):(.+)",
)


def source_url(given: str | None, root: Path, tree: Tree) -> str | None:
    """A URL for pip. `given` is one already, or a path in the tree."""
    if given is None:
        return _own_source(root, tree)
    if re.match(r"[a-z+]*https?://[^/]*@", given):
        message = "--source holds credentials, which would be committed"
        hint = "Leave --source out, and put the URL into the repository's secret TRUEGREEN_SOURCE."
        raise Refusal(Diagnostic("workflow-source", message, hint))
    if re.match(r"[a-z+]+://", given):
        return plain_text(given)
    if url := _url_in_tree(Path(given).resolve(), root, tree):
        return url
    message = f"--source: {given} is neither a URL nor in this repository"
    hint = "Give a URL such as git+https://HOST/PATH@COMMIT, or commit a wheel and give its path."
    raise Refusal(Diagnostic("workflow-source", message, hint))


def _own_source(root: Path, tree: Tree) -> str | None:
    try:
        origin = parse_origin(distribution("truegreen").read_text(ORIGIN_FILE))
    except PackageNotFoundError:
        return None
    if origin is None:
        return None
    commit = origin.vcs_info.get("commit_id")
    if origin.url.startswith("file:"):
        return _url_in_tree(origin.path, root, tree) or _upstream(origin.path, commit or "HEAD")
    url = _public(origin.url)
    if url and commit:
        return f"git+{url}@{commit}"
    return url


def _url_in_tree(path: Path, root: Path, tree: Tree) -> str | None:
    if not path.is_relative_to(root):
        return None
    workspace = "file://" + expression("github.workspace")
    if path == root:
        return workspace
    inside = path.relative_to(root).as_posix()
    if not tree.holds(inside):
        return None
    return f"{workspace}/{quote(inside)}"


def _upstream(clone: Path, revision: str) -> str | None:
    """A remote of truegreen's own clone that has the commit."""
    try:
        repository = Repository.at(clone)
        commit = repository.resolve(revision)
        if not commit or repository.root != clone:
            return None
        history = History(repository)
        for name, url in repository.remotes().items():
            public = _public(url)
            if public and not history.commits(commit, history.remote_tips(name)):
                return f"git+{public}@{commit}"
    except (Refusal, OSError):
        return None
    return None


def _public(url: str) -> str | None:
    """The address over HTTPS and without credentials.

    The runner has no SSH key, and the workflow is committed.
    """
    for form in _ADDRESSES:
        if found := re.fullmatch(form, url):
            return plain_text(f"https://{found[1]}/{found[2]}")
    return None
