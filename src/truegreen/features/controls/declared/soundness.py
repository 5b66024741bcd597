"""Takes away the credit for a failure that came only because the edit broke the code."""

import re
from functools import cached_property
from threading import Lock

from truegreen.context.tree import TreeContext
from truegreen.features.controls.broken_code import syntax_errors, undefined_name
from truegreen.features.controls.declared.control import ResolvedControl
from truegreen.features.controls.declared.targets import RuleTarget, Target
from truegreen.features.controls.edits import regular_files
from truegreen.features.controls.reactions import in_doubt
from truegreen.features.controls.tree_runner import TreeRunner
from truegreen.model.controls import Reaction
from truegreen.model.outcome import Cancelled, FileResult
from truegreen.model.verdict import Verdict
from truegreen.runners.compiling import EditedFile

# The ways in which a test can run a file that it has only been seen to read.
_RUNS_TEXT = re.compile(
    rb"""\b(?:eval|(?<!\.)exec|exec_module|Function|JSDOM|Worker|addScriptTag|runpy)\b"""
    rb"""|["':]vm["']"""
)


class Soundness:
    """Whether one control's edit leaves working code. `lock` is held while names are resolved."""

    def __init__(
        self, unedited: TreeContext, edited: TreeRunner, control: ResolvedControl, lock: Lock
    ) -> None:
        self._unedited = unedited
        self._edited = edited
        self._control = control
        self._lock = lock
        self._syntax_errors: dict[str | None, str | None] = {}

    def checked(
        self, reaction: Reaction, target: Target, result: FileResult | None = None
    ) -> Reaction:
        """The reaction, put in doubt if it is an objection to broken code. Raises `Cancelled`.

        A gate or a rule may be meant to refuse such code, which the control shows by `says`.
        """
        if reaction.status is not Verdict.FAIL:
            return reaction
        if self._control.config.says and target.catcher.kind != "test":
            return reaction
        if doubt := self._breakage(target, result):
            return in_doubt(reaction.name, doubt)
        return reaction

    def _breakage(self, target: Target, result: FileResult | None) -> str | None:
        """To whatever reads a source as text, it does not matter whether its names are defined."""
        if isinstance(target, RuleTarget):
            return self._syntax_error(None)
        if error := self._syntax_error(target.gate):
            return error
        if result and self._has_only_read_the_edit(result):
            return None
        return self._undefined_name

    def _syntax_error(self, gate: str | None) -> str | None:
        if gate not in self._syntax_errors:
            files = []
            for path, content in self._control.edited.items():
                files.append(EditedFile(path, self._control.originals[path], content))
            errors = syntax_errors(self._edited, gate, files)
            if self._edited.executor.cancel.is_set():
                raise Cancelled
            self._syntax_errors[gate] = next(iter(errors.values()), None)
        return self._syntax_errors[gate]

    @cached_property
    def _undefined_name(self) -> str | None:
        with self._lock:
            return undefined_name(self._unedited, self._edited.context.tree, self._control.edited)

    def _has_only_read_the_edit(self, result: FileResult) -> bool:
        usage = result.usage
        if usage is None or usage.opaque:
            return False
        edited = self._control.edited.keys()
        if not edited.isdisjoint(usage.modules) or not edited <= set(usage.read):
            return False
        loaded = regular_files(self._unedited.tree, usage.modules)
        return not any(map(_RUNS_TEXT.search, loaded.values()))
