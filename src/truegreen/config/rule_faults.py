"""What the types of a rule cannot express."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import fields, replace

from truegreen.config.faults import Fault, Key, name_faults, nearest, path_faults
from truegreen.config.repeats import repeats, words_of
from truegreen.config.rules import RELATIONS, Exemption, Match, Requirement, Rule, several
from truegreen.config.selectors import check_regex, parse_selector
from truegreen.config.table import Table

# Each kind of rule, and the keys that go with it.
_KINDS = {
    "forbid": ("from", "in", "external", "unless", "owner"),
    "require": ("from", "in", "external", "when", "min_entries"),
    "layers": ("external",),
    "values": RELATIONS,
    "each": ("has",),
}
_CALLEE = re.compile(r"(?:.+#)?[^\s.#()]+(?:\.[^\s.#()]+)*")
_PLAIN = Rule()


def rule_faults(name: str, rule: Rule) -> Iterator[Fault]:
    """Check that a rule's keys go together, and that its patterns and selectors can be read."""
    key = ("rules", name)
    yield from name_faults(*key)
    if fault := _fault_in_items((*key, "for"), rule):
        yield fault
        return
    yield from _placeholder_faults((*key, "for"), rule)
    yield from _shape_faults(key, rule)
    text_faults: list[Fault] = []
    for repeat in repeats(rule):
        text_faults.extend(_text_faults(key, repeat))
    yield from dict.fromkeys(text_faults)


def _fault_in_items(key: Key, rule: Rule) -> Fault | None:
    items = list(map(words_of, rule.for_ or ()))
    if not all(word.strip() for words in items for word in words.values()):
        return Fault(key, "a word is blank", "Remove it.")
    if not all(words and words.keys() == items[0].keys() for words in items):
        return Fault(key, "its items differ in their keys", "Give each table the same keys.")
    return None


def _placeholder_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    """Another word must make it another rule. Its `why` does not count."""
    if not rule.for_:
        return
    words = words_of(rule.for_[0])
    for name in words:
        trial = replace(rule, why=None, for_=(words, words | {name: "\0"}))
        usual, other = repeats(trial)
        if usual == other:
            placeholder = f"{{{name}}}"
            hint = f"Write {placeholder} where each word belongs."
            yield Fault(key, f"nothing in the rule holds {placeholder}", hint)


def _shape_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    given = _given_keys(rule, _PLAIN)
    kinds = [kind for kind in _KINDS if kind in given]
    if len(kinds) != 1:
        cause = "a rule needs exactly one of `forbid`, `require`, `layers`, `values` and `each`"
        hint = (
            'Give each its own rule, as in forbid = { call = ["setInterval"] }. '
            "An empty one does not count."
        )
        yield Fault(key, cause, hint)
        return
    yield from _foreign_key_faults(key, kinds[0], given)
    yield from _missing_key_faults(key, kinds[0], given)
    if rule.disjoint_from in ([], {}):
        cause = "nothing can clash with an empty list"
        yield Fault((*key, "disjoint_from"), cause, "List the values.")
    yield from _requirement_faults((*key, "require"), rule.require)
    yield from _clause_faults((*key, "except"), rule)
    if rule.forbid.cycle and (rule.unless or rule.owner):
        cause = "`unless` and `owner` do not apply to a cycle"
        yield Fault((*key, "forbid", "cycle"), cause, "Give it a rule of its own.")
    names = [name for row in rule.layers for name in several(row)]
    if rule.layers and (len(names) < 2 or len(set(names)) < len(names)):
        yield Fault((*key, "layers"), "this needs two layers or more, and each once")


def _clause_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    clauses = [name for name in _given_keys(rule.require, Requirement()) if name != "conditional"]
    for subject, exemption in rule.except_.items():
        if not isinstance(exemption, Exemption):
            continue
        for clause in several(exemption.clause):
            if clause not in clauses:
                cause = f"{clause!r} is no key of this rule's `require`"
                hint = nearest(clause, clauses) or "To exempt from all, give only the reason."
                yield Fault((*key, subject, "clause"), cause, hint)


def _given_keys(table: Table, plain: Table) -> list[str]:
    given = []
    for field in fields(table):
        if getattr(table, field.name) != getattr(plain, field.name):
            given.append(field.encode_name)
    return given


def _foreign_key_faults(key: Key, kind: str, given: Iterable[str]) -> Iterator[Fault]:
    for field in given:
        owners = [other for other, own_keys in _KINDS.items() if field in own_keys]
        if owners and kind not in owners:
            cause = f"this is only for a rule with `{'` or `'.join(owners)}`"
            yield Fault((*key, field), cause, "Remove it.")


def _missing_key_faults(key: Key, kind: str, given: Collection[str]) -> Iterator[Fault]:
    if kind in ("forbid", "require") and ("from" in given) == ("in" in given):
        hint = "`from` names entries, and takes all that they import. `in` takes files by glob."
        yield Fault(key, f"`{kind}` needs exactly one of `from` and `in`", hint)
    if kind == "values" and set(RELATIONS).isdisjoint(given):
        cause = "`values` needs `equals`, `subset_of` or `disjoint_from`"
        yield Fault(key, cause, "Give it a selector or a list.")
    if kind == "each" and "has" not in given:
        hint = "Give the values, as in has = { autorestart = false }."
        yield Fault(key, "`each` needs `has`", hint)


def _requirement_faults(key: Key, wanted: Requirement) -> Iterator[Fault]:
    if wanted != Requirement() and not wanted:
        hint = "Give it `call`, `import`, `name`, `string` or `text`."
        yield Fault(key, "this requires nothing", hint)
    if wanted.call:
        return
    for field in ("awaited", "inside", "first_in", "exits_on_failure", "conditional"):
        if getattr(wanted, field):
            cause = "this describes a call, and there is no `call`"
            yield Fault((*key, field), cause, "Add `call`, or remove it.")


def _text_faults(key: Key, rule: Rule) -> Iterator[Fault]:
    yield from path_faults((*key, "from"), several(rule.from_))
    yield from path_faults((*key, "in"), several(rule.in_))
    yield from path_faults((*key, "owner"), several(rule.owner))
    yield from path_faults((*key, "baseline"), several(rule.baseline or ()))
    for row in rule.layers:
        yield from path_faults((*key, "layers"), several(row))
    yield from _match_faults((*key, "forbid"), rule.forbid)
    yield from _match_faults((*key, "when"), rule.when)
    yield from _match_faults((*key, "require"), rule.require)
    yield from _checked((*key, "require", "inside"), _check_callee, several(rule.require.inside))
    conditions = [condition.removeprefix("!") for condition in several(rule.unless)]
    yield from _checked((*key, "unless"), _check_callee, conditions)
    for field in ("values", "each", *RELATIONS):
        value = getattr(rule, field)
        if isinstance(value, str):
            yield from _selector_faults((*key, field), value)


def _selector_faults(key: Key, selector: str) -> Iterator[Fault]:
    yield from _checked(key, parse_selector, [selector])
    if "#" in selector[1:]:
        file, _, _ = selector.partition("#")
        yield from path_faults(key, [file])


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
    """A fault for each text on which `check` raises ValueError."""
    for text in texts:
        try:
            check(text)
        except ValueError as error:
            yield Fault(key, str(error))
