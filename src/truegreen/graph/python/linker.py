"""Turns the facts of a Python file into edges."""

import re

from truegreen.graph.links import KINDS, Links
from truegreen.graph.python.environment import Environment
from truegreen.graph.python.known import STANDARD, WITH_PYTEST, reaches_out
from truegreen.graph.python.resolver import PythonResolver
from truegreen.model.graph import EdgeKind
from truegreen.model.paths import ancestors, child, parent
from truegreen.model.suite import Project
from truegreen.syntax.facts import GAP, Facts, Form, Import

_DOTTED = re.compile(rf"([^\W\d]\w*(?:\.[\w{GAP}]+)*)(:[\w.]+)?")


class PythonLinker:
    """Without a project, types are taken to matter."""

    def __init__(self, environment: Environment, project: Project | None, cwd: str) -> None:
        self._environment = environment
        self._files = environment.files
        self._checks_types = project is None or project.checks_types
        self._resolver = PythonResolver(environment, project, cwd)

    def link_imports(self, facts: Facts, links: Links) -> None:
        for found in facts.imports:
            self._link(found, links)
        inits = (
            self._files.file(child(folder, "__init__.py"))
            for folder in ancestors(parent(links.path))
        )
        links.add(
            next((init for init in inits if init and init[0] != links.path), ()), EdgeKind.RUNTIME
        )

    def link_module_names(self, facts: Facts, links: Links) -> None:
        """`"app.jobs.run"` and `"app:main"` name modules. A lone word does only beside a child process."""
        reaches = links.reaches_out is not None
        for value, line in (facts.words | facts.strings if reaches else facts.strings).items():
            found = _DOTTED.fullmatch(value)
            if found and (reaches or "." in value or found[2]):
                module = found[1]
                if module.partition(".")[0] in self._environment.homes:
                    resolved = self._resolver.resolve(
                        module, links.path, ("__main__",) if reaches else ()
                    )
                    links.add(resolved.nodes, EdgeKind.NAMED, line)

    def link_entry(self, links: Links) -> None:
        if "pytest_django" in self._environment.required:
            links.add_opening("runs under pytest-django, which loads every installed app")

    def _link(self, found: Import, links: Links) -> None:
        resolved = self._resolver.resolve(found.specifier, links.path, found.names)
        links.add(resolved.nodes, KINDS[found.form], found.line)
        if found.form is Form.OPTIONAL or (found.form is Form.TYPE and not self._checks_types):
            return
        if resolved.missing or self._imports_absent_sibling(found, links.path):
            links.add_unresolved(_written(found), found.line)
        if found.form is not Form.TYPE and (
            module := next(filter(reaches_out, resolved.external), None)
        ):
            links.add_opening(f"imports {module}", found.line)
        if found.form is not Form.TYPE:
            tops = {name.partition(".")[0] for name in resolved.external}
            links.packages |= tops - STANDARD - WITH_PYTEST

    def _imports_absent_sibling(self, found: Import, importer: str) -> bool:
        """A package that imports a name from itself spells that name, but doesn't define it."""
        if not importer.endswith("__init__.py") or found.names in ((), ("*",)):
            return False
        folder, module = parent(importer), found.specifier
        is_own = module == "." or f"/{folder}".endswith("/" + module.replace(".", "/"))
        return is_own and any(
            self._resolver.resolve(f".{name}", importer).missing for name in found.names
        )


def _written(found: Import) -> str:
    """`from . import a` is shown as `.a`."""
    is_bare = not found.specifier.strip(".")
    return found.specifier + ", ".join(found.names) if is_bare else found.specifier
