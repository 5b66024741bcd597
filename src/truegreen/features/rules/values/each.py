"""Each rules: every item that a selector yields has the given values."""

from collections.abc import Iterator, Mapping

from truegreen.config.rules import Rule
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.values.data import (
    Place,
    Unknown,
    field_of,
    forced,
    from_data,
    identity,
    names_of,
    settled,
    shown,
)
from truegreen.features.rules.values.files import ValueFiles
from truegreen.features.rules.values.places import place_of
from truegreen.features.rules.values.select import Selection, Unselectable
from truegreen.graph.code.sources import Sources
from truegreen.model.rules import Finding

_ABSENT = object()


def judge_each(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    files = ValueFiles(sources)
    selection = Selection(rule.each or "", files)
    try:
        items = selection.items()
    except Unselectable as error:
        evidence.add_doubt(error.diagnostic)
        return
    evidence.count(len(items), f"items of {selection.text}")
    for number, item in enumerate(items, 1):
        value = forced(item.value)
        names = [*names_of(value), *filter(None, [item.key])]
        try:
            faults = list(_faults(value, rule.has, "", files.is_shell(item.path)))
        except Unknown as unknown:
            if not evidence.is_exempt(item.path, *names):
                evidence.add_doubt(selection.unknown(unknown).diagnostic)
            continue
        for fault in faults:
            path, line = place_of(item.key or value, item.path, sources)
            message = f"{shown(names[0]) if names else f'item {number}'} {fault}"
            evidence.find(Finding(path=path, line=line or None, message=message), names)


def _faults(
    item: object, wanted: Mapping[str, object], prefix: str, is_untyped: bool
) -> Iterator[str]:
    """A table asks only for the keys that it has. An absent key is a fault."""
    for key, expected in wanted.items():
        value = field_of(item, key, _ABSENT)
        if value is not _ABSENT and isinstance(expected, dict) and expected:
            yield from _faults(value, expected, f"{prefix}{key}.", is_untyped)
            continue
        data = from_data(expected, Place(""))
        if value is _ABSENT:
            yield f"has no {prefix}{key}, which must be {shown(data)}"
        elif identity(settled(value), is_untyped=is_untyped) != identity(
            data, is_untyped=is_untyped
        ):
            yield f"has {prefix}{key} = {shown(settled(value))}, which must be {shown(data)}"
