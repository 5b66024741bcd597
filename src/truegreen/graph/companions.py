"""What a runner reads for a test file, with no word about it in the file."""

from collections.abc import Iterator

from truegreen.graph.files import Files
from truegreen.model.paths import ancestors, basename, child, parent


def snapshots(files: Files, test: str) -> Iterator[str]:
    """Where jest, vitest, Deno, node:test, Playwright and syrupy keep them by default."""
    shared, name = child(parent(test), "__snapshots__"), basename(test)
    stem = name.removesuffix(".py")
    paths = [f"{test}.snapshot", f"{test}-snapshots"]
    if "__snapshots__" in files.names:
        paths += [f"{shared}/{name}.snap", f"{shared}/{stem}.ambr", f"{shared}/{stem}"]
    for path in paths:
        yield from files.anything(path) if basename(path) in files.names else ()


def conftests(files: Files, test: str) -> Iterator[str]:
    for folder in ancestors(parent(test)):
        yield from files.file(child(folder, "conftest.py"))
