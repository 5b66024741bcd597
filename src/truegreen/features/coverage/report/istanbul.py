"""istanbul's `coverage-final.json`. Only what is proven has a count."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from truegreen.features.coverage.measurement import Branch, FileCoverage, Function, Span
from truegreen.model.words import plain


def istanbul(files: Sequence[FileCoverage], root: Path) -> bytes:
    """The whole document. Its readers open each path as it stands, so paths start at `root`."""
    document = {}
    for file in files:
        path = plain(f"{root}/{file.path}")
        document[path] = _file(path, file)
    return msgspec.json.encode(document)


def _file(path: str, file: FileCoverage) -> dict[str, object]:
    return {
        "path": path,
        "statementMap": _numbered(_location(item.span) for item in file.statements),
        "fnMap": _numbered(map(_function, file.functions)),
        "branchMap": _numbered(map(_branch, file.branches)),
        "s": _numbered(item.count for item in file.statements),
        "f": _numbered(function.item.count for function in file.functions),
        "b": _numbered(map(_arm_counts, file.branches)),
    }


def _function(function: Function) -> dict[str, object]:
    location = _location(function.item.span)
    return {
        "name": plain(function.name),
        "decl": location,
        "loc": location,
        "line": function.item.span.line,
    }


def _branch(branch: Branch) -> dict[str, object]:
    return {
        "type": branch.kind,
        "loc": _location(branch.span),
        "locations": [_location(arm.span) for arm in branch.arms],
        "line": branch.span.line,
    }


def _arm_counts(branch: Branch) -> list[int]:
    return [arm.count for arm in branch.arms]


def _numbered(values: Iterable[object]) -> dict[int, object]:
    return dict(enumerate(values))


def _location(span: Span) -> dict[str, dict[str, int]]:
    return {
        "start": {"line": span.line, "column": span.column},
        "end": {"line": span.end_line, "column": span.end_column},
    }
