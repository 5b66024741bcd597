"""How to tell that a project uses Playwright's runner, and with which arguments."""

import re
from collections.abc import Collection, Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout, gate_dir, owner
from truegreen.project.detection.packages import Package
from truegreen.runners.flags import Flags
from truegreen.runners.invocation import Detection, Invocation
from truegreen.runners.playwright import PLAYWRIGHT
from truegreen.runners.playwright.flags import MODES, VALUED

_CONFIGS = [f"playwright.config.{end}" for end in ("js", "ts", "cjs", "cts", "mjs", "mts")]


def unscripted_suites(layout: Layout, packages: Collection[str]) -> Iterator[GateTable]:
    """A gate for each config that no test script starts. Commits need not wait for it."""
    for folder in layout.folders_with(*_CONFIGS):
        package_folder = folder
        if folder not in packages:
            package_folder = owner(folder, packages)
        command = _command_pattern(folder.removeprefix(package_folder).strip("/"))
        texts = Package(layout, package_folder).test_texts()
        if not any(re.search(command, text) for text in texts):
            yield GateTable(runner=PLAYWRIGHT.name, dir=gate_dir(folder), stage="full")


def _command_pattern(subfolder: str) -> str:
    """What starts Playwright with the config that lies in this folder of the package."""
    start = r"\bplaywright test\b"
    if not subfolder:
        return start
    config = rf"(\./)?{re.escape(subfolder)}(/playwright\.config\.\w+)?(?![\w/.-])"
    return rf"{start} .*(-c|--config)[ =]{config}"


def _read(invocation: Invocation) -> GateTable | None:
    if invocation.arguments[:1] != ["test"]:
        return None
    flags = Flags(invocation.arguments[1:], VALUED)
    if flags.operands:  # A filter is a regex, which no glob stands for.
        return None
    return GateTable(runner=PLAYWRIGHT.name, args=tuple(flags.without(*MODES)))


DETECTION = Detection(
    runner=PLAYWRIGHT.name,
    programs=("playwright",),
    read=_read,
    subcommand=("test",),
    search_config_pattern=r"playwright\.(config|workspace|projects)\.\w+",
    projects_share_tests=True,
)
