"""LCOV. Only what is proven has a count."""

from collections import Counter
from collections.abc import Iterator, Sequence

from truegreen.features.coverage.counts import lines_of
from truegreen.features.coverage.measurement import FileCoverage
from truegreen.report.text import plain


def lcov(files: Sequence[FileCoverage]) -> str:
    return "".join(f"{line}\n" for file in files for line in _record(file))


def _record(file: FileCoverage) -> Iterator[str]:
    yield from ("TN:", f"SF:{plain(file.path)}")
    seen: Counter[str] = Counter()
    functions = []
    for function in file.functions:  # Readers join functions by name.
        name = plain(function.name).replace(",", " ") or "(anonymous)"
        seen[name] += 1
        functions.append((name if seen[name] == 1 else f"{name}#{seen[name]}", function.item))
    yield from (f"FN:{item.span.line},{name}" for name, item in functions)
    yield from (f"FNDA:{item.count},{name}" for name, item in functions)
    yield from _totals("FN", [item.count for _, item in functions])
    lines = lines_of(file)
    yield from (f"DA:{line},{item.count}" for line, item in lines.items())
    yield from _totals("L", [item.count for item in lines.values()])
    for block, branch in enumerate(file.branches):
        yield from (
            f"BRDA:{branch.span.line},{block},{number},{arm.count}"
            for number, arm in enumerate(branch.arms)
        )
    yield from _totals("BR", [arm.count for branch in file.branches for arm in branch.arms])
    yield "end_of_record"


def _totals(kind: str, counts: list[int]) -> list[str]:
    return [f"{kind}F:{len(counts)}", f"{kind}H:{len(counts) - counts.count(0)}"]
