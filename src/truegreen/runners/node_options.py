"""What Node's own options mean for a gate, under any runner that Node hosts."""

import json
import re
import shlex
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from msgspec.structs import replace

from truegreen.model.suite import Project, Resolution
from truegreen.runners.flags import Flags
from truegreen.runners.places import read_text, tree_files, tree_paths
from truegreen.runners.protocol import Job

_LOADERS = ("--loader", "--experimental-loader")
_PRELOADS = ("--import", "--require", "-r", *_LOADERS)
_ENV_FILES = ("--env-file", "--env-file-if-exists")
# The options that take a value.
VALUED = frozenset(
    {
        *_PRELOADS,
        *_ENV_FILES,
        "--conditions",
        "-C",
        "--disable-warning",
        "--experimental-test-isolation",
        "--test-concurrency",
        "--test-coverage-branches",
        "--test-coverage-exclude",
        "--test-coverage-functions",
        "--test-coverage-include",
        "--test-coverage-lines",
        "--test-global-setup",
        "--test-isolation",
        "--test-name-pattern",
        "--test-reporter",
        "--test-reporter-destination",
        "--test-rerun-failures",
        "--test-shard",
        "--test-skip-pattern",
        "--test-timeout",
        "--unhandled-rejections",
        "--watch-path",
    }
)
# Packages that resolve imports as Node and TypeScript do, and load nothing by convention.
_PLAIN_PRELOAD = re.compile(
    r"(node:.*|tsx|ts-node|@swc-node/register|@swc/register|esbuild-register|sucrase|tsconfig-paths"
    r"|source-map-support|global-jsdom|jsdom-global|reflect-metadata|dotenv)(/|$)"
)
_RESOLVE_HOOK = re.compile(r"\bregister(Hooks)?\s*\(|_resolveFilename|module-alias")
_OTHER_RUNTIME = re.compile(r"\b(?:bunx?|deno)\b")
_ENDINGS = ("", ".js", ".cjs", ".ts", "/index.js")


def quoted(path: Path) -> str:
    """A path as one word of `NODE_OPTIONS`."""
    return json.dumps(str(path), ensure_ascii=False)


def node_flags(job: Job, words: Iterable[str] = ()) -> Flags:
    """The gate's `NODE_OPTIONS`, and then `words`."""
    try:
        options = shlex.split(job.env.get("NODE_OPTIONS", ""))
    except ValueError:  # An open quote, which Node will complain of itself.
        options = []
    return Flags([*options, *words], VALUED)


def has_options_in_file(job: Job, flags: Flags) -> bool:
    """Whether `NODE_OPTIONS` comes from an `--env-file`, where a value of ours would silence it."""
    if "NODE_OPTIONS" in job.env:
        return False
    files = tree_files(job, flags.values(*_ENV_FILES))
    return any("NODE_OPTIONS" in read_text(job, path) for path in files)


def with_node_options(job: Job, project: Project, flags: Flags) -> Project:
    """Add the preloads, conditions and search paths that `flags` and `NODE_PATH` bring."""
    preloads = flags.values(*_PRELOADS, "--test-global-setup")
    setup = (*project.setup, *_loaded_files(job, flags, preloads))
    return replace(
        project,
        setup=tuple(dict.fromkeys(setup)),
        resolution=_with_search(job, project.resolution, flags),
        checks_types=project.checks_types or any(map(_checks_types, preloads)),
        opaque=project.opaque or _why_opaque(job, flags, preloads),
        runs_in_node=not _OTHER_RUNTIME.search(" ".join(job.gate.stated_command)),
    )


def _loaded_files(job: Job, flags: Flags, preloads: list[str]) -> tuple[str, ...]:
    loaded = flags.values(*_ENV_FILES)
    for name in preloads:
        loaded.extend(_candidates(name))
    if any(name.startswith("dotenv") for name in preloads):
        loaded.append(".env")
    return tree_files(job, loaded)


def _with_search(job: Job, resolution: Resolution, flags: Flags) -> Resolution:
    node_path = [folder for folder in job.env.get("NODE_PATH", "").split(":") if folder]
    return replace(
        resolution,
        conditions=(*resolution.conditions, *flags.values("--conditions", "-C")),
        search=(*resolution.search, *tree_paths(job, node_path)),
    )


def _why_opaque(job: Job, flags: Flags, preloads: list[str]) -> str | None:
    for name in preloads:
        if _may_hook(job, flags, name):
            return f"{name} may change how imports resolve"
    return None


def _candidates(name: str) -> list[str]:
    """The files that a preload of this name may be."""
    path = name
    if name.startswith("file:"):
        path = unquote(name.removeprefix("file://"))
    return [path + ending for ending in _ENDINGS]


def _may_hook(job: Job, flags: Flags, name: str) -> bool:
    if _PLAIN_PRELOAD.match(name):
        return False
    files = tree_files(job, _candidates(name))
    if not files or name in flags.values(*_LOADERS):
        return True
    return any(_RESOLVE_HOOK.search(read_text(job, path)) for path in files)


def _checks_types(name: str) -> bool:
    return name.startswith("ts-node") and PurePosixPath(name).name != "transpile-only"
