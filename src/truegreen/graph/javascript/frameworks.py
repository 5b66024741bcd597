"""What frameworks add by convention: aliases, and imports that no file spells."""

from collections.abc import Iterator

from truegreen.graph.files import Files
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import ancestors, child

_NUXT_ALIASES = {
    **dict.fromkeys(("~", "@"), (".", "app", "src")),
    **dict.fromkeys(("~~", "@@"), (".",)),
    "#shared": ("shared",),
    "#server": ("server",),
}
_AUTO_IMPORTERS = (
    "unplugin-auto-import",
    "unplugin-vue-components",
    "unimport",
    "sveltekit-autoimport",
)
_SELF_IMPORTING = ("nuxt", "nitro", "wxt")


def aliased_paths(files: Files, specifier: str, folder: str) -> Iterator[str]:
    """The aliases of Nuxt and SvelteKit, which a generated tsconfig would declare."""
    head, _, rest = specifier.partition("/")
    if head in _NUXT_ALIASES and (app := _app(files, "nuxt", folder)) is not None:
        yield from (join(app, f"{source}/{rest}") for source in _NUXT_ALIASES[head])
    if head == "$lib" and (app := _app(files, "svelte", folder)) is not None:
        yield join(app, f"src/lib/{rest}")


def auto_importer(workspace: Workspace, folder: str, project_root: str) -> str | None:
    """The tool that lets a file in this folder use modules that it doesn't import."""
    packages = workspace.packages
    for scope in (*packages.scopes(folder)[:1], *packages.scopes(project_root)[:1]):
        declared = packages.dependencies(scope)
        if plugin := next((name for name in _AUTO_IMPORTERS if name in declared), None):
            return plugin
    return next(
        (name for name in _SELF_IMPORTING if _app(workspace.files, name, folder) is not None), None
    )


def _app(files: Files, framework: str, folder: str) -> str | None:
    """The nearest folder that holds the framework's config."""
    names = [
        name
        for end in ("ts", "js", "mts", "mjs")
        if (name := f"{framework}.config.{end}") in files.names
    ]
    return next(
        (up for up in ancestors(folder) for name in names if child(up, name) in files.blobs), None
    )
