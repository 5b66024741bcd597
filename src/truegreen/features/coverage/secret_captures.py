"""Hides secrets in captures, which hold each script as it ran, with what a bundler put into it."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.model.captures import TEXTS
from truegreen.state.files import walk, write_atomically
from truegreen.state.secrets import SECRETS, Secrets

# It is valid in a string and in a name, and is base64 for `www`.
_FILLER = b"d3"


def hide_in_captures(folder: Path, tree: Tree) -> None:
    """Blank the secrets in every file below `folder`.

    The captures can still be measured: every offset holds, and a text is still named by its digest.
    """
    paths = [Path(entry) for entry in walk(folder) if entry.is_file(follow_symlinks=False)]
    if not any(SECRETS.spans(path.read_bytes(), pieces=False) for path in paths):
        return
    secrets = Secrets(_safe_to_blank(tree))
    new_names = _hide_in_texts(secrets, [path for path in paths if path.parent.name == TEXTS])
    for path in paths:
        if path.parent.name == TEXTS:
            continue
        content = _blanked(secrets, path.read_bytes())
        for old, new in new_names.items():
            content = content.replace(old.encode(), new.encode())
        write_atomically(path, content)


def _hide_in_texts(secrets: Secrets, paths: Iterable[Path]) -> dict[str, str]:
    """Return the new name of each text that has changed."""
    new_names = {}
    for path in paths:
        content = path.read_bytes()
        hidden = _blanked(secrets, content)
        if hidden == content:
            continue
        new_names[path.name] = hashlib.sha256(hidden).hexdigest()
        write_atomically(path.with_name(new_names[path.name]), hidden)
        path.unlink()
    return new_names


def _safe_to_blank(tree: Tree) -> set[str]:
    """A count must stay a number, and a script must go on matching its source in the tree."""
    values = {value for value in SECRETS.values if not value.isdigit()}
    for _, content in tree.read_files(path for path in tree.blobs if path not in tree.submodules):
        values = {value for value in values if os.fsencode(value) not in content}
    return values


def _blanked(secrets: Secrets, content: bytes) -> bytes:
    """Each secret gives way to as many characters as it has UTF-16 units, which V8 counts in."""
    for start, end in reversed(secrets.spans(content, pieces=False)):
        secret = content[start:end].decode(errors="replace")
        units = len(secret.encode("utf-16-le")) // 2
        content = content[:start] + (_FILLER * units)[:units] + content[end:]
    return content
