"""Diagnostics as lines."""

from collections.abc import Iterable

from truegreen.model.verdict import Diagnostic

# These never decide a verdict, so they are not what is wrong with a run that did not pass.
WARNINGS = frozenset(
    {"over-budget", "trust-unusable", "gate-left-out", "not-published", "outputs-not-published"}
    | {"ledger-miss", "ledger-key-differs", "ledger-unavailable", "ledger-damaged"}
)


def diagnostic_lines(diagnostics: Iterable[Diagnostic], lead: str) -> list[str]:
    lines = []
    indent = " " * (len(lead) - len(lead.lstrip()) + 2)
    for found in diagnostics:
        place = f"{found.path}{f':{found.line}' if found.line else ''}: " if found.path else ""
        first, *rest = (
            found.message.split("\n") if found.message.count("\n") > 1 else [found.message]
        )
        lines += [
            f"{lead}{place}{first} [{found.id}]",
            *(f"{indent}| {line}" for line in rest[:40]),
        ]
        lines += [f"{indent}{found.hint}"] if found.hint else []
    return lines
