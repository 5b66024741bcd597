"""Applies a selector, such as `deploy.sh#APPS`, to the files that it names."""

from contextlib import suppress
from typing import NamedTuple

from truegreen.config.faults import nearest
from truegreen.config.selectors import Step, parse_selector
from truegreen.features.rules.values import steps
from truegreen.features.rules.values.data import (
    Call,
    Lookup,
    Unknown,
    as_list,
    complete,
    forced,
    fully_known,
    known,
    place_or,
    without_repeats,
)
from truegreen.features.rules.values.files import ValueFiles
from truegreen.graph.code.sources import Sources
from truegreen.model.plan import SelectedValue
from truegreen.model.verdict import Diagnostic, Refusal

_MOST_SUGGESTIONS = 40
_SHORTER_SELECTOR_HINT = "`truegreen rules --select` shows what a shorter selector yields."


class Unselectable(Exception):
    """What a selector names is gone, or cannot be worked out."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class Selected(NamedTuple):
    """One value that a selector found, and the file that it started from."""

    value: object
    path: str
    # Its key, if it was taken from an object.
    key: str | None = None


class Selection:
    """What a selector yields. Making one raises ValueError if the selector is malformed."""

    def __init__(self, text: str, files: ValueFiles) -> None:
        self.text = text
        self._files = files
        self._selector = parse_selector(text)
        self.paths = files.sources.matching((self._selector.file,))
        is_glob = self.paths != [self._selector.file]
        self._yields_many = is_glob or any(map(steps.is_filter, self._selector.steps))

    def value(self) -> object:
        """The value, fully known. Raises `Unselectable`.

        After a filter or a glob, it is a list of all that were found, with lists run together.
        """
        try:
            values = [fully_known(selected.value) for selected in self._select()]
        except Unknown as unknown:
            raise Unselectable(self.explain(unknown)) from unknown
        if not self._yields_many and not self._selector.is_unique:
            return values[0]
        flattened = []
        for value in values:
            flattened.extend(as_list(value))
        if self._selector.is_unique:
            return without_repeats(flattened)
        return flattened

    def items(self) -> list[Selected]:
        """What was found, or the items of the lists that were. Raises `Unselectable`.

        What lies within an item may be unknown.
        """
        items = []
        try:
            for selected in self._select():
                if isinstance(known(selected.value), list):
                    items.extend(_items_of(selected))
                else:
                    items.append(selected)
        except Unknown as unknown:
            raise Unselectable(self.explain(unknown)) from unknown
        return items

    def explain(self, unknown: Unknown) -> Diagnostic:
        """Says that the selector met something unknown, and where."""
        message = f"{self.text} cannot be worked out: {unknown.why}"
        hint = "Select a part that is written as a constant."
        if isinstance(unknown, Call):
            hint = "Select an argument, as with (0)."
        path, line = unknown.place
        return Diagnostic("rule-value-unknown", message, hint, path or self.paths[0], line or None)

    def _select(self) -> list[Selected]:
        if not self.paths:
            message = f"{self._selector.file!r} matches no file"
            hint = "If it was renamed, correct the rule. A path starts at the repository's root."
            raise Unselectable(Diagnostic("rule-file-gone", message, hint))
        # A first pass reads each module from which a part of the value comes. Only then is it known
        # whose importers may mutate it.
        for selected in self._take_all_steps():
            with suppress(Unknown):
                fully_known(selected.value)
        self._files.apply_importers()
        return self._take_all_steps()

    def _take_all_steps(self) -> list[Selected]:
        current = [Selected(self._files.value(path), path) for path in self.paths]
        for step in self._selector.steps:
            following = []
            for selected in current:
                if steps.is_filter(step):
                    following.extend(self._filter(step, selected))
                else:
                    following.append(self._take(step, selected))
            current = following
        return current

    def _filter(self, step: Step, selected: Selected) -> list[Selected]:
        if not isinstance(known(selected.value), list | dict):
            raise self._gone(step, selected, "Only a list or an object has items.")
        return [item for item in _items_of(selected) if steps.passes_filter(step, item.value)]

    def _take(self, step: Step, selected: Selected) -> Selected:
        value = steps.take(step, selected.value)
        if value is Lookup.ABSENT:
            raise self._gone(step, selected, _similar_key(step, selected) or _SHORTER_SELECTOR_HINT)
        if selected.key is None and not self._yields_many:
            return Selected(value, selected.path, step.key)
        return Selected(value, selected.path, selected.key)

    def _gone(self, step: Step, selected: Selected, hint: str) -> Unselectable:
        path, line = place_or(forced(selected.value), selected.path)
        message = f"{self.text} finds no {step.text.lstrip('.')}"
        return Unselectable(Diagnostic("rule-selector-gone", message, hint, path, line or None))


def preview(selector: str, sources: Sources) -> SelectedValue:
    """What a selector yields, or why it yields nothing. Refuses one that is malformed."""
    try:
        selection = Selection(selector, ValueFiles(sources))
    except ValueError as error:
        hint = "Write it as in deploy.sh#APPS."
        raise Refusal(Diagnostic("selector-invalid", str(error), hint)) from error
    try:
        return SelectedValue(tree=sources.tree.id, value=selection.value())
    except Unselectable as error:
        return SelectedValue(tree=sources.tree.id, diagnostics=[error.diagnostic])


def _items_of(selected: Selected) -> list[Selected]:
    value = complete(selected.value)
    if isinstance(value, dict):
        return [Selected(item, selected.path, key) for key, item in value.items()]
    return [Selected(item, selected.path) for item in as_list(value)]


def _similar_key(step: Step, selected: Selected) -> str | None:
    owner = forced(selected.value)
    if step.kind == "key" and isinstance(owner, dict):
        return nearest(step.key, list(owner)[:_MOST_SUGGESTIONS])
    return None
