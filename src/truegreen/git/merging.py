"""Merges two edits of one file, and reads patches."""

import tempfile
from pathlib import Path

from truegreen.git.git import fields
from truegreen.git.repository import Repository
from truegreen.git.store import Store

# `merge-file` exits with the number of conflicts, up to 127, and with 255 for a binary file.
_ANY_OUTCOME = (*range(128), 255)


def merged(store: Store, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`base` with both edits. None if they meet, or if it is no text."""
    with tempfile.TemporaryDirectory(dir=store.folder, prefix="merge-") as folder:
        files = []
        for name, content in {"ours": ours, "base": base, "theirs": theirs}.items():
            Path(folder, name).write_bytes(content)
            files.append(f"{folder}/{name}")
        merge = store.git().start("merge-file", "--stdout", "--quiet", *files)
        content = merge.output(ok=_ANY_OUTCOME)
    if merge.process.returncode:
        return None
    return content


def paths_in_patch(repository: Repository, patch: Path) -> list[str]:
    """The paths that a patch changes."""
    if not patch.stat().st_size:
        return []
    counts = repository.git.run("apply", "--numstat", "-z", "--whitespace=nowarn", str(patch))
    return [line.split("\t", 2)[-1] for line in fields(counts)]
