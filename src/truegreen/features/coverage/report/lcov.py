"""LCOV. Only what is proven has a count."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from truegreen.features.coverage.counts import best_statement_by_line
from truegreen.features.coverage.measurement import FileCoverage, Function, Item
from truegreen.model.words import plain


def lcov(files: Sequence[FileCoverage]) -> str:
    """The whole document, with a record for each file."""
    return "".join("\n".join(_record(file)) + "\n" for file in files)


def _record(file: FileCoverage) -> Iterator[str]:
    yield "TN:"
    yield f"SF:{plain(file.path)}"

    functions = [function.item for function in file.functions]
    names = _unique_names(file.functions)
    for name, item in zip(names, functions, strict=True):
        yield f"FN:{item.span.line},{name}"
    for name, item in zip(names, functions, strict=True):
        yield f"FNDA:{item.count},{name}"
    yield from _found_and_hit("FN", functions)

    lines = best_statement_by_line(file)
    for line, item in lines.items():
        yield f"DA:{line},{item.count}"
    yield from _found_and_hit("L", lines.values())

    for block, branch in enumerate(file.branches):
        for number, arm in enumerate(branch.arms):
            yield f"BRDA:{branch.span.line},{block},{number},{arm.count}"
    yield from _found_and_hit("BR", file.arms())
    yield "end_of_record"


def _unique_names(functions: Sequence[Function]) -> list[str]:
    """Readers join functions by name, so a name that comes again gets a number."""
    seen: Counter[str] = Counter()
    names = []
    for function in functions:
        name = plain(function.name).replace(",", " ") or "(anonymous)"
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name}#{seen[name]}"
        names.append(name)
    return names


def _found_and_hit(kind: str, items: Collection[Item]) -> list[str]:
    hit = [item for item in items if item.count]
    return [f"{kind}F:{len(items)}", f"{kind}H:{len(hit)}"]
