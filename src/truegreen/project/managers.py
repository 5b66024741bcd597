"""The package managers that truegreen knows: their lockfiles, and the commands that install them.

Whatever needs the name of a lockfile takes it from here.
"""

from msgspec import Struct


class Manager(Struct, frozen=True):
    """One package manager. Its name is that of its program."""

    name: str
    lockfiles: tuple[str, ...]
    # What a developer runs to bring the installation in line with the lockfile.
    install: str
    # The same for CI, where an outdated lockfile should be an error.
    frozen_install: str
    # The files in `node_modules` in which it records an install.
    records: tuple[str, ...] = ()
    # The options that add a Python project's extra, and its dependency group, to an install.
    extra_option: str | None = None
    group_option: str | None = None


NPM = Manager(
    name="npm",
    lockfiles=("package-lock.json", "npm-shrinkwrap.json"),
    install="npm ci",
    frozen_install="npm ci",
    records=(".package-lock.json",),
)
PNPM = Manager(
    name="pnpm",
    lockfiles=("pnpm-lock.yaml",),
    install="pnpm install",
    frozen_install="pnpm install --frozen-lockfile",
    records=(".pnpm/lock.yaml",),
)
YARN = Manager(
    name="yarn",
    lockfiles=("yarn.lock",),
    install="yarn install",
    frozen_install="yarn install --frozen-lockfile",
    records=(".yarn-integrity", ".yarn-state.yml"),
)
BUN = Manager(
    name="bun",
    lockfiles=("bun.lock", "bun.lockb"),
    install="bun install",
    frozen_install="bun install --frozen-lockfile",
)
DENO = Manager(
    name="deno",
    lockfiles=("deno.lock",),
    install="deno install",
    frozen_install="deno install --frozen",
)
UV = Manager(
    name="uv",
    lockfiles=("uv.lock",),
    install="uv sync",
    frozen_install="uv sync --locked",
    extra_option="--extra",
    group_option="--group",
)
POETRY = Manager(
    name="poetry",
    lockfiles=("poetry.lock",),
    install="poetry install",
    frozen_install="poetry install",
    extra_option="--extras",
    group_option="--with",
)
PDM = Manager(
    name="pdm",
    lockfiles=("pdm.lock",),
    install="pdm sync",
    frozen_install="pdm sync",
    extra_option="--group",
    group_option="--group",
)
PIPENV = Manager(
    name="pipenv",
    lockfiles=("Pipfile.lock",),
    install="pipenv sync --dev",
    frozen_install="pipenv sync --dev",
)

# Those that run the scripts of a `package.json`.
NODE_MANAGERS = (NPM, PNPM, YARN, BUN)
JS_MANAGERS = (*NODE_MANAGERS, DENO)
PYTHON_MANAGERS = (UV, POETRY, PDM, PIPENV)

# truegreen does not look inside these: one is binary, and the others have formats of their own.
_UNREAD_LOCKFILES = ("bun.lockb", "deno.lock", "Pipfile.lock")


def _by_lockfile(managers: tuple[Manager, ...]) -> dict[str, Manager]:
    found = {}
    for manager in managers:
        for lockfile in manager.lockfiles:
            found[lockfile] = manager
    return found


def _readable(lockfiles: dict[str, Manager]) -> dict[str, Manager]:
    return {name: lockfiles[name] for name in lockfiles if name not in _UNREAD_LOCKFILES}


# Each of these gives the manager for a lockfile's name.
ALL_JS_LOCKFILES = _by_lockfile(JS_MANAGERS)
ALL_PYTHON_LOCKFILES = _by_lockfile(PYTHON_MANAGERS)
READABLE_JS_LOCKFILES = _readable(ALL_JS_LOCKFILES)
READABLE_PYTHON_LOCKFILES = _readable(ALL_PYTHON_LOCKFILES)

INSTALL_RECORDS = (*NPM.records, *PNPM.records, *YARN.records)
