"""istanbul's `coverage-final.json`. Only what is proven has a count."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from truegreen.features.coverage.measurement import FileCoverage, Span
from truegreen.report.text import plain


def istanbul(files: Sequence[FileCoverage], root: Path) -> bytes:
    """Its readers open each path as it stands, so paths start at `root`."""
    paths = (plain(f"{root}/{file.path}") for file in files)
    return msgspec.json.encode(
        {path: _file(path, file) for path, file in zip(paths, files, strict=True)}
    )


def _file(path: str, file: FileCoverage) -> dict[str, object]:
    return {
        "path": path,
        "statementMap": _numbered(_place(item.span) for item in file.statements),
        "fnMap": _numbered(
            {
                "name": plain(f.name),
                "decl": (place := _place(f.item.span)),
                "loc": place,
                "line": f.item.span.line,
            }
            for f in file.functions
        ),
        "branchMap": _numbered(
            {
                "type": b.kind,
                "loc": _place(b.span),
                "locations": [_place(a.span) for a in b.arms],
                "line": b.span.line,
            }
            for b in file.branches
        ),
        "s": _numbered(item.count for item in file.statements),
        "f": _numbered(function.item.count for function in file.functions),
        "b": _numbered([arm.count for arm in branch.arms] for branch in file.branches),
    }


def _numbered(values: Iterable[object]) -> dict[int, object]:
    return dict(enumerate(values))


def _place(span: Span) -> dict[str, dict[str, int]]:
    return {
        "start": {"line": span.line, "column": span.column},
        "end": {"line": span.end_line, "column": span.end_column},
    }
