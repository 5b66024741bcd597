"""The command that brings in what a clone lacks."""

import re
import shlex

from truegreen.git.repository import Repository


def fetch_command(repository: Repository, revision: str) -> str:
    """For `revision` with its history. A CI's clone has one branch, so `--unshallow` alone would bring no other."""
    remotes = list(repository.remotes())
    name = re.split(r"[~^]|@\{", revision)[0]
    short = name.removeprefix("refs/").removeprefix("remotes/")
    remote = next((known for known in remotes if short.startswith(f"{known}/")), None)
    if remote:
        branch = short.removeprefix(f"{remote}/")
        wanted = [f"+{'HEAD' if branch == 'HEAD' else f'refs/heads/{branch}'}:refs/remotes/{short}"]
    elif repository.resolve(name or "HEAD"):
        wanted = []
    elif re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        wanted = [name]
    elif re.fullmatch(r"[0-9a-f]{7,}", name):  # A remote cannot be asked for a short id.
        wanted = ["+refs/heads/*:refs/remotes/{}/*"]
    else:
        wanted = [f"{name}:{name}"]
    remote = remote or ("origin" if "origin" in remotes or not remotes else remotes[0])
    deeper = ["--unshallow"] if repository.shallow else []
    return shlex.join(
        ["git", "fetch", *deeper, remote, *(spec.replace("{}", remote) for spec in wanted)]
    )
