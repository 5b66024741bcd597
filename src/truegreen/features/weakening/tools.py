"""Finds where the config of a runner, a linter or a compiler asks less than it did.

All the changed configs are taken together, so a setting that moves to another file is not lost.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from truegreen.features.weakening.edits import Edit
from truegreen.features.weakening.tool_reading import read_config
from truegreen.features.weakening.tool_settings import Sense, Setting, settings_in
from truegreen.model.paths import ancestors, parent
from truegreen.model.weakening import Loss, Weakening
from truegreen.model.words import some

# The keys whose values are paths. `ignore` holds the codes of rules for some tools.
_OF_PATHS = re.compile(r"exclude|ignores?|omit|norecursedirs|testIgnore|\w*[iI]gnorePatterns")
_CODE_OF_RULE = re.compile(r"[A-Z]+\d*")
_WORD_OF_PATH = re.compile(r"[\w-]+")
_ALTERNATIVES = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^]]*\]|<rootDir>")


def loosened_configs(edits: Sequence[Edit], old_files: Collection[str]) -> list[Weakening]:
    """What these configs have lost. `old_files` are those that the tree had, and still has."""
    try:
        before = {edit.path: _settings(edit.path, edit.before) for edit in edits}
        after = {edit.path: _settings(edit.path, edit.after) for edit in edits}
    except (ValueError, RecursionError):
        return []  # Its tool will refuse it, and that fails the check.
    comparison = _Comparison(before, after, old_files)
    folders = {folder for path in old_files for folder in ancestors(parent(path))}
    is_migration = any(edit.before is None for edit in edits) and any(
        edit.after is None for edit in edits
    )
    losses: list[Weakening] = []
    for edit in edits:
        # A package that comes or goes takes its settings with it, and one tool may replace another.
        came_or_went = edit.before is None or edit.after is None
        if came_or_went and (is_migration or parent(edit.path) not in folders):
            continue
        losses.extend(comparison.losses_in(edit.path, is_new=edit.before is None))
    return losses


def _settings(path: str, content: bytes | None) -> Counter[Setting]:
    if content is None:
        return Counter()
    return Counter(settings_in(read_config(path, content)))


class _Comparison:
    def __init__(
        self,
        before: dict[str, Counter[Setting]],
        after: dict[str, Counter[Setting]],
        old_files: Collection[str],
    ) -> None:
        self._before = before
        self._after = after
        self._old_files = old_files
        all_before = sum(before.values(), Counter[Setting]())
        all_after = sum(after.values(), Counter[Setting]())
        self._gained = all_after - all_before
        self._lost = set(all_before) - set(all_after)

    def losses_in(self, path: str, *, is_new: bool) -> Iterator[Weakening]:
        lost = [one for one in self._before[path] if one in self._lost]
        gained = [one for one in self._after[path] - self._before[path] if one in self._gained]
        if dropped := [one for one in lost if self._asked_for_more(one)]:
            yield Weakening(Loss.NARROWED, path, None, f"no longer has {_show(dropped)}")
        keys = {one.key for one in dropped}
        excuses = [one for one in gained if one.key not in keys and self._is_new_excuse(one)]
        if is_new:
            # A tool that is new to a project starts with some. Only a nested config undoes any.
            excuses = [one for one in excuses if parent(path) and not _is_about_paths(one)]
        if excuses:
            yield Weakening(Loss.EXEMPTED, path, None, f"gains {_show(excuses)}")
        for one in lost:
            if message := self._lowering(one, gained):
                yield Weakening(Loss.LOWERED, path, None, message)

    def _asked_for_more(self, lost: Setting) -> bool:
        gained = [one for one in self._gained if one.sense in (Sense.ASKS, Sense.ASKS_IN_LIST)]
        if lost.sense is Sense.ASKS_IN_LIST:
            return not any(one.key == lost.key for one in gained)
        if lost.sense is not Sense.ASKS:
            return False
        if any(one.key == lost.key for one in self._gained):
            return True  # It was turned off.
        # A preset may have it now, or it has a new name.
        renamed = lost.key.rpartition("/")[2]
        keys = {one.key for one in gained}
        return keys.isdisjoint(("strict", "extends")) and not any(
            key.endswith(renamed) for key in keys
        )

    def _is_new_excuse(self, gained: Setting) -> bool:
        if gained.sense is not Sense.EXCUSES:
            return False
        if not _is_about_paths(gained):
            return True
        replaced = [one for one in self._lost if one.key == gained.key]
        return bool(self._files_named_by([gained]) - self._files_named_by(replaced))

    def _files_named_by(self, patterns: list[Setting]) -> set[str]:
        """Each tool has its own kind of pattern, so a file counts if it has all their words."""
        found = set()
        for pattern in patterns:
            text = str(pattern.value)
            words = set(_WORD_OF_PATH.findall(_ALTERNATIVES.sub(" ", text)))
            if words and not text.startswith("!"):
                files = self._old_files
                found |= {path for path in files if words <= set(_WORD_OF_PATH.findall(path))}
        return found

    def _lowering(self, lost: Setting, gained: list[Setting]) -> str | None:
        if lost.sense is not Sense.MINIMUM:
            return None
        now = [float(one.value) for one in gained if one.key == lost.key]
        if not now:
            return f"no longer has {_show([lost])}"
        if max(now) < float(lost.value):
            return f"lowers {lost.key} from {lost.value:g} to {max(now):g}"
        return None


def _is_about_paths(setting: Setting) -> bool:
    is_code = _CODE_OF_RULE.fullmatch(str(setting.value))
    return bool(_OF_PATHS.fullmatch(setting.key)) and not is_code


def _show(settings: list[Setting]) -> str:
    values = (str(one.value).removesuffix(".0") for one in settings)
    return some(f"{one.key} = {value}" for one, value in zip(settings, values, strict=True))
