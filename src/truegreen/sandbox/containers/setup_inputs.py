"""The files on which `sandbox.setup` depends. It runs again when one of them changes."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from truegreen import __version__
from truegreen.config.globs import matcher
from truegreen.config.schema import Sandbox
from truegreen.git.tree import Tree
from truegreen.model.installs import JS_LOCKFILES, PYTHON_LOCKFILES
from truegreen.model.paths import ancestors, child, parent
from truegreen.project.manifests import JS_MANIFEST_PATTERNS, PYTHON_MANIFEST_PATTERNS
from truegreen.state.cache import Cache
from truegreen.state.codec import digest, loads

_MANIFESTS = "|".join(
    [
        *JS_MANIFEST_PATTERNS,
        *PYTHON_MANIFEST_PATTERNS,
        *map(re.escape, (*JS_LOCKFILES, *PYTHON_LOCKFILES)),
        r"pnpm-workspace\.yaml|bun\.lockb|deno\.lock|import_map\.json|\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.cjs",
        r"Pipfile(?:\.lock)?|uv\.toml|poetry\.toml|pylock[^/]*\.toml|\.python-version",
        r"[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)",
    ]
)
_IS_MANIFEST = re.compile(
    rf"(?:.*/)?(?:{_MANIFESTS}|requirements/[^/]*\.txt|patches/.*\.patch|[^/]*\.prisma)", re.DOTALL
).fullmatch
_RUN_BY_AN_INSTALL = ("preinstall", "install", "postinstall")
_SCRIPT_ENDINGS = (".sh", ".bash", ".js", ".cjs", ".mjs", ".ts", ".py")


class _Package(Struct):
    scripts: dict[str, object] = {}


class SetupInputs:
    """Manifests, lockfiles, patches, the files that the set-up's commands and scripts name, and `setup_inputs`."""

    def __init__(self, config: Sandbox, tree: Tree, cache: Cache) -> None:
        setup = config.setup or ()
        command = setup if isinstance(setup, str) else " ".join(setup)
        key = digest("set-up", __version__, command, tree.id)
        self._named = {
            *cache.remember(key, list[str], lambda: _named_files(tree, command)),
            *tree.submodules,
        }
        self._is_declared = matcher(config.setup_inputs)
        self.identity = digest(
            setup, [(path, blob) for path, blob in tree.blobs.items() if self.uses(path)]
        )

    def uses(self, path: str) -> bool:
        return path in self._named or bool(_IS_MANIFEST(path)) or self._is_declared(path)


def _named_files(tree: Tree, command: str) -> list[str]:
    """Those that the command or a package's install script names, and those that a script among them names in turn."""
    waiting = [("", command), *_package_scripts(tree, command)]
    followed: set[str] = set()
    while waiting:
        folder, text = waiting.pop()
        named = {
            path for word in _words(text) for path in _meanings(folder, word) if path in tree.blobs
        } - followed
        followed |= named
        scripts = (
            path for path in named if path.endswith(_SCRIPT_ENDINGS) or path in tree.executables
        )
        waiting += (
            (parent(path), content.decode(errors="replace"))
            for path, content in tree.read_files(scripts)
        )
    return sorted(followed)


def _package_scripts(tree: Tree, command: str) -> Iterator[tuple[str, str]]:
    """The scripts of each `package.json` that the set-up may run, with their folder."""
    for path, content in tree.read_files(tree.named(r"package\.json")):
        with suppress(ValueError):
            scripts = loads(content, _Package).scripts
            names = [*_RUN_BY_AN_INSTALL, *_words(command)]
            while names:
                if isinstance(script := scripts.pop(names.pop(), None), str):
                    names += _words(script)
                    yield parent(path), script


def _meanings(folder: str, word: str) -> Iterator[str]:
    """A path starts at the file that has it, or above. An import may leave the ending out."""
    endings = ("", *_SCRIPT_ENDINGS, "/index.js") if word.startswith(("./", "../")) else ("",)
    for start in ancestors(folder):
        yield from (
            posixpath.normpath(child(start, word.lstrip("/") + ending)) for ending in endings
        )


def _words(text: str) -> list[str]:
    """A variable at the start of a path, as in `$ROOT/make.sh`, is left out."""
    return re.findall(r"[\w@+./:-]+", re.sub(r"\$\w+", " ", text))
