"""How to tell that a package uses mocha, and with which arguments."""

import re

from truegreen.config.gates import GateTable
from truegreen.project.detection.scripts import NeedsShell
from truegreen.runners.flags import Flags
from truegreen.runners.invocation import Detection, Invocation
from truegreen.runners.mocha import MOCHA

# Unless it is quoted, a shell takes `**` for `*`, and mocha would find more files than it does.
_BARE_GLOBSTAR = re.compile(r"""mocha\b[^&|;]*\s[^\s"']*\*\*""")


def _read(invocation: Invocation) -> GateTable:
    scripts = invocation.layout.manifest(invocation.folder).specs("scripts")
    has_globstar = any("**" in word for word in invocation.arguments)
    if has_globstar and any(map(_BARE_GLOBSTAR.search, scripts.values())):
        raise NeedsShell
    args = Flags(invocation.arguments).without("--watch", "-w")
    return GateTable(runner=MOCHA.name, args=tuple(args))


DETECTION = Detection(
    runner=MOCHA.name,
    programs=("mocha", "_mocha"),
    read=_read,
    config_pattern=r"\.mocharc\.\w+",
    is_implied_by_setup=True,
    source_pattern=r"""(from |require\()["']mocha["']""",
)
