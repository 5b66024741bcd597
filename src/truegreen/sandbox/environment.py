"""The variables that a gate gets. It gets no others."""

import os
import re
from pathlib import Path

from truegreen.sandbox.protocol import Setting


def environment(setting: Setting, root: Path, temp: Path) -> dict[str, str]:
    """A value that names a path in the checkout is made to name the same path under `root`."""
    supplies = setting.supplies
    variables = {
        "PATH": os.pathsep.join(map(str, supplies.path)),
        "CI": "1",
        **{name: str(path) for name, path in (supplies.tool_homes | supplies.tool_caches).items()},
        **({"TRUEGREEN_HOST": setting.hostname} if setting.hostname else {}),
        **supplies.switches,
        **supplies.variables,
    }
    homes = "|".join(re.escape(str(home)) for home in (supplies.source, setting.repository.root))
    checkout = re.compile(f"(?:{homes})" + r"(?![^/:\s\"'])")
    moved = {name: checkout.sub(lambda _: str(root), value) for name, value in variables.items()}
    return {"HOME": str(setting.home), "TMPDIR": str(temp), **moved}
