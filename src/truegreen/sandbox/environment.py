"""The variables that a gate gets. It gets no others."""

import os
import re
from pathlib import Path

from truegreen.sandbox.protocol import SandboxSpec
from truegreen.state.files import renew

_DENO_DOWNLOADS = ("remote", "deps", "npm", "registries", "dl")


def environment(setting: SandboxSpec, root: Path, temp: Path) -> dict[str, str]:
    """A value that names a path in the checkout is made to name the same path under `root`."""
    toolset = setting.toolset
    variables = {
        "PATH": os.pathsep.join(map(str, toolset.path)),
        "CI": "1",
        **{name: str(path) for name, path in (toolset.tool_homes | toolset.tool_caches).items()},
        **_deno_folder(setting),
        **({"TRUEGREEN_HOST": setting.hostname} if setting.hostname else {}),
        **toolset.switches,
        **toolset.variables,
    }
    homes = "|".join(re.escape(str(home)) for home in (toolset.source, setting.repository.root))
    checkout = re.compile(f"(?:{homes})" + r"(?![^/:\s\"'])")
    moved = {name: checkout.sub(lambda _: str(root), value) for name, value in variables.items()}
    return {"HOME": str(setting.home), "TMPDIR": str(temp), **moved}


def _deno_folder(setting: SandboxSpec) -> dict[str, str]:
    """Beside its downloads, Deno keeps what it made of the working tree, and what programs stored as they ran."""
    users = setting.toolset.tool_caches.get("DENO_DIR")
    if users is None:
        return {}
    own = renew(setting.home / ".cache" / "deno")
    for name in _DENO_DOWNLOADS:
        if (users / name).is_dir():
            (own / name).symlink_to(users / name)
    return {"DENO_DIR": str(own)}
