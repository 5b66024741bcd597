"""Which files Deno's configs let `deno test` run. Deno has no command that lists them."""

import posixpath
import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.model.verdict import Diagnostic
from truegreen.project.manifests import DENO_CONFIGS
from truegreen.runners.flags import Flags
from truegreen.runners.places import gate_folder, tree_files, walk
from truegreen.runners.protocol import NoListing, RunnerJob
from truegreen.syntax.jsonc import parse_jsonc

# The options that take a value.
VALUED = frozenset(
    {
        "--cert",
        "--conditions",
        "--config",
        "-c",
        "--ext",
        "--filter",
        "--import",
        "--import-map",
        "--junit-path",
        "--location",
        "--lock",
        "--preload",
        "--reporter",
        "--require",
        "--seed",
    }
)


class _Files(Struct):
    include: list[str] | None = None
    exclude: list[str] = []


class _Workspace(Struct):
    members: list[str]


class _Config(Struct):
    test: _Files = msgspec.field(default_factory=_Files)
    exclude: list[str] = []
    workspace: list[str] | _Workspace = []
    vendor: bool = False


class _Patterns(Struct, frozen=True):
    """A list of paths in a config. Only `*` and `?` are special, and the last match decides."""

    # The folder from which they start.
    folder: str
    patterns: Sequence[str]

    def cover(self, path: str) -> bool:
        """Whether they match the file, or a folder that holds it."""
        return self._match(path, ("", "/**"))

    def name(self, path: str) -> bool:
        """Whether they match the file itself."""
        return self._match(path, ("",))

    def _match(self, path: str, endings: Sequence[str]) -> bool:
        for pattern in reversed(self.patterns):
            place = posixpath.normpath(posixpath.join(self.folder, pattern.removeprefix("!")))
            glob = re.sub(r"[][{}!\\]", r"\\\g<0>", place)
            globs = tuple(f"{glob}{ending}".removeprefix("./") for ending in endings)
            if matcher(globs)(path):
                return not pattern.startswith("!")
        return False


class DenoConfig:
    """The config that applies in the gate's folder, with those of its workspace's members."""

    def __init__(self, job: RunnerJob, flags: Flags) -> None:
        self._job = job
        self._folder = gate_folder(job)
        self._ignored = _Patterns(self._folder, _ignored_paths(flags))
        named = tree_files(job, flags.values("--config", "-c"))
        self._configs: dict[str, _Config] = {}
        if not flags.values("--no-config"):
            self._read_with_members(named or self._in_force())
        maps = tree_files(job, flags.values("--import-map"))
        # The files from which all this comes.
        self.files = (*self._configs, *maps)
        # Why the graph cannot follow the tests' imports.
        self.opaque = _why_opaque(maps, named)

    def includes(self, path: str) -> bool:
        """Whether Deno would come upon this file when given no paths."""
        include = self._include(path)
        return include is None or include.cover(path)

    def names_as_test(self, path: str) -> bool:
        """Whether `include` matches the file itself, which makes it a test whatever its name."""
        include = self._include(path)
        return include is not None and include.name(path)

    def allows(self, path: str) -> bool:
        """Whether Deno would run this file if it were named."""
        if self._ignored.cover(path):
            return False
        for folder, config in self._above(path):
            excluded = [*config.exclude, *config.test.exclude]
            if config.vendor:
                excluded.append("vendor")
            if _Patterns(folder, excluded).cover(path):
                return False
        return True

    def _include(self, path: str) -> _Patterns | None:
        """The innermost `test.include`, if there is one."""
        innermost = None
        for folder, config in self._above(path):
            if config.test.include is not None:
                innermost = _Patterns(folder, config.test.include)
        return innermost

    def _above(self, path: str) -> Iterator[tuple[str, _Config]]:
        """The folders that hold `path` and have a config, outermost first, each with that."""
        for file in sorted(self._configs, key=lambda file: file.count("/")):
            folder = posixpath.dirname(file)
            if not folder or path.startswith(f"{folder}/"):
                yield folder, self._configs[file]

    def _in_force(self) -> list[str]:
        """The nearest config, and any above it that heads a workspace."""
        candidates = []
        for depth in range(len(self._folder.split("/")) + 1):
            for name in DENO_CONFIGS:
                candidates.append("../" * depth + name)
        found = tree_files(self._job, candidates)
        workspaces = [path for path in found[1:] if self._read(path).workspace]
        return [*found[:1], *workspaces]

    def _read_with_members(self, tops: Sequence[str]) -> None:
        for top in tops:
            self._configs[top] = self._read(top)
        for top in tops:
            for member in self._members(top):
                self._configs[member] = self._read(member)

    def _members(self, top: str) -> list[str]:
        """The configs of the members of the workspace that `top` heads."""
        members = self._configs[top].workspace
        if isinstance(members, _Workspace):
            members = members.members
        if not members:
            return []
        folder = posixpath.dirname(top)
        globs = []
        for member in members:
            for name in DENO_CONFIGS:
                globs.append(posixpath.normpath(posixpath.join(folder, member, name)))
        return list(filter(matcher(tuple(globs)), walk(self._job, folder)))

    def _read(self, path: str) -> _Config:
        content = (self._job.files / path).read_bytes().strip()
        try:
            return msgspec.convert(parse_jsonc(content or b"{}"), _Config)
        except ValueError as error:
            problem = Diagnostic("no-listing", f"{path} cannot be read: {error}", path=path)
            raise NoListing(problem) from error


def split_arguments(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Deno's own arguments, and those from `--` on, which it hands to the tests."""
    if "--" not in words:
        return words, ()
    cut = words.index("--")
    return words[:cut], words[cut:]


def _ignored_paths(flags: Flags) -> list[str]:
    paths = []
    for value in flags.values("--ignore"):
        paths.extend(value.split(","))
    return paths


def _why_opaque(maps: Sequence[str], named: Sequence[str]) -> str | None:
    """The graph reads only the configs that have Deno's usual names."""
    renamed = [path for path in named if posixpath.basename(path) not in DENO_CONFIGS]
    if unusual := [*maps, *renamed]:
        return f"imports resolve through {unusual[0]}"
    return None
