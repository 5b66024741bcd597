"""Makes one layer of a gate's run on marked sources and of its run without marks."""

from collections.abc import Collection
from pathlib import Path

from msgspec import structs

from truegreen.model.captures import LAYER, TEXTS, Layer
from truegreen.state.codec import dumps, loads
from truegreen.state.files import remove

_SECOND_RUN = "unmarked"


def join_layers(marked: Path, unmarked: Path, failed: Collection[str]) -> None:
    """Leave in `marked` each test's captures from one run: the first, unless it `failed` there.

    With "" among those, the gate failed as a whole. What belongs to no test is the second run's.
    """
    if "" in failed:
        remove(marked)
        unmarked.rename(marked)
        return
    first = loads((marked / LAYER).read_bytes(), Layer)
    second = loads((unmarked / LAYER).read_bytes(), Layer)
    from_second = {"", *failed}
    captures = [capture for capture in first.captures if capture.test not in from_second]
    for capture in second.captures:
        if capture.test in from_second:
            file = f"{_SECOND_RUN}/{capture.file}"
            instance = f"{_SECOND_RUN}/{capture.instance}"
            captures.append(structs.replace(capture, file=file, instance=instance))
    missing = [problem for problem in first.missing if (problem.path or "") not in from_second]
    missing += [problem for problem in second.missing if (problem.path or "") in from_second]

    for text in (unmarked / TEXTS).iterdir():
        text.replace(marked / TEXTS / text.name)
    unmarked.rename(marked / _SECOND_RUN)
    joined = structs.replace(first, captures=captures, missing=missing)
    (marked / LAYER).write_text(dumps(joined, indent=1))
