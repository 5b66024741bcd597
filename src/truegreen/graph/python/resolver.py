"""Resolves a dotted name against every folder that may be on `sys.path`."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from truegreen.graph.paths import join
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.known import STANDARD
from truegreen.graph.resolved import Resolved, any_of
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.suite import Project
from truegreen.syntax.facts import GAP


class _Descent(NamedTuple):
    """The files that run on the way to a module, and its folder if it is a package."""

    nodes: tuple[str, ...]
    is_complete: bool
    package: str | None = None


class PythonResolver:
    def __init__(self, environment: Environment, project: Project | None, cwd: str) -> None:
        self._environment = environment
        self._files = environment.files
        self._project = project
        self._cwd = cwd
        self._nearby: dict[str, set[str]] = {}
        self._resolved: dict[tuple[str, str, tuple[str, ...]], Resolved] = {}
        self._descents: dict[tuple[str, str], _Descent] = {}

    def resolve(self, module: str, importer: str, names: tuple[str, ...] = ()) -> Resolved:
        """Resolve `import module`, or `from module import names`.

        A name that is not in the tree, not in the standard library and not declared is missing: it may
        be generated, or built from a folder of another name.
        """
        key = (parent(importer), module, names)
        if key not in self._resolved:
            find = self._relative if module.startswith(".") else self._absolute
            # Each name alone, since the parts of a namespace package lie in several folders.
            parts = [find(key[0], module, name) for name in names or ("",)]
            found = any_of(parts)
            self._resolved[key] = Resolved(
                found.nodes, found.external, any(part.missing for part in parts)
            )
        return self._resolved[key]

    def _relative(self, folder: str, module: str, name: str) -> Resolved:
        rest = module.lstrip(".")
        base = join(folder, "../" * (len(module) - len(rest) - 1))
        return self._from(base, rest, name)

    def _absolute(self, folder: str, module: str, name: str) -> Resolved:
        top = module.partition(".")[0]
        homes = self._environment.homes.get(top, set())
        near = homes & self._roots | homes & self._roots_near(folder)
        found = any_of(self._from(root, module, name) for root in sorted(near))
        is_shadowed = top not in STANDARD and any(self._from(root, top, "").nodes for root in near)
        if (found.missing or not is_shadowed) and top not in STANDARD:
            # An editable install or PYTHONPATH can put any folder on the path.
            elsewhere = (
                root for root in sorted(homes - near) if not self._environment.is_package(root)
            )
            found = any_of([found, *(self._from(root, module, name) for root in elsewhere)])
        if top in STANDARD or self._environment.is_installed(top):
            external = (module, f"{module}.{name}") if name else (module,)
            return Resolved(found.nodes, external, found.missing and is_shadowed)
        return Resolved(found.nodes, missing=found.missing or not found.nodes)

    @cached_property
    def _roots(self) -> set[str]:
        """What the runner puts on the path. pytest adds the folder above each test's top package."""
        project = self._project
        given = (project.root, *project.resolution.search) if project else ()
        folders = {parent(test) for test in (*project.tests, *project.setup)} if project else set()
        inserted = (root for folder in folders for root in self._roots_near(folder))
        return {"", self._cwd, *(join("", root) for root in given), *inserted}

    def _roots_near(self, folder: str) -> set[str]:
        if folder not in self._nearby:
            roots = [
                above for above in ancestors(folder) if not self._environment.is_package(above)
            ]
            self._nearby[folder] = {*roots, *(child(root, "src") for root in roots)}
        return self._nearby[folder]

    def _from(self, root: str, module: str, name: str) -> Resolved:
        if (root, module) not in self._descents:
            self._descents[root, module] = self._descend(root, module)
        nodes, is_complete, package = self._descents[root, module]
        if package is None or not name:
            return Resolved(nodes, missing=not is_complete)
        member = self._member(package, name)
        return Resolved(nodes + member.nodes, missing=member.missing)

    def _descend(self, folder: str, module: str) -> _Descent:
        nodes = self._init(folder) if not module else ()
        parts = module.split(".") if module else []
        for index, part in enumerate(parts):
            if GAP in part:
                matches = self._files.gapped(child(folder, part.partition(GAP)[0] + f"{GAP}.py"))
                return _Descent(nodes + matches, bool(matches))
            folder = child(folder, part)
            plain, init = self._files.file(f"{folder}.py"), self._init(folder)
            nodes += plain + init
            if (
                plain and not init
            ):  # What follows, if anything, is its own doing, as with `os.path`.
                deeper = self._descend(folder, ".".join(parts[index + 1 :]))
                return _Descent(nodes + deeper.nodes, True)
            if not self._files.is_folder(folder):
                return _Descent(nodes, False)
        return _Descent(nodes, self._files.is_folder(folder), folder)

    def _init(self, folder: str) -> tuple[str, ...]:
        return self._files.file(child(folder, "__init__.py"))

    def _member(self, package: str, name: str) -> Resolved:
        """A name that is no submodule must be one that the package defines. Else it is generated."""
        if name != "*" and (submodule := self._descend(package, name)).is_complete:
            return Resolved(submodule.nodes)
        if not (init := self._init(package)):
            return Resolved(missing=True)
        spelled = self._environment.spelled_by(init[-1])
        if name == "*":
            return Resolved(tuple(self._starred(package, spelled)))
        return Resolved(missing=not (spelled is None or name in spelled or name.startswith("__")))

    def _starred(self, package: str, spelled: Iterable[str] | None) -> Iterator[str]:
        """`import *` loads the submodules that `__all__` lists."""
        if spelled is None:
            yield from self._files.glob(package, "{*,*/__init__}.py")
        for name in sorted(spelled or ()):
            yield from self._descend(package, name).nodes
