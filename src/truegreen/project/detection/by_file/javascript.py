"""Prettier, Biome and oxlint, each of which applies its ignore files to named files too."""

from truegreen.project.detection.by_file.scope import (
    EVERYTHING,
    SCRIPTS,
    Command,
    Scope,
    Tool,
    with_endings,
)
from truegreen.project.detection.operands import names_folder
from truegreen.project.detection.versions import is_older

_PRETTIER_CONFIGS = r"\.prettierrc(\.\w+)?|prettier\.config\.\w+"
_UNMATCHED = "--no-error-on-unmatched-pattern"


def _prettier_scope(command: Command) -> Scope | None:
    layout = command.layout
    if not command.operands or is_older(layout, command.folder, "prettier", (2, 3)):
        return None
    # A named symlink is an error without this.
    options = [_UNMATCHED]
    if any(names_folder(layout, command.folder, operand) for operand in command.operands):
        options.append("--ignore-unknown")
    # A plugin may read what a file imports, as those that sort imports do.
    inline = layout.manifest(command.folder).table("prettier")
    settings = f"{command.settings(_PRETTIER_CONFIGS)} {inline} {command.options}"
    return Scope(EVERYTHING, tuple(options), self_contained="plugin" not in settings)


def _biome_scope(_command: Command) -> Scope:
    return Scope(EVERYTHING, ("--no-errors-on-unmatched", "--files-ignore-unknown=true"))


def _biome_format_scope(command: Command) -> Scope:
    return Scope(EVERYTHING, _biome_scope(command).options, self_contained=True)


def _oxlint_scope(command: Command) -> Scope | None:
    if is_older(command.layout, command.folder, "oxlint", (1, 70)):
        return None
    limits = command.values("--max-warnings")
    settings = command.settings(r"\.oxlintrc\.jsonc?|oxlint\.config\.\w+")
    if any(limit != "0" for limit in limits) or "maxWarnings" in settings:
        return None
    return Scope(with_endings(f"{SCRIPTS},vue,svelte,astro"), (_UNMATCHED,))


PRETTIER = Tool(
    switches=r"-u|--(cache|ignore-unknown|no-error-on-unmatched-pattern|no-semi|single-quote)",
    valued=r"--(config|ignore-path|plugin|log-?level|cache-location|cache-strategy|end-of-line)",
    scope=_prettier_scope,
)
_BIOME_SWITCHES = r"--(error-on-warnings|no-errors-on-unmatched|verbose)"
_BIOME_VALUED = (
    r"--(config-path|diagnostic-level|max-diagnostics|reporter|colors"
    r"|files-ignore-unknown|[\w-]+-enabled)"
)
_BIOME_DROPPED = r"--(files-ignore-unknown|reporter)=.*"
BIOME = Tool(_BIOME_SWITCHES, _BIOME_VALUED, _biome_scope, _BIOME_DROPPED)
BIOME_FORMAT = Tool(_BIOME_SWITCHES, _BIOME_VALUED, _biome_format_scope, _BIOME_DROPPED)
OXLINT = Tool(
    switches=r"--(deny-warnings|quiet|type-aware|report-unused-disable-directives|[\w-]+-plugin"
    r"|no-error-on-unmatched-pattern)",
    valued=r"-[cfADW]|--(config|format|tsconfig|ignore-path|ignore-pattern|max-warnings"
    r"|allow|deny|warn)",
    scope=_oxlint_scope,
)
