"""Where CI can get this very truegreen. It is never asked for by name alone: a registry may hold another's package."""

import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct

from truegreen.git.history import History
from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.setup.workflow.parts import expression, text
from truegreen.state.codec import loads


class _Origin(Struct):
    """What pip and uv record of an install from a URL or a path."""

    url: str
    vcs_info: dict[str, str] = {}


def source_url(given: str | None, root: Path, tree: Tree) -> str | None:
    """A URL for pip. `given` is one already, or a path in the tree."""
    if given is None:
        return _own_source(root, tree)
    if re.match(r"[a-z+]+://", given):
        if re.match(r"[a-z+]*https?://[^/]*@", given):
            hint = (
                "Leave --source out, and put the URL into the repository's secret TRUEGREEN_SOURCE."
            )
            raise Refusal(
                Diagnostic(
                    "workflow-source", "--source holds credentials, which would be committed", hint
                )
            )
        return text(given)
    if found := _in_tree(Path(given), root, tree):
        return found
    hint = "Give a URL such as git+https://HOST/PATH@COMMIT, or commit a wheel and give its path."
    raise Refusal(
        Diagnostic(
            "workflow-source", f"--source: {given} is neither a URL nor in this repository", hint
        )
    )


def _own_source(root: Path, tree: Tree) -> str | None:
    try:
        origin = loads(distribution("truegreen").read_text("direct_url.json") or "", _Origin)
    except (PackageNotFoundError, ValueError):
        return None
    commit = origin.vcs_info.get("commit_id")
    if not origin.url.startswith("file:"):
        url = _public(origin.url)
        return url and (f"git+{url}@{commit}" if commit else url)
    path = Path(unquote(urlsplit(origin.url).path))
    return _in_tree(path, root, tree) or _upstream(path, commit or "HEAD")


def _in_tree(path: Path, root: Path, tree: Tree) -> str | None:
    if not (path := path.resolve()).is_relative_to(root):
        return None
    inside = path.relative_to(root).as_posix()
    is_there = inside == "." or tree.holds(inside)
    return (
        f"file://{expression('github.workspace')}/{quote(inside)}".removesuffix("/.")
        if is_there
        else None
    )


def _upstream(clone: Path, revision: str) -> str | None:
    """A remote of truegreen's own clone that has the commit."""
    with suppress(Refusal, OSError):
        repository = Repository.at(clone)
        history, commit = History(repository), repository.resolve(revision)
        for name, url in repository.remotes().items() if repository.root == clone.resolve() else ():
            if (
                commit
                and (public := _public(url))
                and not history.commits(commit, history.remote_tips(name))
            ):
                return f"git+{public}@{commit}"
    return None


def _public(url: str) -> str | None:
    """Over HTTPS and with no credentials, since the runner has no key and the workflow is committed."""
    found = re.fullmatch(r"https://(?:[^/]*@)?([^/]+)/([^?]+)", url) or re.fullmatch(
        r"ssh://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)|[\w.-]+@([\w.-]+):(.+)", url
    )
    return text("https://" + "/".join(filter(None, found.groups()))) if found else None
