"""What the terminal and the pages both say about coverage."""

from truegreen.model.covered import CoverageRecord, FileCounts, Ratio, Threshold
from truegreen.report.text import counted

LOWER_BOUND = (
    "These figures are a lower bound. What is proven did run. What is unprovable may have run too, but no counter "
    "shows it, so it earns nothing. A target that is missed here may be met in truth; one that is reached is met."
)


def percent(proven: int, total: int) -> str:
    """Rounded down, so only all is 100%, and only none is 0%."""
    if not total:
        return "-"
    hundredths = proven * 10_000 // total
    return "<0.01%" if proven and not hundredths else f"{hundredths // 100}.{hundredths % 100:02}%"


def share(ratio: Ratio) -> str:
    return (
        f"{percent(ratio.proven, ratio.total)} ({ratio.proven:,}/{ratio.total:,})"
        if ratio.total
        else "-"
    )


def worst_first(files: list[FileCounts]) -> list[FileCounts]:
    """By the share of branches, or in a file without any, of statements. More gaps come before fewer."""

    def rank(file: FileCounts) -> tuple[float, int, str]:
        ratio = file.branches if file.branches.total else file.statements
        return (
            ratio.proven / ratio.total if ratio.total else 1,
            ratio.proven - ratio.total,
            file.path,
        )

    return sorted(files, key=rank)


def answers(record: CoverageRecord) -> list[tuple[str, bool | None, str]]:
    """Each question, whether all is well there, and its answer."""
    results, calls = record.results, len(record.calls_without_blocks)
    said = {True: "yes", False: "no", None: "not known"}
    blocks = said | {
        True: "no",
        False: f"yes: {counted(calls, 'call')}, from which no branch is credited",
    }
    target = said | {None: "none was applied"}
    return [
        ("Did the tests pass?", results.tests_passed, said[results.tests_passed]),
        ("Did every capture arrive?", results.captures_complete, said[results.captures_complete]),
        ("Did any call lack blocks?", results.calls_had_blocks, blocks[results.calls_had_blocks]),
        ("Was the target reached?", results.target_reached, target[results.target_reached]),
    ]


def threshold_in_words(threshold: Threshold) -> str:
    found = share(Ratio(threshold.proven, 0, threshold.total))
    verb = "reach" if threshold.reached else "miss"
    return f"{threshold.path or 'all files'}: {threshold.metric} at {found} {verb} {threshold.percent:g}%"


def layers_in_words(record: CoverageRecord) -> str:
    ran = ", ".join(record.layers) or "none"
    return (
        f"only {ran}, without {', '.join(record.layers_left_out)}"
        if record.layers_left_out
        else ran
    )


def line_ranges(lines: list[int]) -> str:
    known = set(lines)
    starts, ends = ([line for line in lines if line + step not in known] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))
