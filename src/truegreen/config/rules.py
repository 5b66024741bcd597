"""The types of `[rules.NAME]`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from truegreen.config.table import Table, Words

Text = Annotated[str, Meta(pattern=r"\S")]
# One pattern, or several.
Patterns = Text | tuple[Text, ...]
# Each item is a word for `{}`, or a table of words for `{NAME}`.
Repeats = Annotated[tuple[str | dict[str, Text], ...], Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1)]
# A selector, or the values themselves.
Operand = str | list[Any] | dict[str, Any] | None
Relation = Literal["equals", "subset_of", "disjoint_from"]
RELATIONS: tuple[Relation, ...] = ("equals", "subset_of", "disjoint_from")


def several(patterns: str | tuple[str, ...]) -> tuple[str, ...]:
    """The patterns of a key that takes one or several."""
    if isinstance(patterns, str):
        return (patterns,)
    return patterns


class Match(Table, frozen=True):
    """Patterns for things in code: calls, imports, names and strings."""

    call: Patterns = ()
    import_: Patterns = field(name="import", default=())
    name: Patterns = ()
    string: Patterns = ()

    def __bool__(self) -> bool:
        return bool(self.call or self.import_ or self.name or self.string)


class Prohibition(Match, frozen=True):
    """What code may not hold."""

    cycle: bool = False

    def __bool__(self) -> bool:
        return self.cycle or super().__bool__()


class Requirement(Match, frozen=True):
    """What code must hold. Beside `text`, its own keys describe the `call`."""

    text: Patterns = ()
    awaited: bool = False
    inside: Patterns = ()
    first_in: Text | bool = False
    exits_on_failure: bool = False
    conditional: bool = False

    def __bool__(self) -> bool:
        return bool(self.text) or super().__bool__()


class Exemption(Table, frozen=True):
    """Excuses a file from some keys of a rule's `require`, and from no others."""

    clause: Text | Words
    why: Text


class Rule(Table, frozen=True):
    """One structural rule. It has one of `forbid`, `require`, `layers`, `values` and `each`."""

    why: str | None = None
    min: Count = 1
    for_: Repeats | None = field(name="for", default=None)
    except_: dict[str, Text | Exemption] = field(name="except", default_factory=dict)
    baseline: Text | None = None

    from_: Patterns = field(name="from", default=())
    in_: Patterns = field(name="in", default=())
    external: Patterns = ()
    forbid: Prohibition = Prohibition()
    unless: Patterns = ()
    owner: Patterns = ()
    when: Match = Match()
    require: Requirement = Requirement()
    min_entries: Count | None = None
    # From the top. Those in a list of their own stand side by side.
    layers: tuple[Text | Words, ...] = ()

    values: str | None = None
    equals: Operand = None
    subset_of: Operand = None
    disjoint_from: Operand = None
    each: str | None = None
    has: dict[str, Any] = {}
