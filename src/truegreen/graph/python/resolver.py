"""Resolves a dotted name against every folder that may be on `sys.path`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.paths import join
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.known import STANDARD
from truegreen.graph.resolved import MISSING, Resolved, any_of
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.suite import Project
from truegreen.syntax.facts import GAP


class _Descent(NamedTuple):
    """How far a dotted name leads from one folder."""

    # The files that run on the way.
    nodes: tuple[str, ...]
    is_complete: bool
    # The folder in which it ends, if it names a package.
    package: str | None = None


class PythonResolver:
    """Keeps the answer of every root, since the order of the search path is not known."""

    def __init__(self, environment: Environment, project: Project | None, cwd: str) -> None:
        self._environment = environment
        self._files = environment.files
        self._project = project
        self._cwd = cwd
        self._roots_by_folder: dict[str, set[str]] = {}
        self._resolved: dict[tuple[str, str, tuple[str, ...]], Resolved] = {}
        self._descents: dict[tuple[str, str], _Descent] = {}

    def resolve(self, module: str, importer: str, names: tuple[str, ...] = ()) -> Resolved:
        """Resolve `import module`, or `from module import names`.

        A name that is not in the tree, not in the standard library and not declared is missing. It
        may be generated, or built from a folder of another name.
        """
        folder = parent(importer)
        key = (folder, module, names)
        if key not in self._resolved:
            # Each name alone, since the parts of a namespace package lie in several folders.
            parts = [self._resolve_name(folder, module, name) for name in names or ("",)]
            found = any_of(parts)
            is_any_missing = any(part.missing for part in parts)
            self._resolved[key] = Resolved(found.nodes, found.external, is_any_missing)
        return self._resolved[key]

    def _resolve_name(self, folder: str, module: str, name: str) -> Resolved:
        """`name` is what is taken from the module. It is empty for a plain `import`."""
        if not module.startswith("."):
            return self._absolute(folder, module, name)
        rest = module.lstrip(".")
        levels_up = len(module) - len(rest) - 1
        return self._from_root(join(folder, "../" * levels_up), rest, name)

    def _absolute(self, folder: str, module: str, name: str) -> Resolved:
        top = module.partition(".")[0]
        is_standard = top in STANDARD
        homes = self._environment.homes.get(top, set())
        likely = (homes & self._runner_roots) | (homes & self._roots_above(folder))
        found = any_of(self._from_root(root, module, name) for root in sorted(likely))

        # Whether a module of the tree is in the place of any installed one of that name.
        is_shadowed = False
        if not is_standard:
            is_shadowed = any(self._from_root(root, top, "").nodes for root in likely)
            if found.missing or not is_shadowed:
                # An editable install or PYTHONPATH can put any folder on the path.
                found = any_of([found, *self._from_other_roots(homes - likely, module, name)])

        if not is_standard and not self._environment.is_installed(top):
            return Resolved(found.nodes, missing=found.missing or not found.nodes)
        external = [module]
        if name:
            external.append(f"{module}.{name}")
        return Resolved(found.nodes, tuple(external), missing=found.missing and is_shadowed)

    def _from_other_roots(self, roots: set[str], module: str, name: str) -> Iterator[Resolved]:
        for root in sorted(roots):
            if not self._environment.is_package(root):
                yield self._from_root(root, module, name)

    @cached_property
    def _runner_roots(self) -> set[str]:
        """What the runner puts on the path. pytest adds the folder above a test's top package."""
        roots = {"", self._cwd}
        project = self._project
        if project is None:
            return roots
        for root in (project.root, *project.resolution.search):
            roots.add(join("", root))
        for folder in {parent(test) for test in (*project.tests, *project.setup)}:
            roots |= self._roots_above(folder)
        return roots

    def _roots_above(self, folder: str) -> set[str]:
        """The folders at or above this one that are no packages, and the `src` in each."""
        if folder not in self._roots_by_folder:
            roots = set()
            for above in ancestors(folder):
                if not self._environment.is_package(above):
                    roots.add(above)
                    roots.add(child(above, "src"))
            self._roots_by_folder[folder] = roots
        return self._roots_by_folder[folder]

    def _from_root(self, root: str, module: str, name: str) -> Resolved:
        if (root, module) not in self._descents:
            self._descents[root, module] = self._descend(root, module)
        descent = self._descents[root, module]
        if descent.package is None or not name:
            return Resolved(descent.nodes, missing=not descent.is_complete)
        member = self._member(descent.package, name)
        return Resolved(descent.nodes + member.nodes, missing=member.missing)

    def _descend(self, folder: str, module: str) -> _Descent:
        if not module:
            init = self._environment.init_of(folder)
            return _Descent(init, self._files.is_folder(folder), folder)

        nodes: tuple[str, ...] = ()
        parts = module.split(".")
        for index, part in enumerate(parts):
            if GAP in part:
                known = part.partition(GAP)[0]
                matches = self._files.gapped(child(folder, f"{known}{GAP}.py"))
                return _Descent(nodes + matches, is_complete=bool(matches))
            folder = child(folder, part)
            plain_module = self._files.file(f"{folder}.py")
            init = self._environment.init_of(folder)
            nodes += plain_module + init
            if plain_module and not init:
                # What follows, if anything, is the module's own doing, as with `os.path`.
                deeper = self._descend(folder, ".".join(parts[index + 1 :]))
                return _Descent(nodes + deeper.nodes, is_complete=True)
            if not self._files.is_folder(folder):
                return _Descent(nodes, is_complete=False)
        return _Descent(nodes, is_complete=True, package=folder)

    def _member(self, package: str, name: str) -> Resolved:
        """A name that is no submodule must be one that the package defines, or it is generated."""
        if name != "*":
            submodule = self._descend(package, name)
            if submodule.is_complete:
                return Resolved(submodule.nodes)
        init = self._environment.init_of(package)
        if not init:
            return MISSING
        spelled = self._environment.spelled_by(init[-1])
        if name == "*":
            return Resolved(tuple(self._loaded_by_star(package, spelled)))
        may_be_defined = spelled is None or name in spelled or name.startswith("__")
        return Resolved(missing=not may_be_defined)

    def _loaded_by_star(self, package: str, spelled: Iterable[str] | None) -> Iterator[str]:
        """`import *` loads the submodules that `__all__` lists."""
        if spelled is None:
            yield from self._files.glob(package, "{*,*/__init__}.py")
            return
        for name in sorted(spelled):
            yield from self._descend(package, name).nodes
