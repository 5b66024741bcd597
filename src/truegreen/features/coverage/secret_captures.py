"""Hides secrets in coverage captures, which hold each script as it ran, with what a bundler wrote into it."""

import hashlib
import os
from pathlib import Path

from truegreen.git.tree import Tree
from truegreen.model.captures import TEXTS
from truegreen.state.files import walk, write_atomically
from truegreen.state.secrets import SECRETS, Secrets


def hide_in_captures(folder: Path, tree: Tree) -> None:
    """They can still be measured: every offset holds, and a text is still named by its digest."""
    paths = [Path(entry) for entry in walk(folder) if entry.is_file(follow_symlinks=False)]
    if not any(SECRETS.spans(path.read_bytes(), pieces=False) for path in paths):
        return
    secrets = Secrets(_outside_the_tree(tree))
    renamed = {}
    for path in paths:
        if (
            path.parent.name == TEXTS
            and (hidden := _blanked(secrets, path.read_bytes())) != path.read_bytes()
        ):
            renamed[path.name] = hashlib.sha256(hidden).hexdigest()
            write_atomically(path.with_name(renamed[path.name]), hidden)
            path.unlink()
    for path in paths:
        if path.parent.name != TEXTS:
            content = _blanked(secrets, path.read_bytes())
            for old, new in renamed.items():
                content = content.replace(old.encode(), new.encode())
            write_atomically(path, content)


def _outside_the_tree(tree: Tree) -> set[str]:
    """A script must go on matching its source, and a count must stay a number."""
    values = {value for value in SECRETS.values if not value.isdigit()}
    for _, content in tree.read_files(path for path in tree.blobs if path not in tree.submodules):
        values = {value for value in values if os.fsencode(value) not in content}
    return values


def _blanked(secrets: Secrets, content: bytes) -> bytes:
    """V8 counts in UTF-16 units. The filler is valid in a string and in a name, and is base64 for `www`."""
    for start, end in reversed(secrets.spans(content, pieces=False)):
        units = len(content[start:end].decode(errors="replace").encode("utf-16-le")) // 2
        content = content[:start] + (b"d3" * units)[:units] + content[end:]
    return content
