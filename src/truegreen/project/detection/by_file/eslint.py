"""ESLint, whose config decides which files of a folder it lints."""

import re

from truegreen.project.detection.by_file.scope import (
    EVERYTHING,
    SCRIPTS,
    Command,
    Scope,
    Tool,
    with_endings,
)
from truegreen.project.detection.versions import is_older

FLAT_CONFIG = r"eslint\.config\.[cm]?[jt]s"
OLD_CONFIG = r"\.eslintrc(\.(json|c?js|ya?ml))?"

_IMPORT = re.compile(r"""(?:\bfrom|\bimport\(?|\brequire\()\s*["']([^"']+)["']""")
# The packages whose configs add no other kind of file. With any other, ESLint is shown every file.
_FOR_SCRIPTS_ONLY = re.compile(
    r"(node:.*|path|url|globals|eslint|@eslint/(js|compat)|@?typescript-eslint|neostandard"
    r"|@(stylistic|vitest)/eslint-plugin|eslint-config-prettier|eslint-plugin-(import(-x)?"
    r"|react(-hooks|-refresh)?|jsx-a11y|jest(-dom)?|testing-library|n|promise|jsdoc|prettier"
    r"|simple-import-sort|unused-imports))(/.*)?"
)
_ENDINGS_IN_GLOB = re.compile(r"\*[\w.*-]*\.([^./\"'`]+)[\"'`]")
_SCRIPT_ENDINGS = re.compile(r"(\W|[cm]|[jt]s|x|\*)+")
_NAMES_OTHER_FILES = re.compile(r"\b(processor|language)\b")
# In an old config, what may add endings: `overrides`, or another config that may have some.
_MAY_OVERRIDE = re.compile(r"\b(overrides|extends)\b")


def _scope(command: Command) -> Scope | None:
    # A limit on warnings is one on their sum.
    if any(limit != "0" for limit in command.values("--max-warnings")):
        return None
    if flat := command.settings(FLAT_CONFIG):
        return _flat_scope(command, flat)
    return _old_scope(command)


def _flat_scope(command: Command, config: str) -> Scope | None:
    if is_older(command.layout, command.folder, "eslint", (8, 51)) or command.values("--ext"):
        return None
    in_folder = EVERYTHING
    if _is_for_scripts_only(config) and not command.values("--config") + command.values("-c"):
        in_folder = with_endings(SCRIPTS)
    return Scope(in_folder, ("--no-warn-ignored",))


def _is_for_scripts_only(config: str) -> bool:
    if _NAMES_OTHER_FILES.search(config):
        return False
    if not all(map(_FOR_SCRIPTS_ONLY.fullmatch, _IMPORT.findall(config))):
        return False
    return all(map(_SCRIPT_ENDINGS.fullmatch, _ENDINGS_IN_GLOB.findall(config)))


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
