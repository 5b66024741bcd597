"""What a Dockerfile takes from a tree. A build sees nothing else, so its tag covers all it saw."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from truegreen.config.globs import literal, matcher
from truegreen.git.tree import Tree
from truegreen.model.paths import ancestors, child, contains, parent
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox import on_demand
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.codec import digest, parsed
from truegreen.state.formats import code_digest

_REMOTE_SOURCE = re.compile(r"\w+://|git@")
_GLOB_CHARACTER = re.compile(r"[*?\[]")
# An instruction's arguments: its leading options, and the rest.
_OPTIONS_AND_REST = re.compile(r"^((?:\s*--\S+)*)\s*(.*)", re.DOTALL)
_WHOLE_CONTEXT = ""


class Build(Struct, frozen=True):
    """How to build an image. Paths are the tree's."""

    dockerfile: str
    # None means the Dockerfile's folder if that has all the sources, and else the root.
    context: str | None = None
    args: dict[str, str] = {}
    target: str | None = None


class _IgnoreRule(Struct, frozen=True):
    matches: Callable[[str], bool]
    # It begins with `!`, and so lets a path back in.
    is_exception: bool


class BuildInputs:
    """The files of one tree that go into a build."""

    def __init__(self, build: Build, tree: Tree, cache: Cache) -> None:
        self.build = build
        self._tree = tree
        self._sources = _cached_sources(build.dockerfile, tree, cache)
        self.context = self._choose_context()
        # The first that exists is the one that counts.
        self._ignore_files = (
            f"{build.dockerfile}.dockerignore",
            child(self.context, ".dockerignore"),
        )

    @cached_property
    def copied(self) -> list[str]:
        """The paths that the build gets."""
        if not self._sources:
            return []
        return [path for path in self._tree.blobs if self._is_copied(path)]

    @cached_property
    def identity(self) -> str:
        """A digest of all that goes into the build."""
        tree = self._tree
        build = self.build
        files = []
        for path in self.copied:
            name = path.removeprefix(self.context)
            files.append((name, tree.blobs[path], path in tree.executables, path in tree.links))
        return digest(tree.find(build.dockerfile), files, sorted(build.args.items()), build.target)

    def uses(self, path: str) -> bool:
        """Whether a change at this path changes the build. Taking a file away is a change too."""
        if path == self.build.dockerfile or path in self._ignore_files:
            return True
        return self._is_copied(path)

    def _choose_context(self) -> str:
        if self.build.context is not None:
            return self.build.context
        folder = parent(self.build.dockerfile)
        for source in self._sources:
            matches = _matcher(folder, [source])
            if not any(map(matches, self._tree.blobs)):
                return ""
        return folder

    @cached_property
    def _is_source(self) -> Callable[[str], bool]:
        return _matcher(self.context, self._sources)

    @cached_property
    def _ignore_rules(self) -> list[_IgnoreRule]:
        file = next(filter(self._tree.find, self._ignore_files), None)
        if file is None:
            return []
        rules = []
        for line in text_of(self._tree.read(file)).splitlines():
            rule = line.strip()
            if not rule or line.startswith("#"):
                continue
            pattern = _within_context(rule.removeprefix("!").strip())
            rules.append(_IgnoreRule(_matcher(self.context, [pattern]), rule.startswith("!")))
        return rules

    def _is_copied(self, path: str) -> bool:
        if path in self._tree.submodules and self._holds_a_source(path):
            return True
        return self._is_source(path) and not self._is_ignored(path)

    def _holds_a_source(self, folder: str) -> bool:
        return any(contains(folder, child(self.context, source)) for source in self._sources)

    def _is_ignored(self, path: str) -> bool:
        """The last rule that matches decides."""
        for rule in reversed(self._ignore_rules):
            if rule.matches(path):
                return not rule.is_exception
        return False


def sources(content: bytes) -> list[str]:
    """The patterns of a Dockerfile's COPY, ADD and bind mounts.

    The empty pattern is all of the context, and stands for any that has a variable.
    """
    text = text_of(content).replace("\r\n", "\n")
    patterns = set()
    for instruction, arguments in on_demand.dockerfile_instructions(text):
        for source in _sources_of(instruction, arguments):
            if "$" in source:
                patterns.add(_WHOLE_CONTEXT)
            else:
                patterns.add(_within_context(source))
    return sorted(patterns)


def _cached_sources(dockerfile: str, tree: Tree, cache: Cache) -> list[str]:
    blob = tree.find(dockerfile)
    if blob is None or dockerfile in tree.links or dockerfile in tree.submodules:
        hint = "Stage it, or correct the path, which starts at the repository's root."
        message = "the tree has no such file"
        raise Refusal(Diagnostic("dockerfile-missing", message, hint, dockerfile))
    version = code_digest("sandbox/containers/dockerfile.py", libraries=("dockerfile-parse",))
    known = BlobCache(cache, "dockerfile", version, list[str])
    return known.fetch(blob, lambda: sources(tree.read(dockerfile)))


def _sources_of(instruction: str, arguments: str) -> Iterator[str]:
    options, rest = _OPTIONS_AND_REST.findall(arguments)[0]
    if instruction == "RUN":
        yield from _bind_mount_sources(options)
    elif instruction in ("COPY", "ADD") and "--from=" not in options:
        for word in _words(rest)[:-1]:  # The last is the destination.
            is_heredoc = word.startswith("<<")
            if not is_heredoc and not _REMOTE_SOURCE.match(word):
                yield word


def _words(text: str) -> list[str]:
    """Arguments in either form: a JSON list, or words with spaces between."""
    with suppress(ValueError):
        words = parsed(text)
        if isinstance(words, list):
            return [str(word) for word in words]
    return [word.strip("\"'") for word in text.split()]


def _bind_mount_sources(options: str) -> Iterator[str]:
    for mount in re.findall(r"--mount=(\S+)", options):
        fields = {}
        for field in mount.replace('"', "").split(","):
            name, _, value = field.partition("=")
            fields[name] = value
        if fields.get("type", "bind") == "bind" and "from" not in fields:
            yield fields.get("source") or fields.get("src") or _WHOLE_CONTEXT


def _within_context(pattern: str) -> str:
    """As an engine reads it: neither `/` nor `..` leads out of the context."""
    return posixpath.normpath(f"/{pattern.lstrip('/')}")[1:]


def _matcher(context: str, patterns: list[str]) -> Callable[[str], bool]:
    """Tests a path of the tree against patterns. One that matches a folder takes all in it."""
    exact = {child(context, pattern).rstrip("/") for pattern in patterns}
    globs = []
    for pattern in patterns:
        if _GLOB_CHARACTER.search(pattern):
            escaped = re.sub(r"([{}!])", r"\\\1", pattern)  # These mean nothing to an engine.
            globs.append(child(literal(context), escaped))
    matches_glob = matcher(tuple(globs))

    def matches(path: str) -> bool:
        for place in ancestors(path):
            if place in exact:
                return True
            if place != context and matches_glob(place):
                return True
        return False

    return matches
