"""Finds the programs of this machine that a service may run, whose identity is its version."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from truegreen.config.services import Service
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child, parent
from truegreen.project.installed import toolchain

_WORD = re.compile(r"[\w.+*/@-]+")
_COMMENT = re.compile(r"^\s*#(?!!).*", re.MULTILINE)
_SHELL_LINE = re.compile(r"#!.*\b(ba|da|z|k)?sh\b")


def programs_of(service: Service, tree: Tree, path: Sequence[Path]) -> dict[str, Path]:
    """Each program that any word could mean: of its commands, or of the scripts that they name.

    A name is looked for on `path`, and in each folder that a word spells, as in `PATH=/x/*/bin`.
    """
    words = _words_of(service, tree)
    programs = {}
    folders = []
    for place in _spelled_places(words):
        if os.path.isdir(place):
            folders.append(Path(place))
        elif os.access(place, os.X_OK):
            programs[place] = Path(place)
    for name in sorted({basename(word) for word in words} - {""}):
        if found := toolchain.which(name, path):
            programs[name] = found
        for folder in folders:
            if found := toolchain.which(name, [folder]):
                programs[str(found)] = found
    return programs


def _words_of(service: Service, tree: Tree) -> set[str]:
    texts = [service.set_env.get("PATH", "")]
    for command in service.commands:
        texts.append(command if isinstance(command, str) else " ".join(command))
    waiting = [("", text) for text in texts]
    words: set[str] = set()
    scripts: set[str] = set()
    while waiting:
        folder, text = waiting.pop()
        new_words = _WORD.findall(text)
        words.update(new_words)
        for path in set(_paths_meant(new_words, folder, tree)) - scripts:
            scripts.add(path)
            script = tree.read(path).decode(errors="replace")
            if path.endswith(".sh") or _SHELL_LINE.match(script):
                waiting.append((parent(path), _COMMENT.sub("", script)))
    return words


def _paths_meant(words: Iterable[str], folder: str, tree: Tree) -> Iterator[str]:
    """The files of the tree that these words name, from the root or from a script's folder."""
    for word in words:
        for start in ("", folder):
            path = os.path.normpath(child(start, word.lstrip("/")))
            if path in tree.blobs and path not in tree.submodules:
                yield path


def _spelled_places(words: Iterable[str]) -> list[str]:
    """The paths of this machine that the words spell. `/*` is a comment, and names none."""
    absolute = [word for word in words if re.match(r"/\w", word)]
    places = {os.path.normpath(place) for word in absolute for place in glob.glob(word)}
    return sorted(place for place in places if not place.startswith(("/dev", "/proc")))
