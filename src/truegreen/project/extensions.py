"""Finds a tree's Python extensions and Node addons, and proposes the gates that build them."""

import posixpath
import re

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.git.tree import Tree
from truegreen.model.paths import basename, child, contains, parent
from truegreen.model.runner_spec import RunnerLanguage
from truegreen.project.manifests import (
    NATIVE_SOURCES,
    PACKAGE_JSON,
    PYPROJECT,
    names_in,
    nearest_file,
    text_in,
)

_INCLUDED = (".h", ".hh", ".hpp", ".hxx", ".inc", ".pxd", ".pxi", ".gyp", ".gypi")
_OF_CARGO = (".rs", "Cargo.toml", "Cargo.lock")
_RECIPES = ("CMakeLists.txt", "meson.build", "Cargo.toml", "Cargo.lock")
_BUILD_INPUTS = (*NATIVE_SOURCES, *_INCLUDED, *_RECIPES)
_MANIFESTS: dict[RunnerLanguage, tuple[str, ...]] = {
    "python": ("setup.py", PYPROJECT),
    "javascript": ("binding.gyp", PACKAGE_JSON),
}
# What a source or a manifest says when it makes an extension.
_SIGNS: dict[RunnerLanguage, re.Pattern[bytes]] = {
    "python": re.compile(
        rb"\bPyInit_|\bPython\.h|\bPYBIND11_MODULE|\bNB_MODULE|\bpyo3::"
        rb"|\bext[_-]modules|cffi_modules"
    ),
    "javascript": re.compile(
        rb"""[<"](?:node_api|napi|nan|node)\.h[>"]|\bnapi(?:_derive)?::|\bneon::"""
    ),
}
_MODULE_NAME = re.compile(rb"\b(?:PyInit_|PYBIND11_MODULE\(\s*|NB_MODULE\(\s*)(\w+)")
# npm brings node-gyp, and Node its own headers.
_NODE_GYP = (
    """npm_config_nodedir="$(node -p 'path.join(process.execPath, "../..")')" """
    "npm exec -c 'node-gyp rebuild'"
)
_NOT_SHIPPED = re.compile(
    r"(^|/)(\.[^/]+|node_modules|docs?|_*tests?_*|bench(es|marks?)?|examples?|_*fixtures?_*)/"
)


class Extension(Struct, frozen=True):
    """The native code of one project, for the tests of one language."""

    language: RunnerLanguage
    folder: str
    sources: tuple[str, ...]
    # The sources that each define a module of their own, with its name.
    modules: dict[str, str]


def native_paths(tree: Tree) -> list[str]:
    """All that `find_extensions` reads or lists."""
    endings = (*_BUILD_INPUTS, *_MANIFESTS["python"], *_MANIFESTS["javascript"])
    paths = []
    for path in tree.blobs:
        if not path.endswith(endings) or path in tree.submodules:
            continue
        if not _NOT_SHIPPED.search(path):
            paths.append(path)
    return paths


def find_extensions(tree: Tree) -> list[Extension]:
    """One for each project and language whose sources or manifest show signs of an extension."""
    if not any(tree.has_suffix(ending) for ending in NATIVE_SOURCES):
        return []
    paths = native_paths(tree)
    projects: dict[tuple[RunnerLanguage, str], dict[str, str]] = {}
    for path, content in tree.read_files(paths):
        for language in _MANIFESTS:
            if not _makes_extension(language, path, content):
                continue
            modules = projects.setdefault((language, _project_of(tree, path, language)), {})
            if name := _module_defined_by(language, path, content):
                modules[path] = name
    extensions = []
    for (language, folder), modules in projects.items():
        if sources := _sources(paths, folder):
            extensions.append(Extension(language, folder, sources, modules))
    return extensions


def build_gate(tree: Tree, extension: Extension) -> GateTable | None:
    """A gate that builds the extension, if its build tool is one that works with no network."""
    if command := _build_command(tree, extension):
        return gate_running(command, tree, extension)
    return None


def gate_running(command: str, tree: Tree, extension: Extension) -> GateTable:
    """A gate that keeps the binaries which `command` builds, and reruns when a source changes."""
    return GateTable(
        run=command,
        inputs=_input_globs(tree, extension),
        outputs=_output_globs(tree, extension),
        dir=extension.folder or ".",
    )


def _is_cython(language: RunnerLanguage, path: str) -> bool:
    return language == "python" and path.endswith(".pyx")


def _makes_extension(language: RunnerLanguage, path: str, content: bytes) -> bool:
    return _is_cython(language, path) or bool(_SIGNS[language].search(content))


def _module_defined_by(language: RunnerLanguage, path: str, content: bytes) -> str | None:
    if _is_cython(language, path):
        return basename(path).removesuffix(".pyx")
    if not path.endswith(NATIVE_SOURCES):
        return None
    if name := _MODULE_NAME.search(content):
        return name[1].decode()
    return None


def _project_of(tree: Tree, path: str, language: RunnerLanguage) -> str:
    manifest = nearest_file(tree, parent(path), _MANIFESTS[language])
    return parent(manifest or "")


def _sources(paths: list[str], folder: str) -> tuple[str, ...]:
    native = [path for path in paths if path.endswith(_BUILD_INPUTS)]
    sources = {path for path in native if contains(folder, path)}
    if any(path.endswith(".rs") for path in sources):
        # A crate often takes its code from others beside it.
        sources.update(path for path in native if path.endswith(_OF_CARGO))
    return tuple(sorted(sources))


def _uses_gyp(tree: Tree, extension: Extension) -> bool:
    return bool(tree.find(child(extension.folder, "binding.gyp")))


def _build_command(tree: Tree, extension: Extension) -> str | None:
    if any(path.endswith(".rs") for path in extension.sources):
        return None
    if extension.language == "javascript":
        if _uses_gyp(tree, extension):
            return _NODE_GYP
        return None
    if tree.find(child(extension.folder, "setup.py")):
        return "python3 setup.py build_ext --inplace"
    if "ext-modules" in text_in(tree, child(extension.folder, PYPROJECT)):
        return "python3 -c 'import setuptools; setuptools.setup()' build_ext --inplace"
    return None


def _input_globs(tree: Tree, extension: Extension) -> tuple[str, ...]:
    globs = []
    for name in sorted({basename(path) for path in extension.sources}):
        if name in _RECIPES:
            globs.append(f"**/{name}")
        else:
            globs.append(f"**/*{posixpath.splitext(name)[1]}")
    manifests = (*_MANIFESTS[extension.language], "setup.cfg")
    for name in names_in(tree, extension.folder, manifests):
        globs.append(literal(child(extension.folder, name)))
    return tuple(dict.fromkeys(globs))


def _output_globs(tree: Tree, extension: Extension) -> tuple[str, ...]:
    folder = literal(extension.folder)
    if extension.language == "python":
        return child(folder, "**/*.so"), "!" + child(folder, "build/**")
    if _uses_gyp(tree, extension):
        return (child(folder, "build/Release/*.node"),)
    return (child(folder, "**/*.node"),)
