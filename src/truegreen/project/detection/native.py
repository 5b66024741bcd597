"""Finds a tree's Python extensions and Node addons, and proposes the gates that build them."""

import posixpath
import re
from typing import Literal

from msgspec import Struct

from truegreen.config.gates import GateTable
from truegreen.git.tree import Tree
from truegreen.model.globs import literal
from truegreen.model.installs import NATIVE_SOURCES
from truegreen.model.paths import ancestors, child, contains, parent
from truegreen.model.runner_spec import RunnerSpec

Language = Literal["python", "node"]

_INCLUDED = (".h", ".hh", ".hpp", ".hxx", ".inc", ".pxd", ".pxi", ".gyp", ".gypi")
_OF_CARGO = (".rs", "Cargo.toml", "Cargo.lock")
_RECIPES = ("CMakeLists.txt", "meson.build", "Cargo.toml", "Cargo.lock")
_MANIFESTS: dict[Language, tuple[str, ...]] = {
    "python": ("setup.py", "pyproject.toml"),
    "node": ("binding.gyp", "package.json"),
}
# What a source or a manifest says when it makes an extension.
_SIGNS: dict[Language, re.Pattern[bytes]] = {
    "python": re.compile(
        rb"\bPyInit_|\bPython\.h|\bPYBIND11_MODULE|\bNB_MODULE|\bpyo3::|\bext[_-]modules|cffi_modules"
    ),
    "node": re.compile(rb"""[<"](?:node_api|napi|nan|node)\.h[>"]|\bnapi(?:_derive)?::|\bneon::"""),
}
_MODULE_NAME = re.compile(rb"\b(?:PyInit_|PYBIND11_MODULE\(\s*|NB_MODULE\(\s*)(\w+)")
# npm brings node-gyp, and Node its own headers.
_NODE_GYP = """npm_config_nodedir="$(node -p 'path.join(process.execPath, "../..")')" npm exec -c 'node-gyp rebuild'"""
_NOT_SHIPPED = re.compile(
    r"(^|/)(\.[^/]+|node_modules|docs?|_*tests?_*|bench(es|marks?)?|examples?|_*fixtures?_*)/"
)


class Extension(Struct, frozen=True):
    """The native code of one project, for one language."""

    language: Language
    folder: str
    sources: tuple[str, ...]
    # The sources that each define a module of their own, with its name.
    modules: dict[str, str]

    def serves(self, runner: RunnerSpec) -> bool:
        return (runner.language == "python") == (self.language == "python")


def native_paths(tree: Tree) -> list[str]:
    """All that `find_extensions` reads or lists."""
    manifests = (name for names in _MANIFESTS.values() for name in names)
    endings = (*NATIVE_SOURCES, *_INCLUDED, *_RECIPES, *manifests)
    paths = (path for path in tree.blobs if path.endswith(endings) and path not in tree.submodules)
    return [path for path in paths if not _NOT_SHIPPED.search(path)]


def find_extensions(tree: Tree) -> list[Extension]:
    if not any(map(tree.has_suffix, NATIVE_SOURCES)):
        return []
    paths = native_paths(tree)
    projects: dict[tuple[Language, str], dict[str, str]] = {}
    for path, content in tree.read_files(paths):
        for language, sign in _SIGNS.items():
            is_cython = language == "python" and path.endswith(".pyx")
            if is_cython or sign.search(content):
                modules = projects.setdefault((language, _project_of(tree, path, language)), {})
                if is_cython:
                    modules[path] = posixpath.basename(path).removesuffix(".pyx")
                elif path.endswith(NATIVE_SOURCES) and (name := _MODULE_NAME.search(content)):
                    modules[path] = name[1].decode()
    found = (
        Extension(*project, _sources(paths, project[1]), modules)
        for project, modules in projects.items()
    )
    return [extension for extension in found if extension.sources]


def build_gate(tree: Tree, extension: Extension) -> GateTable | None:
    """For the build tools that work with no network."""
    folder = extension.folder
    pyproject = child(folder, "pyproject.toml")
    if any(path.endswith(".rs") for path in extension.sources):
        return None
    if extension.language == "node" and tree.find(child(folder, "binding.gyp")):
        run = _NODE_GYP
    elif extension.language == "python" and tree.find(child(folder, "setup.py")):
        run = "python3 setup.py build_ext --inplace"
    elif (
        extension.language == "python"
        and tree.find(pyproject)
        and b"ext-modules" in tree.read(pyproject)
    ):
        run = "python3 -c 'import setuptools; setuptools.setup()' build_ext --inplace"
    else:
        return None
    return gate_running(run, tree, extension)


def gate_running(command: str, tree: Tree, extension: Extension) -> GateTable:
    """A gate that keeps the binaries which `command` builds, and runs again when what they are made of changes."""
    folder = literal(extension.folder)
    outputs: tuple[str, ...] = (child(folder, "**/*.so"), f"!{child(folder, 'build/**')}")
    if extension.language == "node":
        is_gyp = tree.find(child(extension.folder, "binding.gyp"))
        outputs = (child(folder, "build/Release/*.node" if is_gyp else "**/*.node"),)
    names = sorted({posixpath.basename(path) for path in extension.sources})
    kinds = dict.fromkeys(
        name if name in _RECIPES else f"*{posixpath.splitext(name)[1]}" for name in names
    )
    manifests = (
        child(extension.folder, name) for name in (*_MANIFESTS[extension.language], "setup.cfg")
    )
    inputs = (
        *(f"**/{kind}" for kind in kinds),
        *(literal(path) for path in manifests if tree.find(path)),
    )
    return GateTable(run=command, inputs=inputs, outputs=outputs, dir=extension.folder or ".")


def _project_of(tree: Tree, path: str, language: Language) -> str:
    for folder in ancestors(parent(path)):
        if any(tree.find(child(folder, name)) for name in _MANIFESTS[language]):
            return folder
    return ""


def _sources(paths: list[str], folder: str) -> tuple[str, ...]:
    """A crate often takes its code from others beside it."""
    native = [path for path in paths if path.endswith((*NATIVE_SOURCES, *_INCLUDED, *_RECIPES))]
    own = {path for path in native if contains(folder, path)}
    if any(path.endswith(".rs") for path in own):
        own.update(path for path in native if path.endswith(_OF_CARGO))
    return tuple(sorted(own))
