"""Commands that judge nothing. One that is missing here is only named as a check left out."""

import re

from truegreen.project.detection.checkers import PROGRAMS, without_launcher

# In a script, these make nothing that a later step needs.
_IDLE = re.compile(
    r"(echo|exit|true|:|rimraf|rm|del-cli|codecov|coveralls)( |$)"
    r"|(c8|nyc) report(?!.*(check-coverage|--100))"
)
_SHELL = (
    r"if|then|else|elif|fi|for|while|do|done|case|esac|set|export|unset|source|\.|cd|pushd|popd"
    r"|printf|cat|ls|cp|mv|ln|mkdir|touch|chmod|sed|awk|jq|tar|unzip|pwd|env|which|sleep|shopt"
    r"|dirname|curl|wget|sudo|trap|tree|du|gh|git(?! diff .*--(exit-code|quiet))|\W+|\w+\(\)"
    r"""|\w+=(\S*|"[^"]*"|'[^']*')$"""
)
_INSTALLING = (
    r"apt|apt-get|apk|brew|choco|corepack|patch-package|nvm|pip\d?|uv (pip|python|export|venv|sync)"
    r"|(npm|pnpm|yarn|bun) (i|ci|clean-install|up|remove|cache|ls|list|info|why|pack|store|link)"
    r"|\S+( tool| env| self| -\S+)* (install(-\w+)?|uninstall|add|sync|config)"
    r"|yarn( --\S+)*$|\S*\b(install|setup|bootstrap)(\.sh)?"
)
_REPORTING = (
    r"\S+ --version|(node|p?npm|yarn|bun|python\S*) (-v|-VV?|-m site)$"
    r"|deno coverage|coverage (combine|erase|html|xml|json|lcov|debug)"
)
_SHIPPING = r"[\w-]*(publish|release|deploy|changeset)[\w-]*|\S+ (publish|deploy|upload)"
# What these run is read from their configs.
_READ_ELSEWHERE = r"tox|nox|pre-commit|prek|lint-staged|nano-staged|truegreen"
_CHORES = re.compile(rf"({_SHELL}|{_INSTALLING}|{_REPORTING}|{_SHIPPING}|{_READ_ELSEWHERE})( |$)")


def is_idle(command: str) -> bool:
    """Whether a script would check the same without this step."""
    return bool(_IDLE.match(command))


def is_chore(command: str) -> bool:
    """Whether a command of a workflow or a task only sets up, reports or ships."""
    words = without_launcher(command.split() or [""])
    if words[0] in PROGRAMS:
        return "--version" in words
    return any(is_idle(form) or _CHORES.match(form) for form in (command, " ".join(words)))
