"""What Node's own options mean for a gate, under any runner that Node hosts."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from msgspec.structs import replace

from truegreen.model.suite import Project
from truegreen.runners.flags import Flags
from truegreen.runners.places import read_text, tree_files, tree_paths
from truegreen.runners.protocol import Job

_PRELOADS = ("--import", "--require", "-r", "--loader", "--experimental-loader")
_ENV_FILES = ("--env-file", "--env-file-if-exists")
VALUED = frozenset(
    {*_PRELOADS, *_ENV_FILES, "--conditions", "-C", "--disable-warning", "--unhandled-rejections"}
    | {
        f"--test-{name}"
        for name in ("concurrency", "global-setup", "isolation", "shard", "timeout")
    }
    | {
        f"--test-{name}"
        for name in ("name-pattern", "skip-pattern", "reporter", "reporter-destination")
    }
    | {
        f"--test-coverage-{name}"
        for name in ("lines", "branches", "functions", "include", "exclude")
    }
    | {"--test-rerun-failures", "--experimental-test-isolation", "--watch-path"}
)
# Packages that resolve imports as Node and TypeScript do, and load nothing by convention.
_PLAIN_PRELOAD = re.compile(
    r"(node:.*|tsx|ts-node|@swc-node/register|@swc/register|esbuild-register|sucrase|tsconfig-paths"
    r"|source-map-support|global-jsdom|jsdom-global|reflect-metadata|dotenv)(/|$)"
)
_RESOLVE_HOOK = re.compile(r"\bregister(Hooks)?\s*\(|_resolveFilename|module-alias")


def node_flags(job: Job, words: Iterable[str] = ()) -> Flags:
    """The gate's `NODE_OPTIONS`, then `words`."""
    options = job.env.get("NODE_OPTIONS", "")
    try:
        return Flags([*shlex.split(options), *words], VALUED)
    except ValueError:  # An open quote, which Node will complain of itself.
        return Flags(words, VALUED)


def has_options_in_file(job: Job, flags: Flags) -> bool:
    """Whether `NODE_OPTIONS` comes from an `--env-file`, where a value of ours would silence it."""
    files = () if "NODE_OPTIONS" in job.env else tree_files(job, flags.values(*_ENV_FILES))
    return any("NODE_OPTIONS" in read_text(job, path) for path in files)


def with_node_options(job: Job, project: Project, flags: Flags) -> Project:
    """Add the preloads, conditions and search paths that `flags` and `NODE_PATH` bring."""
    preloads = flags.values(*_PRELOADS, "--test-global-setup")
    loaded = [
        *flags.values(*_ENV_FILES),
        *(path for name in preloads for path in _candidates(name)),
    ]
    loaded += [".env"] * any(name.startswith("dotenv") for name in preloads)
    search = tree_paths(job, filter(None, job.env.get("NODE_PATH", "").split(":")))
    resolution = replace(
        project.resolution,
        conditions=(*project.resolution.conditions, *flags.values("--conditions", "-C")),
        search=(*project.resolution.search, *search),
    )
    hooks = (
        f"{name} may change how imports resolve" for name in preloads if _may_hook(job, flags, name)
    )
    return replace(
        project,
        setup=tuple(dict.fromkeys((*project.setup, *tree_files(job, loaded)))),
        resolution=resolution,
        checks_types=project.checks_types or any(_checks_types(name) for name in preloads),
        opaque=project.opaque or next(hooks, None),
    )


def _candidates(name: str) -> Iterator[str]:
    path = unquote(name.removeprefix("file://")) if name.startswith("file:") else name
    for ending in ("", ".js", ".cjs", ".ts", "/index.js"):
        yield path + ending


def _may_hook(job: Job, flags: Flags, name: str) -> bool:
    if _PLAIN_PRELOAD.match(name):
        return False
    files = tree_files(job, _candidates(name))
    if not files or name in flags.values("--loader", "--experimental-loader"):
        return True
    return any(_RESOLVE_HOOK.search(read_text(job, path)) for path in files)


def _checks_types(name: str) -> bool:
    return name.startswith("ts-node") and PurePosixPath(name).name != "transpile-only"
