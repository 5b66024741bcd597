"""Commands that judge nothing. One that is missing here is only named as a check left out."""

import re

from truegreen.project.detection.checkers import without_launcher

# In a script, these make nothing that a later step needs.
_IDLE = re.compile(
    r"(echo|exit|true|:|rimraf|rm|del-cli|codecov|coveralls)( |$)"
    r"|(c8|nyc) report(?!.*(check-coverage|--100))"
)
_SHELL = (
    r"if|then|else|elif|fi|for|while|do|done|case|esac|set|export|unset|source|\.|cd|pushd|popd"
    r"|\[+|test|printf|cat|ls|cp|mv|ln|mkdir|touch|chmod|find|grep|sed|awk|jq|tar|unzip|pwd|env"
    r"|which|sleep|curl|wget|sudo|apt|apt-get|apk|brew|choco|gh|corepack|nvm|shopt|trap|tree|du"
    r"|git(?! diff .*--(exit-code|quiet))"
)
_CHORES = re.compile(
    rf"({_SHELL})( |$)|\W*$|\w+=|\w+\(\)"
    # What installs, and what sends a release or a report elsewhere.
    r"|(\S+ ){1,3}(install(-\w+)?|uninstall|add|sync|venv|config|link|--version|-[vV])( |$)"
    r"|(npm|pnpm|yarn|bun) (i|ci|up|remove|cache|ls|list|info|why|pack|store)( |$)"
    r"|yarn( --\S+)*$|\S*\b(install|setup|bootstrap)(\.sh)?$|python\S* (-VV|-m site)$"
    r"|(pip\d?|uv (pip|python|export)|poetry (env|self|show)) "
    r"|(\S+ ){0,2}\S*(publish|release|deploy|upload|changeset|coveralls|codecov)"
    r"|(deno coverage|coverage (combine|erase|html|xml|json|lcov|debug))( |$)"
    # These run the configs that are read in their own right.
    r"|(tox|nox|pre-commit|prek|lint-staged|nano-staged)( |$)"
)


def is_idle(command: str) -> bool:
    """Whether a script would check the same without this step."""
    return bool(_IDLE.match(command))


def is_chore(command: str) -> bool:
    """Whether a command of a workflow or a task only sets up, reports or ships."""
    program_on = " ".join(without_launcher(command.split() or [""]))
    return any(is_idle(form) or _CHORES.match(form) for form in (command, program_on))
