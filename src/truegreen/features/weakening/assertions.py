"""Finds the assertions that a change removes or empties.

One that only moves is not lost, whichever test or file it goes to. Nor is one that is rewritten:
if a test gains an assertion of another kind, only a person can tell which asks more.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from truegreen.features.weakening.edits import Edit
from truegreen.model.weakening import Loss, Weakening
from truegreen.syntax.assertions.reading import blocks_in
from truegreen.syntax.assertions.shapes import Assertion, Block


class _Placed(Struct, frozen=True, eq=False):
    path: str
    block: Block

    @property
    def texts(self) -> Counter[str]:
        """Those of its assertions that can fail."""
        return Counter(one.text for one in self.block.assertions if not one.is_empty)

    @property
    def subjects(self) -> set[str]:
        return {one.subject for one in self.block.assertions}

    @property
    def name(self) -> str:
        if not self.block.title:
            return "its set-up"
        return f'"{self.block.title}"'


def lost_assertions(edits: Sequence[Edit]) -> list[Weakening]:
    """What these test files have lost between them. A file that is gone is reported elsewhere."""
    old = _blocks({edit.path: edit.before for edit in edits})
    new = _blocks({edit.path: edit.after for edit in edits})
    remaining = {edit.path for edit in edits if edit.after is not None}
    comparison = _Comparison(old, new)
    losses: list[Weakening] = []
    for before in old:
        losses.extend(loss for loss in comparison.losses_of(before) if loss.path in remaining)
    return losses


def dispersed_files(edits: Sequence[Edit]) -> set[str]:
    """The files that are gone, and all of whose cases are now in the others."""
    old = _blocks({edit.path: edit.before for edit in edits})
    found = _matched(old, _blocks({edit.path: edit.after for edit in edits}))
    gone = {edit.path for edit in edits if edit.after is None}
    cases = [one for one in old if one.block.is_case and one.path in gone]
    return {one.path for one in cases} - {one.path for one in cases if one not in found}


def _blocks(contents: dict[str, bytes | None]) -> list[_Placed]:
    placed: list[_Placed] = []
    for path, content in contents.items():
        placed.extend(_Placed(path, block) for block in blocks_in(path, content or b""))
    return placed


class _Comparison:
    def __init__(self, old: list[_Placed], new: list[_Placed]) -> None:
        self._counterparts = _matched(old, new)
        taken = set(self._counterparts.values())
        newcomers = [one for one in new if one not in taken and one.texts]
        self._has_newcomers = bool(newcomers)
        self._new_subjects = set[str]().union(*(one.subjects for one in newcomers))
        self._helpers = {one.block.title for one in new if one.texts and not one.block.is_case}
        self._vanished: Counter[str] = Counter()
        for one in old:
            self._vanished.update(one.texts)
        for one in new:
            self._vanished.subtract(one.texts)

    def losses_of(self, before: _Placed) -> Iterator[Weakening]:
        after = self._counterparts.get(before)
        if after is not None:
            yield from self._lost_within(before, after)
        elif before.block.is_case and not self._has_newcomers and self._gone(before, Counter()):
            yield Weakening(Loss.REMOVED, before.path, None, f"no longer has {before.name}")

    def _gone(self, before: _Placed, kept: Counter[str]) -> list[Assertion]:
        """Its assertions that are neither kept nor found anywhere else."""
        by_text = {one.text: one for one in before.block.assertions}
        missing = (before.texts - kept).elements()
        return [by_text[text] for text in missing if self._vanished[text] > 0]

    def _lost_within(self, before: _Placed, after: _Placed) -> Iterator[Weakening]:
        gone = self._gone(before, after.texts)
        if not gone:
            return
        known = {(one.text, one.is_empty) for one in before.block.assertions}
        added = [one for one in after.block.assertions if (one.text, one.is_empty) not in known]
        if empty := next((one for one in added if one.is_empty), None):
            message = f"has an assertion in {after.name} that can no longer fail"
            yield Weakening(Loss.EMPTIED, after.path, None, message, empty.line)
            return
        for was, now in _take_rewritten(gone, added):
            if now.is_vague and not was.is_vague:
                message = f"has an assertion in {after.name} that now takes almost any value"
                yield Weakening(Loss.EMPTIED, after.path, None, message, now.line)
        gone = [one for one in gone if one.subject not in self._new_subjects]
        calls_new_helper = self._helpers & (after.block.calls - before.block.calls)
        fewer = before.texts.total() > after.texts.total()
        if gone and fewer and not added and not calls_new_helper:
            message = f"has lost {_assertions(len(gone))} from {after.name}"
            yield Weakening(Loss.REMOVED, after.path, None, message, after.block.line)


def _take_rewritten(
    gone: list[Assertion], added: list[Assertion]
) -> list[tuple[Assertion, Assertion]]:
    """Take those out of both lists that are about the same subject, and return them in pairs."""
    pairs = []
    for was in sorted(gone, key=lambda one: not one.is_vague):
        if now := next((one for one in added if one.subject == was.subject), None):
            gone.remove(was)
            added.remove(now)
            pairs.append((was, now))
    subjects = {now.subject for _, now in pairs if not now.is_vague}
    gone[:] = [one for one in gone if one.subject not in subjects]  # They were merged.
    return pairs


def _matched(old: list[_Placed], new: list[_Placed]) -> dict[_Placed, _Placed]:
    """What each old block has become. The surest signs come first, and none is taken twice."""
    signs = (
        lambda one: (one.path, one.block.title, *sorted(one.texts.items())),
        lambda one: tuple(sorted(one.texts.items())) or id(one),
        lambda one: (one.path, one.block.title),
        lambda one: one.block.title or id(one),
    )
    found: dict[_Placed, _Placed] = {}
    free = list(new)
    for sign in signs:
        alike: dict[object, list[_Placed]] = {}
        for one in reversed(free):
            alike.setdefault(sign(one), []).append(one)
        for one in old:
            if one not in found and (candidates := alike.get(sign(one))):
                found[one] = candidates.pop()
        taken = set(found.values())
        free = [one for one in free if one not in taken]
    unmatched = Counter(one.path for one in old if one not in found)
    # Where a file has more new blocks than it lost, one may have been split and rewritten.
    has_split = Counter(one.path for one in free) - unmatched
    free = [one for one in free if one.path not in has_split]
    for one in old:
        if one not in found and (renamed := _most_alike(one, free)):
            found[one] = renamed
            free.remove(renamed)
    return found


def _most_alike(before: _Placed, free: list[_Placed]) -> _Placed | None:
    """A case of the same file that has only assertions of this one, and at least half of them."""
    texts = before.texts
    for after in free:
        if after.path != before.path or not after.block.is_case or not before.block.is_case:
            continue
        if texts and after.texts <= texts and after.texts.total() * 2 >= texts.total():
            return after
    return None


def _assertions(number: int) -> str:
    if number == 1:
        return "an assertion"
    return f"{number} assertions"
