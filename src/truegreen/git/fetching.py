"""The command that brings in what a clone lacks."""

import re
import shlex

from truegreen.git.repository import Repository


def fetch_command(repository: Repository, revision: str) -> str:
    """The `git fetch` that would bring `revision` with its history, for a hint.

    A CI's clone has one branch, so `--unshallow` alone would bring no other.
    """
    words = ["git", "fetch"]
    if repository.shallow:
        words.append("--unshallow")
    name = re.split(r"[~^]|@\{", revision)[0]
    words.extend(_remote_and_refspecs(repository, name))
    return shlex.join(words)


def _remote_and_refspecs(repository: Repository, name: str) -> list[str]:
    remotes = list(repository.remotes())
    short_name = name.removeprefix("refs/").removeprefix("remotes/")
    for remote in remotes:
        if short_name.startswith(f"{remote}/"):
            return [remote, _tracking_refspec(remote, short_name.removeprefix(f"{remote}/"))]
    remote = _default_remote(remotes)
    if repository.resolve(name or "HEAD"):
        return [remote]
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        return [remote, name]
    if re.fullmatch(r"[0-9a-f]{7,}", name):  # A remote cannot be asked for a short id.
        return [remote, _tracking_refspec(remote, "*")]
    return [remote, f"{name}:{name}"]


def _tracking_refspec(remote: str, branch: str) -> str:
    if branch == "HEAD":
        return f"+HEAD:refs/remotes/{remote}/HEAD"
    return f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"


def _default_remote(remotes: list[str]) -> str:
    if not remotes or "origin" in remotes:
        return "origin"
    return remotes[0]
