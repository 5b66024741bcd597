"""Which files a Deno project's config lets `deno test` run. Deno has no command that lists them."""

import posixpath
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from truegreen.config.globs import matcher
from truegreen.model.verdict import Diagnostic
from truegreen.runners.flags import Flags
from truegreen.runners.places import gate_folder, tree_files, walk
from truegreen.runners.protocol import NoListing, RunnerJob
from truegreen.syntax.jsonc import parse_jsonc

CONFIG_NAMES = ("deno.json", "deno.jsonc")
VALUED = frozenset(
    {
        "--cert",
        "--conditions",
        "--config",
        "-c",
        "--ext",
        "--filter",
        "--import-map",
        "--junit-path",
    }
    | {"--location", "--lock", "--preload", "--import", "--require", "--reporter", "--seed"}
)


class _Files(Struct):
    include: list[str] | None = None
    exclude: list[str] = msgspec.field(default_factory=list)


class _Workspace(Struct):
    members: list[str]


class _Config(Struct):
    test: _Files = msgspec.field(default_factory=_Files)
    exclude: list[str] = msgspec.field(default_factory=list)
    workspace: list[str] | _Workspace = msgspec.field(default_factory=list)
    vendor: bool = False


class DenoConfig:
    """The config that applies in the gate's folder, with those of its workspace's members."""

    def __init__(self, job: RunnerJob, flags: Flags) -> None:
        self._job, self._folder = job, gate_folder(job)
        self._ignored = [path for paths in flags.values("--ignore") for path in paths.split(",")]
        named = tree_files(job, flags.values("--config", "-c"))
        tops = [] if flags.values("--no-config") else named or tuple(self._in_force())
        self._configs = {path: self._read(path) for path in tops}
        self._configs |= {path: self._read(path) for top in tops for path in self._members(top)}
        maps = tree_files(job, flags.values("--import-map"))
        self.files = (*self._configs, *maps)
        unusual = [*maps, *(path for path in named if posixpath.basename(path) not in CONFIG_NAMES)]
        self.opaque = f"imports resolve through {unusual[0]}" if unusual else None

    def includes(self, path: str) -> bool:
        """Whether Deno would come upon this file when given no paths."""
        return all(_is_named(path, folder, patterns) for folder, patterns in self._include(path))

    def names_as_test(self, path: str) -> bool:
        """A file that `include` matches itself, and not through its folder, is a test whatever its name."""
        return any(
            _is_named(path, folder, patterns, endings=("",))
            for folder, patterns in self._include(path)
        )

    def allows(self, path: str) -> bool:
        """Whether Deno would run this file if it were named."""
        return not _is_named(path, self._folder, self._ignored) and not any(
            _is_named(
                path, folder, [*config.exclude, *config.test.exclude, *["vendor"] * config.vendor]
            )
            for folder, config in self._above(path)
        )

    def _include(self, path: str) -> list[tuple[str, list[str]]]:
        """The innermost `test.include`, if there is one."""
        above = self._above(path)
        return [
            (folder, config.test.include)
            for folder, config in above
            if config.test.include is not None
        ][-1:]

    def _above(self, path: str) -> Iterator[tuple[str, _Config]]:
        """The configs of the folders that hold `path`, outermost first."""
        for file in sorted(self._configs, key=lambda file: file.count("/")):
            folder = posixpath.dirname(file)
            if not folder or path.startswith(f"{folder}/"):
                yield folder, self._configs[file]

    def _in_force(self) -> Iterator[str]:
        """The nearest config, and any above it that heads a workspace."""
        depths = range(len(self._folder.split("/")) + 1)
        found = tree_files(
            self._job, ("../" * depth + name for depth in depths for name in CONFIG_NAMES)
        )
        yield from found[:1]
        yield from (path for path in found[1:] if self._read(path).workspace)

    def _members(self, top: str) -> list[str]:
        workspace, folder = self._configs[top].workspace, posixpath.dirname(top)
        members = workspace.members if isinstance(workspace, _Workspace) else workspace
        globs = tuple(
            posixpath.normpath(posixpath.join(folder, m, n)) for m in members for n in CONFIG_NAMES
        )
        return list(filter(matcher(globs), walk(self._job, folder))) if globs else []

    def _read(self, path: str) -> _Config:
        try:
            return msgspec.convert(
                parse_jsonc((self._job.files / path).read_bytes().strip() or b"{}"), _Config
            )
        except ValueError as error:
            raise NoListing(
                Diagnostic("no-listing", f"{path} cannot be read: {error}", path=path)
            ) from error


def split_arguments(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Deno's own arguments, and those from `--` on, which it hands to the tests."""
    cut = words.index("--") if "--" in words else len(words)
    return words[:cut], words[cut:]


def _is_named(
    path: str, folder: str, patterns: Sequence[str], endings: Sequence[str] = ("", "/**")
) -> bool:
    """A pattern names a file or a folder, only `*` and `?` are special, and the last match decides."""
    for pattern in reversed(patterns):
        place = posixpath.normpath(posixpath.join(folder, pattern.removeprefix("!")))
        glob = "".join(f"\\{char}" if char in "[]{}!\\" else char for char in place)
        if matcher(tuple(f"{glob}{ending}".removeprefix("./") for ending in endings))(path):
            return not pattern.startswith("!")
    return False
