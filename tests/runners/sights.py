"""What a test file must, and must not, be seen to use."""

from dataclasses import dataclass, field

from tests.runners.harness import LocalJob, Run
from truegreen.syntax.languages import language_of

# The functions of a library are told apart by a word in each body.
WORDS = ("alpha", "beta", "gamma", "delta")


def words_run(job: LocalJob, run: Run, test: str, module: str) -> set[str] | None:
    """The words in the first lines of those bodies that ran. None if the module is taken whole."""
    indexes = run.usage(test).modules[module]
    if indexes is None:
        return None
    content = (job.root / module).read_bytes()
    lines = content.decode("utf-8-sig").split("\n")
    spans = language_of(module).function_spans(content)
    assert spans is not None
    ran = [index for index in indexes if index < len(spans)]  # The rest were only looked at.
    return {word for index in ran for word in WORDS if word in lines[spans[index].body_start[0]]}


@dataclass(frozen=True)
class Sight:
    """`code` is the body of a test that passes. Paths are given as words."""

    code: str
    read: str = ""
    probed: str = ""
    listed: str = ""
    # Each module, with the words of the functions that ran, or None if it must be taken whole.
    ran: dict[str, str | None] = field(default_factory=dict)
    # Paths that are neither loaded, read nor listed.
    unused: str = ""
    # A part of the reason, if the file is opaque.
    opaque: str | None = None
    written: str = ""

    def check(self, job: LocalJob, run: Run, test: str, *, functions: bool = True) -> None:
        usage = run.usage(test)
        assert self.opaque in (usage.opaque or "") if self.opaque else usage.opaque is None, usage.opaque
        for use in ("read", "probed", "listed", "written"):
            missed = set(getattr(self, use).split()) - set(getattr(usage, use))
            assert not missed, f"not seen to be {use}: {missed}"
        used = {*usage.modules, *usage.read, *usage.listed}
        assert not (extra := used.intersection(self.unused.split())), f"wrongly seen: {extra}"
        for module, words in self.ran.items():
            expected = set(words.split()) if functions and words is not None else None
            assert (found := words_run(job, run, test, module)) == expected, f"{module} ran {found}"
            assert module in self.read.split() or module not in usage.read, f"{module} counts as read"


def check_all(subtests, job: LocalJob, run: Run, sights: dict[str, Sight], *, functions: bool = True) -> None:
    for test, sight in sights.items():
        with subtests.test(test):
            sight.check(job, run, test, functions=functions)
