"""The one place that turns a file into syntax trees."""

from truegreen.syntax import repairs
from truegreen.syntax.components import blocks
from truegreen.syntax.languages import Language
from truegreen.syntax.script import Script


def parse(source: bytes, language: Language) -> list[Script]:
    """Return a tree for a module, one for each script block of a component, and none for a style sheet.

    Offsets and lines are those of `source`. A tree may still have errors: see `Script.errors`.
    """
    if language is Language.STYLE:
        return []
    if language is Language.COMPONENT:
        scripts = [block for block in blocks(source) if block.language is not Language.STYLE]
        return [_parse_script(block.alone(source), block.language) for block in scripts]
    if language in (Language.PYTHON, Language.SHELL):
        return [Script(source, language, source)]
    return [_parse_script(source, language)]


def _parse_script(source: bytes, language: Language) -> Script:
    text = repairs.unmistakable(
        source if language is Language.JAVASCRIPT else repairs.hide_import_types(source)
    )
    attempts = [Script(source, language, text)]
    if attempts[0].root.has_error:
        repaired = repairs.repair(
            text, attempts[0].captures("(comment) @comment").get("comment", [])
        )
        if repaired != text:
            attempts.append(Script(source, language, repaired))
        if language is Language.JAVASCRIPT and attempts[-1].root.has_error:
            # Flow's annotations are mostly valid TypeScript.
            attempts.append(Script(source, Language.TSX, repaired))
    return min(attempts, key=_damage)


def _damage(script: Script) -> tuple[bool, int]:
    return script.root.has_error, sum(
        1 + node.end_byte - node.start_byte for node in script.errors()
    )
