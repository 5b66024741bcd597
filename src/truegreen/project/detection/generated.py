"""Frameworks whose projects cannot be loaded until a command has written an ignored folder."""

from collections.abc import Collection, Iterator

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.model.paths import child
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package

# Each one's package, its command, and the folder that the project's tsconfig then leads into.
_FRAMEWORKS = (
    ("nuxt", "nuxt prepare", ".nuxt"),
    ("@sveltejs/kit", "svelte-kit sync", ".svelte-kit"),
)


def generators(layout: Layout, folders: Collection[str]) -> Iterator[tuple[str, GateTable]]:
    """The folder is made from the snapshot, since the checkout's may be stale or hold unstaged work."""
    for folder in sorted(folders):
        tsconfig = layout.text(layout.files_in(folder, r"[jt]sconfig\.json"))
        for package, command, made in _FRAMEWORKS:
            path = child(folder, made)
            is_needed = f'"./{made}/' in tsconfig or f'"{made}/' in tsconfig
            if (
                is_needed
                and package in Package(layout, folder).dependencies
                and not layout.is_folder(path)
            ):
                yield (
                    "prepare",
                    GateTable(run=command, outputs=(f"{literal(path)}/**",), dir=folder or "."),
                )
