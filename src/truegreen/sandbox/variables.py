"""The environment variables that a gate gets, and what stands for their values in its key."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from truegreen.config.schema import Sandbox
from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import renew
from truegreen.state.secrets import SECRETS

# However slow a hash is, a shorter value could be found from it by trying.
_SHORTEST_SHARED_SECRET = 12
_HASH_ROUNDS = 300_000
_DENO_DOWNLOADS = ("remote", "deps", "npm", "registries", "dl")
# Parts of the names of variables that turn telemetry off, and endings of those that turn it on.
_OPT_OUTS = (
    "DO_NOT_TRACK",
    "TELEMETRY_DISABLE",
    "TELEMETRY_OPTOUT",
    "TELEMETRY_OPT_OUT",
    "DISABLE_TELEMETRY",
    "NO_TELEMETRY",
    "NO_ANALYTICS",
    "CHECKPOINT_DISABLE",
)
_OPT_INS = ("_TELEMETRY", "TELEMETRY_ENABLED", "_ANALYTICS", "_SEND_METRICS")
_END_OF_FOLDER_NAME = r"(?![^/:\s\"'])"


def declared_variables(config: Sandbox) -> dict[str, str]:
    """Those of the user's variables that the config passes in, or that turn telemetry off."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in config.env or _turns_telemetry_off(name, value)
    }


def _turns_telemetry_off(name: str, value: str) -> bool:
    """Only a plain yes or no counts, so no secret is passed in for its name."""
    if value.lower() in ("1", "true", "yes", "on"):
        return any(part in name for part in _OPT_OUTS)
    if value.lower() in ("0", "false", "no", "off"):
        return name.endswith(_OPT_INS)
    return False


def variable_fingerprints(
    variables: Mapping[str, str], cache: Cache, *, is_shared: bool
) -> list[tuple[str, str]]:
    """The variables as a gate's key holds them: sorted, with a stand-in for each secret value.

    Keys are in run records, and if `is_shared`, in the shared ledger. Neither may give a secret
    away.
    """
    fingerprints = []
    for name, value in sorted(variables.items()):
        if value in SECRETS.values:
            key = digest("variable", name, value, is_shared)
            value = cache.remember(key, str, partial(_stand_in, name, value, is_shared))
        fingerprints.append((name, value))
    return fingerprints


def _stand_in(name: str, secret: str, is_shared: bool) -> str:
    if is_shared and len(secret) < _SHORTEST_SHARED_SECRET:
        return os.urandom(16).hex()
    salt = os.fsencode(f"truegreen {name}")
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(secret), salt, _HASH_ROUNDS).hex()


def gate_variables(spec: SandboxSpec, root: Path, temp: Path) -> dict[str, str]:
    """All the variables of a gate that sees its tree at `root` and its temporary folder at `temp`.

    A value that names a path in the checkout is made to name the same path under `root`.
    """
    toolset = spec.toolset
    variables = {"PATH": os.pathsep.join(map(str, toolset.path)), "CI": "1"}
    for name, folder in (toolset.tool_homes | toolset.tool_caches).items():
        variables[name] = str(folder)
    if users_folder := toolset.tool_caches.get("DENO_DIR"):
        variables["DENO_DIR"] = str(_make_deno_folder(users_folder, spec.home))
    if spec.hostname:
        variables["TRUEGREEN_HOST"] = spec.hostname
        # Vite refuses a request for any name that it has not been told of.
        variables["__VITE_ADDITIONAL_SERVER_ALLOWED_HOSTS"] = spec.hostname
    variables.update(toolset.switches)
    variables.update(toolset.variables)

    installed = re.escape(str(toolset.source))
    checkout = re.escape(str(spec.repository.root))
    old_root = re.compile(f"(?:{installed}|{checkout}){_END_OF_FOLDER_NAME}")
    moved = {"HOME": str(spec.home), "TMPDIR": str(temp)}
    for name, value in variables.items():
        moved[name] = old_root.sub(lambda _: str(root), value)
    return moved


def _make_deno_folder(users_folder: Path, home: Path) -> Path:
    """A `DENO_DIR` that has only the user's downloads.

    Deno also keeps there what it made of the working tree, and what programs stored as they ran.
    """
    folder = renew(home / ".cache" / "deno")
    for name in _DENO_DOWNLOADS:
        if (users_folder / name).is_dir():
            (folder / name).symlink_to(users_folder / name)
    return folder
