"""Finds whether an edit leaves a module using a variable, a module or an export that is gone."""

from collections.abc import Collection, Iterator

from truegreen.graph.code.names import FILE, Name
from truegreen.graph.code.parsed import program_of
from truegreen.graph.code.sources import Sources
from truegreen.syntax.dialects import dialect_of
from truegreen.syntax.outline.facts import COMPUTED, GLOBAL, RESULT, Origin
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS, PYTHON_GLOBALS
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.outline.unbound import free_names, taken_from_modules, used_too_early


def first_unbound(before: Sources, after: Sources, edited: Collection[str]) -> str | None:
    """Describes a name that is undefined in the edited tree and was not before, if there is one."""
    modules = [path for path in edited if after.has_outline(path)]
    shrunk = {path for path in modules if _offered(before, path) - _offered(after, path)}
    for path in dict.fromkeys([*modules, *_importers(after, shrunk)]):
        if new_problems := set(_problems(after, path)) - set(_problems(before, path)):
            return f"{path} {min(new_problems)}"
    return None


def _offered(sources: Sources, path: str) -> set[str]:
    """What other modules may take from this one."""
    outline = sources.outlines[path]
    defined = {label for label in outline.shapes if "@" not in label}
    return defined | {f"export {name}" for name in outline.exports}


def _importers(sources: Sources, modules: set[str]) -> Iterator[str]:
    if not modules:
        return
    code = list(filter(sources.has_outline, sources.tree.blobs))
    sources.imports.load(code)
    for path in code:
        if any(modules.intersection(edge.files) for edge in sources.imports[path].edges):
            yield path


def _problems(sources: Sources, path: str) -> Iterator[str]:
    dialect = dialect_of(path)
    assert dialect
    body = program_of(sources.content(path), dialect, sources.cache).body
    resolver = Resolver(body)
    for name in free_names(body, resolver.scopes):
        if not _is_provided(sources, path, name):
            yield f"names {name}, which is not defined there"
    for name in used_too_early(body, resolver.scopes):
        yield f"names {name} before it is defined"
    for edge in sources.imports[path].edges:
        if edge.is_missing:
            module = next(iter(edge.packages), edge.specifier)
            yield f"imports {module}, which cannot be found"
    for origin in taken_from_modules(body, resolver):
        if _is_gone(sources, path, origin):
            yield f"takes {'.'.join(origin[1:])} from {origin[0]}, which has no such thing"


def _is_provided(sources: Sources, path: str, name: str) -> bool:
    """Whether a free name comes from the runtime, from `import *` or from an auto-import."""
    built_in = JAVASCRIPT_GLOBALS
    if path.endswith(".py"):
        built_in = PYTHON_GLOBALS
    return name in built_in or len(sources.names.of(path, (GLOBAL, name))) > 1


def _is_gone(sources: Sources, path: str, origin: Origin) -> bool:
    """Whether the last step is taken from a module of the tree that does not define it."""
    member = origin[-1]
    if member in (COMPUTED, RESULT) or member.startswith("__") or origin[1:] == ("default",):
        return False
    names = sources.names
    modules = [name.module for name in names.of(path, origin[:-1]) if _is_module(name)]
    if not modules or "__getattr__" in sources.outlines[modules[-1]].shapes:
        return False
    if path.endswith(".py"):
        return not names.exist([name for name in names.of(path, origin) if name.where == FILE])
    return not any(names.exist(names.exported(module, member)) for module in modules)


def _is_module(name: Name) -> bool:
    return name.where == FILE and not name.path
