"""Each rules: every item that a selector yields has the given values."""

from collections.abc import Iterator, Mapping

from truegreen.config.rules import Rule
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.values.data import (
    Lookup,
    Place,
    Unknown,
    comparable,
    field_of,
    forced,
    from_document,
    fully_known,
    names_of,
    shown,
)
from truegreen.features.rules.values.files import ValueFiles
from truegreen.features.rules.values.places import finding_at
from truegreen.features.rules.values.select import Selection, Unselectable
from truegreen.graph.code.sources import Sources


def judge_each(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    """A key that is missing or different is a finding, and one that is unknown is a doubt."""
    files = ValueFiles(sources)
    selection = Selection(rule.each or "", files)
    try:
        items = selection.items()
    except Unselectable as error:
        evidence.add_doubt(error.diagnostic)
        return
    evidence.count_examined(len(items), f"items of {selection.text}")

    for number, item in enumerate(items, 1):
        value = forced(item.value)
        names = names_of(value)
        if item.key:
            names.append(item.key)
        try:
            faults = list(_faults(value, rule.has, "", is_untyped=files.is_shell(item.path)))
        except Unknown as unknown:
            if not evidence.use_exemption(item.path, *names):
                evidence.add_doubt(selection.explain(unknown))
            continue
        for fault in faults:
            message = f"{_title(names, number)} {fault}"
            evidence.add_finding(finding_at(item.key or value, item.path, message, sources), names)


def _title(names: list[str], number: int) -> str:
    if names:
        return shown(names[0])
    return f"item {number}"


def _faults(
    item: object, wanted: Mapping[str, object], prefix: str, *, is_untyped: bool
) -> Iterator[str]:
    """A table asks only for the keys that it has."""
    for key, written in wanted.items():
        value = field_of(item, key)
        expected = from_document(written, Place(""))
        if value is Lookup.ABSENT:
            yield f"has no {prefix}{key}, which must be {shown(expected)}"
        elif isinstance(written, dict) and written:
            yield from _faults(value, written, f"{prefix}{key}.", is_untyped=is_untyped)
        elif not _agree(fully_known(value), expected, is_untyped=is_untyped):
            actual = shown(fully_known(value))
            yield f"has {prefix}{key} = {actual}, which must be {shown(expected)}"


def _agree(one: object, other: object, *, is_untyped: bool) -> bool:
    return comparable(one, is_untyped=is_untyped) == comparable(other, is_untyped=is_untyped)
