"""ESLint, whose config decides which files of a folder it lints."""

import re

from truegreen.project.detection.by_file.scope import (
    EVERYTHING,
    Command,
    Scope,
    Tool,
    with_endings,
)
from truegreen.project.detection.versions import is_older

FLAT_CONFIG = r"eslint\.config\.[cm]?[jt]s"
OLD_CONFIG = r"\.eslintrc(\.(json|c?js|ya?ml))?"

# In an old config, what may add endings: `overrides`, or another config that may have some.
_MAY_OVERRIDE = re.compile(r"\b(overrides|extends)\b")


def _scope(command: Command) -> Scope | None:
    # A limit on warnings is one on their sum.
    if any(limit != "0" for limit in command.values("--max-warnings")):
        return None
    if command.settings(FLAT_CONFIG):
        return _flat_scope(command)
    return _old_scope(command)


def _flat_scope(command: Command) -> Scope | None:
    """It is shown every file, since its config may come to take in any kind."""
    if is_older(command.layout, command.folder, "eslint", (8, 51)) or command.values("--ext"):
        return None
    return Scope(EVERYTHING, ("--no-warn-ignored",))


def _old_scope(command: Command) -> Scope | None:
    """Before flat configs, a named file is linted whatever its ending, and an ignored one warns."""
    inline = command.layout.manifest(command.folder).table("eslintConfig")
    config = command.settings(OLD_CONFIG)
    if not (config or inline) or command.values("--max-warnings"):
        return None
    if endings := command.values("--ext"):
        return Scope(with_endings(",".join(endings).replace(".", "")))
    if _MAY_OVERRIDE.search(f"{config} {inline}") and not _names_only_files(command):
        return None
    return Scope(with_endings("js"))


def _names_only_files(command: Command) -> bool:
    endings = [re.search(r"\w\.[\w{]|\*\.", operand) for operand in command.operands]
    return bool(endings) and all(endings)


ESLINT = Tool(
    switches=r"--(cache|quiet|(no-)?color|report-unused-disable-directives|no-inline-config"
    r"|no-warn-ignored|no-error-on-unmatched-pattern)",
    valued=r"-[cf]|--(config|format|ext|max-warnings|ignore-pattern|ignore-path|rule|flag"
    r"|cache-location|cache-strategy|concurrency)",
    dropped=r"(-f|--(format|cache(-location|-strategy)?|concurrency|no-warn-ignored|ext))(=.*)?",
    scope=_scope,
)
