"""Frameworks whose projects cannot be loaded until a command has written an ignored folder."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.model.paths import child
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package


class _Framework(Struct, frozen=True):
    package: str
    command: str
    # What the command writes, and the project's tsconfig then leads into.
    folder: str


_FRAMEWORKS = (
    _Framework("nuxt", "nuxt prepare", ".nuxt"),
    _Framework("@sveltejs/kit", "svelte-kit sync", ".svelte-kit"),
)


def generators(layout: Layout, folders: Collection[str]) -> Iterator[GateTable]:
    """A gate for each folder that a framework must generate.

    It is made from the tree, since the checkout's may be stale or hold unstaged work.
    """
    for folder in sorted(folders):
        for framework in _FRAMEWORKS:
            if _must_generate(layout, folder, framework):
                outputs = literal(child(folder, framework.folder)) + "/**"
                yield GateTable(run=framework.command, outputs=(outputs,), dir=gate_dir(folder))


def _must_generate(layout: Layout, folder: str, framework: _Framework) -> bool:
    tsconfig = layout.text_of_files(folder, r"[jt]sconfig\.json")
    if f'"./{framework.folder}/' not in tsconfig and f'"{framework.folder}/' not in tsconfig:
        return False
    if framework.package not in Package(layout, folder).dependencies:
        return False
    return not layout.is_folder(child(folder, framework.folder))
