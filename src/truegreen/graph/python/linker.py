"""Turns the facts of a Python file into edges."""

import re

from truegreen.graph.links import EDGE_KINDS, Links
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.known import STANDARD, WITH_PYTEST, reaches_out
from truegreen.graph.python.resolver import PythonResolver
from truegreen.graph.resolved import Resolved
from truegreen.model.graph import EdgeKind
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.suite import Project
from truegreen.syntax.facts import GAP, Facts, Form, Import

# A module, and perhaps an attribute of it after a colon.
_DOTTED_NAME = re.compile(rf"([^\W\d]\w*(?:\.[\w{GAP}]+)*)(:[\w.]+)?")


class PythonLinker:
    """The `Linker` for Python. Without a project, types are taken to matter."""

    def __init__(self, environment: Environment, project: Project | None, cwd: str) -> None:
        self._environment = environment
        self._checks_types = project is None or project.checks_types
        self._resolver = PythonResolver(environment, project, cwd)

    def resolve_import(self, found: Import, importer: str) -> Resolved:
        """All that one import may load, with the packages on the way."""
        return self._resolver.resolve(found.specifier, importer, found.names)

    def link_imports(self, facts: Facts, links: Links) -> None:
        """Add the edges of the file's imports, and one to its own package."""
        for found in facts.imports:
            self._link_import(found, links)
        links.add(self._environment.own_package(links.path), EdgeKind.RUNTIME)

    def link_module_names(self, facts: Facts, links: Links) -> None:
        """`"app.jobs.run"` and `"app:main"` name modules.

        So does a lone word in a file that reaches out, which may run it with `python -m`.
        """
        may_start_a_child = links.reaches_out is not None
        names: tuple[str, ...] = ()
        if may_start_a_child:
            names = ("__main__",)
        for value, line in links.strings_that_count(facts).items():
            if not (may_start_a_child or "." in value or ":" in value):
                continue
            if module := self._module_named_by(value):
                resolved = self._resolver.resolve(module, links.path, names)
                links.add(resolved.nodes, EdgeKind.NAMED, line)

    def link_framework(self, links: Links) -> None:
        """Nothing to add: a framework of Python is imported, and that opens the file."""

    def link_entry(self, links: Links) -> None:
        """pytest loads each `conftest.py` above a test file, and its plugins may load more."""
        for folder in ancestors(parent(links.path)):
            conftest = self._environment.files.file(child(folder, "conftest.py"))
            links.add(conftest, EdgeKind.RUNTIME)
        if "pytest_django" in self._environment.required:
            links.add_opening("runs under pytest-django, which loads every installed app")

    def _module_named_by(self, value: str) -> str | None:
        found = _DOTTED_NAME.fullmatch(value)
        if found and found[1].partition(".")[0] in self._environment.homes:
            return found[1]
        return None

    def _link_import(self, found: Import, links: Links) -> None:
        resolved = self.resolve_import(found, links.path)
        links.add(resolved.nodes, EDGE_KINDS[found.form], found.line)
        is_for_types = found.form is Form.TYPE
        if found.form is Form.OPTIONAL or (is_for_types and not self._checks_types):
            return
        if resolved.missing or self._imports_absent_sibling(found, links.path):
            links.add_unresolved(_as_written(found), found.line)
        if is_for_types:
            return
        for module in resolved.external:
            if reaches_out(module):
                links.add_opening(f"imports {module}", found.line)
            top = module.partition(".")[0]
            if top not in STANDARD and top not in WITH_PYTEST:
                links.packages.add(top)

    def _imports_absent_sibling(self, found: Import, importer: str) -> bool:
        """A package that imports a name from itself spells that name, but doesn't define it."""
        if not importer.endswith("__init__.py") or found.names in ((), ("*",)):
            return False
        as_path = "/" + found.specifier.replace(".", "/")
        is_itself = found.specifier == "." or f"/{parent(importer)}".endswith(as_path)
        if not is_itself:
            return False
        return any(self._resolver.resolve(f".{name}", importer).missing for name in found.names)


def _as_written(found: Import) -> str:
    """`from . import a` is shown as `.a`."""
    if found.specifier.strip("."):
        return found.specifier
    return found.specifier + ", ".join(found.names)
