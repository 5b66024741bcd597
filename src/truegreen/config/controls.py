"""The types of `[controls]` and `[change]`, and the faults that those types cannot express."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from truegreen.config.coverage import Percent
from truegreen.config.faults import Fault, Key, name_faults, nearest, path_faults
from truegreen.config.table import Seconds, Table, Words

Text = Annotated[str, Meta(min_length=1)]


class Edit(Table, frozen=True):
    """Replaces some text in one file."""

    file: Text
    replace: Text
    with_: str = field(name="with")


class Catcher(Struct, frozen=True):
    """One entry of `caught_by`. For a test, `name` is a path or a glob."""

    written: str
    kind: Literal["test", "gate", "rule", "guard"]
    name: str
    title: str | None = None


class Control(Table, frozen=True):
    """A deliberate fault, and the tests, gates, rules or guards that must notice it."""

    file: Text | None = None
    replace: Text | None = None
    with_: str | None = field(name="with", default=None)
    edits: tuple[Edit, ...] = ()
    caught_by: tuple[Text, ...] = ()
    expect: Literal["caught", "accepted"] = "caught"
    says: Text | None = None
    timeout: Seconds | None = None

    @property
    def all_edits(self) -> tuple[Edit, ...]:
        """Its `edits`, or the one that its own keys describe."""
        if self.edits:
            return self.edits
        edit = Edit(file=self.file or "", replace=self.replace or "", with_=self.with_ or "")
        return (edit,)

    @property
    def catchers(self) -> list[Catcher]:
        """The entries of `caught_by`, once each."""
        return [_catcher(written) for written in dict.fromkeys(self.caught_by)]


class ChangeProof(Table, frozen=True):
    """`[change]`: what is asked of the tests of a change."""

    sources: Words | None = None
    faults: Annotated[int, Meta(ge=0, le=10_000)] = 20
    seed: int = 0
    timeout: Seconds | None = None
    min_caught: Percent | None = None
    tests_fail_on_base: bool = False
    covered: Percent | None = None

    @property
    def is_gating(self) -> bool:
        """Whether it can fail a check."""
        return self.min_caught is not None or self.tests_fail_on_base


def control_faults(
    name: str, control: Control, known: Mapping[str, Collection[str]]
) -> Iterator[Fault]:
    """Check a control's edits, and that what should catch them is among the `known` of its kind."""
    key = ("controls", name)
    yield from name_faults(*key)
    yield from _edit_faults(key, control)
    if not control.caught_by:
        hint = 'Name a test file, "FILE::test title", "gate:NAME", "rule:NAME" or "guard:NAME".'
        yield Fault(key, "a control needs `caught_by`", hint)
    if control.says and control.expect == "accepted":
        cause = "an accepted edit has no failure that could say this"
        yield Fault((*key, "says"), cause, "Remove it.")
    for catcher in control.catchers:
        if catcher.kind == "test":
            yield from _test_catcher_faults((*key, "caught_by"), catcher)
        elif catcher.name not in known[catcher.kind]:
            cause = f"there is no {catcher.kind} {catcher.name!r}"
            yield Fault((*key, "caught_by"), cause, nearest(catcher.name, known[catcher.kind]))


def _edit_faults(key: Key, control: Control) -> Iterator[Fault]:
    given = [part is not None for part in (control.file, control.replace, control.with_)]
    if control.edits:
        is_well_formed = not any(given)
        path_key = (*key, "edits")
    else:
        is_well_formed = all(given)
        path_key = (*key, "file")
    if not is_well_formed:
        hint = "For several edits, write edits = [{ file, replace, with }, ...] in their place."
        yield Fault(key, "a control needs either `file`, `replace` and `with`, or `edits`", hint)
        return
    for edit in control.all_edits:
        yield from path_faults(path_key, [edit.file])
        if edit.replace.replace("\r\n", "\n") == edit.with_.replace("\r\n", "\n"):
            cause = f"the edit of {edit.file} changes nothing"
            yield Fault(key, cause, "Make `with` differ from `replace`.")


def _test_catcher_faults(key: Key, catcher: Catcher) -> Iterator[Fault]:
    yield from path_faults(key, [catcher.name])
    if catcher.title == "":
        yield Fault(key, f"{catcher.written!r} has no title after `::`", "Add one.")


def _catcher(written: str) -> Catcher:
    if written.startswith("gate:"):
        return Catcher(written, "gate", written.removeprefix("gate:"))
    if written.startswith("rule:"):
        return Catcher(written, "rule", written.removeprefix("rule:"))
    if written.startswith("guard:"):
        return Catcher(written, "guard", written.removeprefix("guard:"))
    path, has_title, title = written.partition("::")
    if has_title:
        return Catcher(written, "test", path, title.strip())
    return Catcher(written, "test", path)
