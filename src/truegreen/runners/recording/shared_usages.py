"""Gives the files of one process their usages, in which all that they share is held once.

The process's journal counts for a file up to that file's end. It has what outlasts a case: imports,
wide fixtures, the use of files, and the calls of cases that left state. The rest is the file's own.
"""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from truegreen.model.layers import layered, layers_of
from truegreen.model.outcome import FileResult
from truegreen.model.paths import basename
from truegreen.model.runtimes import Runtime
from truegreen.model.usage import Usage, combined
from truegreen.project.manifests import PYPROJECT
from truegreen.runners.events import Turn, Used
from truegreen.runners.journal_settings import MAIN
from truegreen.runners.recording.journals import CLOSING, Extract, Journals
from truegreen.runners.recording.recorder import Recorder, told_by, with_usage
from truegreen.runners.recording.shared_process import OtherTests
from truegreen.runners.recording.turns import Turns
from truegreen.runners.recording.usage_builder import UsageBuilder

# Once this many modules differ from those that the files share, they get new ones to share.
_MOST_DIFFERING = 128
_SHARED_FIELDS = ("exposed", "read", "probed", "listed", "lent", "packages", "visited")


class SharedUsages:
    """Goes through the files of a run once. They must come in the order in which they ended."""

    def __init__(self, recorder: Recorder, root: Path) -> None:
        self._recorder = recorder
        self._others = OtherTests(recorder.folder, root)
        self._journals = Journals(recorder.folder, recorder.facts)
        self._turns = Turns(recorder.folder, recorder.facts)
        # All that counts for the next file and every later one, and how much was read for it.
        self._carried = UsageBuilder()
        self._sizes: dict[str, int] = {}
        self._children: set[str] = set()
        self._runtimes: set[Runtime] = set()
        # The same without the test files, which count only for those who need them.
        self._common: UsageBuilder | None = None
        self._built = Usage()
        self._settings: set[str] = set()
        self._loaders: dict[str, set[str]] = {}
        if self._journals.exists(CLOSING):
            self._carry(CLOSING, None)

    def has_doubts(self, marks: Sequence[Used]) -> bool:
        """Whether the file with these marks is opaque already."""
        return bool(self._own_usage(marks).doubts or self._carried.doubts)

    def credit(
        self, result: FileResult, marks: Sequence[Used], turns: Sequence[Turn]
    ) -> FileResult:
        """Give a result its usage."""
        if not self._recorder.is_recorded(result):
            return result
        test = result.test.file
        own = self._own_usage(marks)
        runtimes = frozenset(self._runtimes | own.runtimes)
        common = self._common or self._find_common()
        texts = self._recorder.texts
        collected = self._others.add_needed(own, test, self._carried.modules, texts)
        whole = _overview(common, own, self._settings)
        cases = self._turns.add_to(whole, turns)
        self._recorder.amend(whole, test)

        usage = structs.replace(self._own_part(whole, common), cases=cases)
        usage = combined([usage, self._built], keeps_cases=True)
        usage = structs.replace(
            usage,
            collected=tuple(sorted(collected - whole.read)),
            imprints=self._others.unknown_imprints(own.follows),
        )
        whole.runtimes |= self._carried.runtimes
        return with_usage(result, whole, usage, runtimes)

    def _own_usage(self, marks: Sequence[Used]) -> UsageBuilder:
        """What the file's own journals say. The process's is carried as far as the marks go."""
        own = Extract(told_by(marks))
        for name, size in {mark.journal: mark.size for mark in marks}.items():
            if name and size is None:
                self._journals.read(name, None, own, in_runner=False)
                self._journals.forget(name)
            elif name and size and size > self._sizes.get(name, 0):
                self._sizes[name] = size
                self._carry(name, size)
        self._carry_children(own.children)
        return own.usage

    def _carry(self, name: str, size: int | None) -> None:
        extract = Extract()
        self._journals.read(name, size, extract, in_runner=name in (MAIN, CLOSING))
        if name != CLOSING:
            self._runtimes |= extract.usage.runtimes
        self._carried.add(extract.usage)
        self._carry_children(extract.children)
        self._common = None

    def _carry_children(self, names: list[str]) -> None:
        extract = Extract(self._carried, list(names))
        for name in extract.children:  # It grows as they are read.
            if name in self._children:
                continue
            self._children.add(name)
            self._common = None
            if self._journals.exists(name):
                self._journals.read(name, None, extract, in_runner=False)
                self._journals.forget(name)
            else:
                self._carried.doubts.add("a child process or thread left no record")

    def _find_common(self) -> UsageBuilder:
        common = UsageBuilder()
        common.add(self._carried)
        self._others.take_out_unnamed(common, self._recorder.texts)
        self._built = _sharing_with(self._built, common.build())
        self._settings = {path for path in common.probed if basename(path) == PYPROJECT}
        self._loaders = {}
        for path, loader in common.started:
            self._loaders.setdefault(path, set()).add(loader)
        self._common = common
        return common

    def _own_part(self, whole: UsageBuilder, common: UsageBuilder) -> Usage:
        """What an overview has beyond the common part."""
        modules = dict(whole.modules.items() - common.modules.items())
        started = set(whole.started)
        for path in modules:
            started.update((path, loader) for loader in self._loaders.get(path, ()))
        read = whole.read - common.read
        probed = whole.probed - common.probed
        return structs.replace(
            whole, modules=modules, started=started, read=read, probed=probed
        ).build()


def _overview(common: UsageBuilder, own: UsageBuilder, settings: set[str]) -> UsageBuilder:
    """A file's own usage, with as much of the common one as amendments and verdicts look at."""
    whole = UsageBuilder(
        modules=dict(common.modules),
        read=set(common.read),
        probed=set(settings),
        runtimes=set(common.runtimes),
        doubts=set(common.doubts),
        mild_doubts=set(common.mild_doubts),
        origins=set(common.origins),
        escapes=common.escapes,
        strays=set(common.strays),
        written=set(common.written),
    )
    whole.add(own)
    return whole


def _sharing_with(earlier: Usage, usage: Usage) -> Usage:
    """The same usage, made of the earlier one's objects where that is possible. It only grows."""
    same = [name for name in _SHARED_FIELDS if getattr(earlier, name) == getattr(usage, name)]
    _, base = layers_of(earlier.modules)
    differing = dict(usage.modules.items() - base.items())
    modules = layered(differing, base)
    if not base or len(differing) > _MOST_DIFFERING:
        modules = layered({}, usage.modules)
    return structs.replace(
        usage, modules=modules, **{name: getattr(earlier, name) for name in same}
    )
