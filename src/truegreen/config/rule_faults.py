"""What the types of a rule cannot express."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import fields, replace

from truegreen.config.faults import Fault, name_faults, path_faults
from truegreen.config.repeats import repeats
from truegreen.config.rules import RELATIONS, Match, Requirement, Rule, several
from truegreen.config.selectors import check_regex, parse_selector

Key = tuple[str, ...]

# Each kind of rule, and the keys that go with it.
_KINDS = {
    "forbid": ("from", "in", "external", "unless", "owner"),
    "require": ("from", "in", "external", "when", "min_entries"),
    "values": RELATIONS,
    "each": ("has",),
}
_CALLEE = re.compile(r"(?:.+#)?[^\s.#()]+(?:\.[^\s.#()]+)*")
_PLAIN = Rule()


def rule_faults(name: str, rule: Rule) -> Iterator[Fault]:
    key = ("rules", name)
    yield from name_faults(*key)
    if not all(word.strip() for word in rule.for_ or ()):
        yield Fault((*key, "for"), "a word is blank", "Remove it.")
        return
    repeated = repeats(rule)
    if rule.for_ and replace(repeated[0], why=None) == replace(
        repeats(replace(rule, for_=("\0",)))[0], why=None
    ):
        yield Fault(
            (*key, "for"), "nothing in the rule holds {}", "Write {} where each word belongs."
        )
    yield from _shape_faults(key, rule)
    yield from dict.fromkeys(fault for each in repeated for fault in _text_faults(key, each))


def _shape_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    given = [
        it.encode_name for it in fields(Rule) if getattr(rule, it.name) != getattr(_PLAIN, it.name)
    ]
    kinds = [kind for kind in _KINDS if kind in given]
    if len(kinds) != 1:
        hint = 'Give each its own rule, as in forbid = { call = ["setInterval"] }. An empty one does not count.'
        yield Fault(
            key, "a rule needs exactly one of `forbid`, `require`, `values` and `each`", hint
        )
        return
    [kind] = kinds
    for field in given:
        if (
            owners := [other for other, own in _KINDS.items() if field in own]
        ) and kind not in owners:
            yield Fault(
                (*key, field),
                f"this is only for a rule with `{'` or `'.join(owners)}`",
                "Remove it.",
            )
    if kind in ("forbid", "require") and bool(rule.from_) == bool(rule.in_):
        hint = "`from` names entries, and takes all that they import. `in` takes files by glob."
        yield Fault(key, f"`{kind}` needs exactly one of `from` and `in`", hint)
    if kind == "values" and not set(RELATIONS) & set(given):
        yield Fault(
            key,
            "`values` needs `equals`, `subset_of` or `disjoint_from`",
            "Give it a selector or a list.",
        )
    if kind == "each" and not rule.has:
        yield Fault(
            key, "`each` needs `has`", "Give the values, as in has = { autorestart = false }."
        )
    if rule.disjoint_from in ([], {}):
        yield Fault(
            (*key, "disjoint_from"), "nothing can clash with an empty list", "List the values."
        )
    yield from _requirement_faults((*key, "require"), rule.require)


def _requirement_faults(key: Key, wanted: Requirement) -> Iterator[Fault]:
    if wanted != Requirement() and not wanted:
        yield Fault(
            key, "this requires nothing", "Give it `call`, `import`, `name`, `string` or `text`."
        )
    for field in ("awaited", "inside", "first_in", "exits_on_failure", "conditional"):
        if getattr(wanted, field) and not wanted.call:
            yield Fault(
                (*key, field),
                "this describes a call, and there is no `call`",
                "Add `call`, or remove it.",
            )


def _text_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    for field, globs in (("from", rule.from_), ("in", rule.in_), ("owner", rule.owner)):
        yield from path_faults((*key, field), several(globs))
    for field, match in (("forbid", rule.forbid), ("when", rule.when), ("require", rule.require)):
        yield from _match_faults((*key, field), match)
    yield from _checked((*key, "require", "inside"), _check_callee, several(rule.require.inside))
    yield from _checked(
        (*key, "unless"), _check_callee, (guard.removeprefix("!") for guard in several(rule.unless))
    )
    for field in ("values", "each", *RELATIONS):
        if isinstance(selector := getattr(rule, field), str):
            yield from _checked((*key, field), parse_selector, [selector])
            yield from path_faults(
                (*key, field), [selector.partition("#")[0]] if "#" in selector[1:] else []
            )


def _match_faults(key: Key, match: Match) -> Iterator[Fault]:
    yield from _checked((*key, "call"), _check_callee, several(match.call))
    yield from _checked((*key, "string"), check_regex, several(match.string))
    yield from path_faults((*key, "import"), several(match.import_))
    if match.import_ and all(pattern.startswith("!") for pattern in several(match.import_)):
        yield Fault((*key, "import"), "this only excludes", "Name the packages or files.")


def _check_callee(pattern: str) -> None:
    if not _CALLEE.fullmatch(pattern) or pattern.startswith(("./", "../", "/", "!")):
        forms = "NAME, *.METHOD, PACKAGE#NAME or FILE#NAME, with FILE from the repository's root"
        raise ValueError(f"{pattern!r} is not of the form {forms}")
    if "#" not in pattern and "/" in pattern:
        raise ValueError(
            f"{pattern!r} names no function: write {pattern}#NAME, or {pattern}#* for all of them"
        )


def _checked(key: Key, check: Callable[[str], object], texts: Iterable[str]) -> Iterator[Fault]:
    for text in texts:
        try:
            check(text)
        except ValueError as error:
            yield Fault(key, str(error))
