"""Finds what an edit makes some module name in vain: a variable, a module, or something taken from a module."""

from collections.abc import Collection, Iterator

from truegreen.graph.code.names import FILE
from truegreen.graph.code.parsed import program_of
from truegreen.graph.code.sources import Sources
from truegreen.syntax.dialects import dialect_of
from truegreen.syntax.outline.facts import COMPUTED, GLOBAL, RESULT, Origin
from truegreen.syntax.outline.globals import JAVASCRIPT_GLOBALS, PYTHON_GLOBALS
from truegreen.syntax.outline.resolver import Resolver
from truegreen.syntax.outline.unbound import free_names, taken_from_modules, used_too_early


def first_unbound(before: Sources, after: Sources, edited: Collection[str]) -> str | None:
    """Says what is named in vain in the edited tree and was not before, if anything is."""
    modules = [path for path in edited if after.has_outline(path)]
    shrunk = {path for path in modules if _offered(before, path) - _offered(after, path)}
    for path in dict.fromkeys([*modules, *_importers(after, shrunk)]):
        if found := set(_unbound(after, path)) - set(_unbound(before, path)):
            return f"{path} {min(found)}"
    return None


def _offered(sources: Sources, path: str) -> set[str]:
    outline = sources.outlines[path]
    defined = {label for label in outline.shapes if "@" not in label}
    return defined | {f"export {name}" for name in outline.exports}


def _importers(sources: Sources, modules: set[str]) -> list[str]:
    code = list(filter(sources.has_outline, sources.tree.blobs)) if modules else []
    sources.imports.load(code)
    return [
        path
        for path in code
        if any(modules.intersection(link.files) for link in sources.imports[path].links)
    ]


def _unbound(sources: Sources, path: str) -> Iterator[str]:
    language = dialect_of(path)
    assert language
    body = program_of(sources.content(path), language, sources.cache).body
    meaning = Resolver(body)
    for name in free_names(body, meaning.scopes) - (
        PYTHON_GLOBALS if path.endswith(".py") else JAVASCRIPT_GLOBALS
    ):
        is_from_star = len(sources.names.of(path, (GLOBAL, name))) > 1
        if not is_from_star:
            yield f"names {name}, which is not defined there"
    for name in used_too_early(body, meaning.scopes):
        yield f"names {name} before it is defined"
    for link in sources.imports[path].links:
        if link.is_missing:
            yield f"imports {next(iter(link.packages), link.specifier)}, which cannot be found"
    for origin in taken_from_modules(body, meaning):
        if _is_gone(sources, path, origin):
            yield f"takes {'.'.join(origin[1:])} from {origin[0]}, which has no such thing"


def _is_gone(sources: Sources, path: str, origin: Origin) -> bool:
    """Whether the last step is taken from a module of the tree that does not define it."""
    if (
        origin[-1] in (COMPUTED, RESULT)
        or origin[-1].startswith("__")
        or origin[1:] == ("default",)
    ):
        return False
    names = sources.names
    modules = [
        name.module for name in names.of(path, origin[:-1]) if name.where == FILE and not name.path
    ]
    if not modules or "__getattr__" in sources.outlines[modules[-1]].shapes:
        return False
    if path.endswith(".py"):
        return not names.exist([name for name in names.of(path, origin) if name.where == FILE])
    return not any(names.exist(names.exported(module, origin[-1])) for module in modules)
