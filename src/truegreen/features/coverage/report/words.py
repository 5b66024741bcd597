"""What the terminal and the pages both say about coverage."""

from collections.abc import Iterable
from typing import NamedTuple

from truegreen.model.covered import CoverageRecord, FileCounts, Ratio, Threshold
from truegreen.report.text import counted

LOWER_BOUND = (
    "These figures are a lower bound. What is proven did run. What is unprovable may have run too, "
    "but no counter shows it, so it earns nothing. A target that is missed here may be met in "
    "truth; one that is reached is met."
)


class Answer(NamedTuple):
    """One of the four questions about a run, each of which has its own remedy."""

    question: str
    # None if it is not known.
    is_well: bool | None
    text: str


def percent(proven: int, total: int) -> str:
    """A share that is rounded down, so only all is 100%, and only none is 0%."""
    if not total:
        return "-"
    hundredths = proven * 10_000 // total
    if proven and not hundredths:
        return "<0.01%"
    return f"{hundredths // 100}.{hundredths % 100:02}%"


def share(ratio: Ratio) -> str:
    """A percentage with its counts, such as "75.00% (3/4)"."""
    if not ratio.total:
        return "-"
    return f"{percent(ratio.proven, ratio.total)} ({ratio.proven:,}/{ratio.total:,})"


def worst_first(files: Iterable[FileCounts]) -> list[FileCounts]:
    """Sort by the share of branches, or without any, of statements. More gaps come before fewer."""
    return sorted(files, key=_rank)


def _rank(file: FileCounts) -> tuple[float, int, str]:
    ratio = file.branches
    if not ratio.total:
        ratio = file.statements
    if not ratio.total:
        return 1, 0, file.path
    gaps = ratio.total - ratio.proven
    return ratio.proven / ratio.total, -gaps, file.path


def answers(record: CoverageRecord) -> list[Answer]:
    """The record's `results`, in words."""
    results = record.results
    calls = counted(len(record.calls_without_blocks), "call")
    return [
        _answer("Did the tests pass?", results.tests_passed),
        _answer("Did every capture arrive?", results.captures_complete),
        _answer(
            "Was every call measured?",
            results.calls_had_blocks,
            bad=f"no: V8 did not count the branches in {calls}",
        ),
        _answer("Was the target reached?", results.target_reached, unknown="none was applied"),
    ]


def _answer(
    question: str, is_well: bool | None, bad: str = "no", unknown: str = "not known"
) -> Answer:
    texts = {True: "yes", False: bad, None: unknown}
    return Answer(question, is_well, texts[is_well])


def threshold_in_words(threshold: Threshold) -> str:
    """Such as "all files: branches at 75.00% (3/4) miss 90%"."""
    subject = threshold.path or "all files"
    found = share(Ratio(threshold.proven, 0, threshold.total))
    verb = "miss"
    if threshold.reached:
        verb = "reach"
    return f"{subject}: {threshold.metric} at {found} {verb} {threshold.percent:g}%"


def exclusions_in_words(record: CoverageRecord) -> str | None:
    """How much the project's own exclusions have taken out, if anything."""
    counts = [file.excluded_lines for file in record.files if file.excluded_lines]
    if not counts:
        return None
    amount = f"{counted(sum(counts), 'line')} in {counted(len(counts), 'file')}"
    return f"The project's own exclusions leave out {amount}."


def layers_in_words(record: CoverageRecord) -> str:
    """The layers that ran, and any that were left out."""
    ran = ", ".join(record.layers) or "none"
    if record.layers_left_out:
        return f"only {ran}, without {', '.join(record.layers_left_out)}"
    return ran


def line_ranges(lines: list[int]) -> str:
    """Line numbers in rising order, as in "1-3, 5"."""
    known = set(lines)
    firsts = [line for line in lines if line - 1 not in known]
    lasts = [line for line in lines if line + 1 not in known]
    ranges = []
    for first, last in zip(firsts, lasts, strict=True):
        if first == last:
            ranges.append(str(first))
        else:
            ranges.append(f"{first}-{last}")
    return ", ".join(ranges)
