"""Drafts of a user's files. Each is written whole, and then takes its file's place in one step."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from truegreen.state.folders import folder_name, state_home


@contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """A free name in this folder. Whatever still has that name at the end is removed."""
    draft = folder / f"{_prefix()}{os.urandom(6).hex()}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Remove the drafts that a kill has left in this folder. No other run may be writing any."""
    for draft in list(folder.glob(f"{_prefix()}*")):
        draft.unlink(missing_ok=True)


def flush(draft: Path) -> None:
    """Wait until the disk has it, so that a power cut cannot leave an empty file in its place."""
    with draft.open("rb") as file:
        os.fsync(file.fileno())


def _prefix() -> str:
    """Runs with another state folder share no lock with ours, so they must share no drafts."""
    return f".truegreen-draft-{folder_name(state_home())}-"
