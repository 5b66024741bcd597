"""The types of `[controls]` and `[change]`, and the faults that those types cannot express."""

from collections.abc import Collection, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from truegreen.config.coverage import Percent
from truegreen.config.faults import Fault, name_faults, nearest, path_faults
from truegreen.config.table import Seconds, Table, Words

Text = Annotated[str, Meta(min_length=1)]


class Edit(Table, frozen=True):
    file: Text
    replace: Text
    with_: str = field(name="with")


class Catcher(Struct, frozen=True):
    """One entry of `caught_by`. For a test, `name` is a path or a glob."""

    written: str
    kind: Literal["test", "gate", "rule"]
    name: str
    title: str | None = None


class Control(Table, frozen=True):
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
        return self.edits or (
            Edit(file=self.file or "", replace=self.replace or "", with_=self.with_ or ""),
        )

    @property
    def catchers(self) -> list[Catcher]:
        return [_catcher(written) for written in dict.fromkeys(self.caught_by)]


class ChangeProof(Table, frozen=True):
    sources: Words | None = None
    faults: Annotated[int, Meta(ge=0, le=10_000)] = 20
    seed: int = 0
    timeout: Seconds | None = None
    min_caught: Percent | None = None
    tests_fail_on_base: bool = False

    @property
    def is_gating(self) -> bool:
        return self.min_caught is not None or self.tests_fail_on_base


def control_faults(
    name: str, control: Control, gates: Collection[str], rules: Collection[str]
) -> Iterator[Fault]:
    key = ("controls", name)
    yield from name_faults(*key)
    given = [part is not None for part in (control.file, control.replace, control.with_)]
    if any(given) if control.edits else not all(given):
        hint = "For several edits, write edits = [{ file, replace, with }, ...] in their place."
        yield Fault(key, "a control needs either `file`, `replace` and `with`, or `edits`", hint)
    else:
        for edit in control.all_edits:
            yield from path_faults((*key, "edits" if control.edits else "file"), [edit.file])
            if edit.replace.replace("\r\n", "\n") == edit.with_.replace("\r\n", "\n"):
                yield Fault(
                    key,
                    f"the edit of {edit.file} changes nothing",
                    "Make `with` differ from `replace`.",
                )
    if not control.caught_by:
        hint = 'Name a test file, "FILE::test title", "gate:NAME" or "rule:NAME".'
        yield Fault(key, "a control needs `caught_by`", hint)
    if control.says and control.expect == "accepted":
        yield Fault(
            (*key, "says"), "an accepted edit has no failure that could say this", "Remove it."
        )
    for catcher in control.catchers:
        known = gates if catcher.kind == "gate" else rules
        if catcher.kind == "test":
            yield from path_faults((*key, "caught_by"), [catcher.name])
            if catcher.title == "":
                yield Fault(
                    (*key, "caught_by"), f"{catcher.written!r} has no title after `::`", "Add one."
                )
        elif catcher.name not in known:
            cause = f"there is no {catcher.kind} {catcher.name!r}"
            yield Fault((*key, "caught_by"), cause, nearest(catcher.name, known))


def _catcher(written: str) -> Catcher:
    if written.startswith(("gate:", "rule:")):
        return Catcher(
            written, "gate" if written.startswith("gate:") else "rule", written.partition(":")[2]
        )
    path, has_title, title = written.partition("::")
    return Catcher(written, "test", path, title.strip() if has_title else None)
