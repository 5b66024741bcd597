"""The files on which `sandbox.setup` depends. It runs again when one of them changes."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from truegreen.config.globs import matcher
from truegreen.config.schema import Sandbox
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, child, parent
from truegreen.project import manifests
from truegreen.project.managers import ALL_JS_LOCKFILES, ALL_PYTHON_LOCKFILES
from truegreen.project.package_json import manifests_in
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# What package managers read, in any folder.
_INPUT_NAMES = (
    *manifests.JS_MANIFESTS,
    *manifests.PYTHON_MANIFESTS,
    *manifests.PYTHON_VERSION_FILES,
    manifests.PNPM_WORKSPACE,
    *ALL_JS_LOCKFILES,
    *ALL_PYTHON_LOCKFILES,
    "import_map.json",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pnpmfile.cjs",
    "Pipfile",
    "uv.toml",
    "poetry.toml",
)
_INPUT_PATTERNS = (
    *map(re.escape, _INPUT_NAMES),
    r"pylock[^/]*\.toml",
    r"[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)",
    r"requirements/[^/]*\.txt",
    r"patches/.*\.patch",
    r"[^/]*\.prisma",
)
_USUAL_INPUT = re.compile(rf"(?:.*/)?(?:{'|'.join(_INPUT_PATTERNS)})", re.DOTALL)
_INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")
_SCRIPT_SUFFIXES = (".sh", ".bash", ".js", ".cjs", ".mjs", ".ts", ".py")


class _Script(NamedTuple):
    """Code that the set-up may run, and the folder of the file that holds it."""

    folder: str
    text: str


class SetupInputs:
    """Manifests, lockfiles, patches, the files that scripts name, and `setup_inputs`."""

    def __init__(self, config: Sandbox, tree: Tree, cache: Cache) -> None:
        setup = config.setup or ()
        command = setup if isinstance(setup, str) else " ".join(setup)
        version = code_digest("sandbox/containers/setup_inputs.py", "project/package_json.py")
        known = BlobCache(cache, "setup inputs", version, list[str])
        named = known.fetch(digest(command, tree.id), lambda: _named_files(tree, command))
        self._named = {*named, *tree.submodules}
        self._is_declared = matcher(config.setup_inputs)
        files = [(path, blob) for path, blob in tree.blobs.items() if self.uses(path)]
        # A digest of the command and of all these files.
        self.identity = digest(setup, files)

    def uses(self, path: str) -> bool:
        """Whether a change at this path calls for a new install."""
        if path in self._named or _USUAL_INPUT.fullmatch(path):
            return True
        return self._is_declared(path)


def _named_files(tree: Tree, command: str) -> list[str]:
    """The files that the command or an install script names, and that those name in turn."""
    waiting = [_Script("", command), *_package_scripts(tree, command)]
    found: set[str] = set()
    while waiting:
        new = _files_named_by(waiting.pop(), tree) - found
        found.update(new)
        scripts = [path for path in new if _is_script(path, tree)]
        for path, content in tree.read_files(scripts):
            waiting.append(_Script(parent(path), content.decode(errors="replace")))
    return sorted(found)


def _package_scripts(tree: Tree, command: str) -> Iterator[_Script]:
    """The scripts of each `package.json` that the set-up may run, or that those may."""
    for folder, manifest in manifests_in(tree):
        unseen = dict(manifest.table("scripts"))
        names = [*_INSTALL_SCRIPTS, *_words(command)]
        while names:
            text = unseen.pop(names.pop(), None)
            if isinstance(text, str):
                names.extend(_words(text))
                yield _Script(folder, text)


def _files_named_by(script: _Script, tree: Tree) -> set[str]:
    paths: set[str] = set()
    for word in _words(script.text):
        paths.update(_possible_paths(script.folder, word))
    return {path for path in paths if path in tree.blobs}


def _possible_paths(folder: str, word: str) -> Iterator[str]:
    """A path starts at the file that has it, or above. An import may leave the suffix out."""
    suffixes = [""]
    if word.startswith(("./", "../")):
        suffixes += [*_SCRIPT_SUFFIXES, "/index.js"]
    for start in ancestors(folder):
        for suffix in suffixes:
            yield posixpath.normpath(child(start, word.lstrip("/") + suffix))


def _is_script(path: str, tree: Tree) -> bool:
    return path.endswith(_SCRIPT_SUFFIXES) or path in tree.executables


def _words(text: str) -> list[str]:
    """A variable at the start of a path, as in `$ROOT/make.sh`, is left out."""
    without_variables = re.sub(r"\$\w+", " ", text)
    return re.findall(r"[\w@+./:-]+", without_variables)
