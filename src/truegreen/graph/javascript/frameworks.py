"""What frameworks add by convention: aliases, and imports that no file spells."""

from truegreen.graph.files import Files
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import ancestors, child

# Each alias with its framework, and the folders of the app that it may stand for.
_ALIASES = {
    "~": ("nuxt", (".", "app", "src")),
    "@": ("nuxt", (".", "app", "src")),
    "~~": ("nuxt", (".",)),
    "@@": ("nuxt", (".",)),
    "#shared": ("nuxt", ("shared",)),
    "#server": ("nuxt", ("server",)),
    "$lib": ("svelte", ("src/lib",)),
}
_AUTO_IMPORT_PLUGINS = (
    "unplugin-auto-import",
    "unplugin-vue-components",
    "unimport",
    "sveltekit-autoimport",
)
_AUTO_IMPORT_FRAMEWORKS = ("nuxt", "nitro", "wxt")


def aliased_paths(files: Files, specifier: str, folder: str) -> list[str]:
    """Where the aliases of Nuxt and SvelteKit lead, which a generated tsconfig would declare."""
    alias, _, rest = specifier.partition("/")
    if alias not in _ALIASES:
        return []
    framework, targets = _ALIASES[alias]
    app = _app_folder(files, framework, folder)
    if app is None:
        return []
    return [join(app, f"{target}/{rest}") for target in targets]


def auto_importer(workspace: Workspace, folder: str, project_root: str) -> str | None:
    """The tool that lets a file in this folder use modules that it doesn't import."""
    packages = workspace.packages
    for start in (folder, project_root):
        scope = packages.nearest_scope(start)
        if scope is None:
            continue
        for plugin in _AUTO_IMPORT_PLUGINS:
            if plugin in packages.dependencies(scope):
                return plugin
    for framework in _AUTO_IMPORT_FRAMEWORKS:
        if _app_folder(workspace.files, framework, folder) is not None:
            return framework
    return None


def _app_folder(files: Files, framework: str, folder: str) -> str | None:
    """The nearest folder that holds the framework's config."""
    names = [f"{framework}.config.{extension}" for extension in ("ts", "js", "mts", "mjs")]
    if files.names.isdisjoint(names):
        return None
    for above in ancestors(folder):
        if any(child(above, name) in files.blobs for name in names):
            return above
    return None
