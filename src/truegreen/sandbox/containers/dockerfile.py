"""What a Dockerfile takes from a tree. A build sees no other files, so its tag covers all that it saw."""

import io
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
from truegreen.state.cache import Cache
from truegreen.state.codec import digest, parsed

_REMOTE = re.compile(r"\w+://|git@")
_GLOB = re.compile(r"[*?\[]")


class Build(Struct, frozen=True):
    """Paths are the tree's. With no `context`, it is the Dockerfile's folder if that has all sources, else the root."""

    dockerfile: str
    context: str | None = None
    args: dict[str, str] = {}
    target: str | None = None


class BuildInputs:
    def __init__(self, build: Build, tree: Tree, cache: Cache) -> None:
        self.build, self._tree = build, tree
        blob = tree.find(build.dockerfile)
        if blob is None or build.dockerfile in tree.links or build.dockerfile in tree.submodules:
            hint = "Stage it, or correct the path, which starts at the repository's root."
            raise Refusal(
                Diagnostic(
                    "dockerfile-missing", "the tree has no such file", hint, build.dockerfile
                )
            )
        self._sources = cache.remember(
            f"copied:{blob}", list[str], lambda: sources(tree.read(build.dockerfile))
        )
        self.context = self._choose_context() if build.context is None else build.context
        ignores = (f"{build.dockerfile}.dockerignore", child(self.context, ".dockerignore"))
        self._own = {build.dockerfile, *ignores}
        self._ignore = next(filter(tree.find, ignores), None)

    @cached_property
    def copied(self) -> list[str]:
        return list(filter(self._is_copied, self._tree.blobs)) if self._sources else []

    @cached_property
    def identity(self) -> str:
        tree, build = self._tree, self.build
        files = [
            (
                path.removeprefix(self.context),
                tree.blobs[path],
                path in tree.executables,
                path in tree.links,
            )
            for path in self.copied
        ]
        return digest(tree.find(build.dockerfile), files, sorted(build.args.items()), build.target)

    def uses(self, path: str) -> bool:
        """`path` need not be in the tree: taking a file away changes the image too."""
        return path in self._own or self._is_copied(path)

    def _choose_context(self) -> str:
        folder = parent(self.build.dockerfile)
        tests = (_matcher(folder, [source]) for source in self._sources)
        return folder if all(any(map(test, self._tree.blobs)) for test in tests) else ""

    @cached_property
    def _is_source(self) -> Callable[[str], bool]:
        return _matcher(self.context, self._sources)

    @cached_property
    def _ignore_rules(self) -> list[tuple[bool, Callable[[str], bool]]]:
        """Last first, since the last that matches decides. Each says whether it lets a path back in."""
        lines = text_of(self._tree.read(self._ignore)).splitlines() if self._ignore else []
        rules = [
            line.strip() for line in reversed(lines) if line.strip() and not line.startswith("#")
        ]
        return [
            (rule[0] == "!", _matcher(self.context, [_inside(rule.removeprefix("!").strip())]))
            for rule in rules
        ]

    def _is_copied(self, path: str) -> bool:
        if path in self._tree.submodules and any(
            contains(path, child(self.context, s)) for s in self._sources
        ):
            return True
        return self._is_source(path) and next(
            (keep for keep, test in self._ignore_rules if test(path)), True
        )


def sources(content: bytes) -> list[str]:
    """The patterns of COPY, ADD and bind mounts. The empty one is all of the context, as is any with a variable."""
    from dockerfile_parse import DockerfileParser

    text = text_of(content).replace("\r\n", "\n")
    found: list[str] = []
    for step in DockerfileParser(fileobj=io.BytesIO(text.encode())).structure:
        options, rest = re.findall(r"(?s)^((?:\s*--\S+)*)\s*(.*)", step["value"])[0]
        if step["instruction"] in ("COPY", "ADD") and "--from=" not in options:
            found += (
                word
                for word in _words(rest)[:-1]
                if not word.startswith("<<") and not _REMOTE.match(word)
            )
        elif step["instruction"] == "RUN":
            found += _bound(options)
    return sorted({"" if "$" in source else _inside(source) for source in found})


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        if isinstance(words := parsed(text), list):
            return [str(word) for word in words]
    return [word.strip("\"'") for word in text.split()]


def _bound(options: str) -> Iterator[str]:
    for mount in re.findall(r"--mount=(\S+)", options):
        fields = {
            name: value
            for name, _, value in (
                part.partition("=") for part in mount.replace('"', "").split(",")
            )
        }
        if fields.get("type", "bind") == "bind" and "from" not in fields:
            yield fields.get("source") or fields.get("src") or ""


def _inside(pattern: str) -> str:
    return posixpath.normpath(f"/{pattern.lstrip('/')}")[1:]


def _matcher(context: str, patterns: list[str]) -> Callable[[str], bool]:
    """A pattern that matches a folder takes all in it. Braces and `!` mean nothing to an engine."""
    plain = {child(context, pattern).rstrip("/") for pattern in patterns}
    escaped = (
        re.sub(r"([{}!])", r"\\\1", pattern) for pattern in patterns if _GLOB.search(pattern)
    )
    is_matched = matcher(tuple(child(literal(context), pattern) for pattern in escaped))
    return lambda path: any(
        place in plain or (place != context and is_matched(place)) for place in ancestors(path)
    )
