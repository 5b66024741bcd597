"""Finds the other files that can reach some modules' values, and so may mutate them."""

from truegreen.graph.code.sources import Sources
from truegreen.model.paths import basename


def importers_of(sources: Sources, modules: list[str]) -> dict[str, set[str]]:
    """The files that import one of the modules, or a file that re-exports from one.

    Each comes with the specifiers by which it does. Tests are not among them.
    """
    specifiers_by_importer: dict[str, set[str]] = {}
    exporters = list(modules)
    for module in exporters:
        importers = sources.importers.get(module, [])
        sources.outlines.load(importers)
        for importer in importers:
            edges = sources.imports[importer].edges
            specifiers = {edge.specifier for edge in edges if module in edge.files}
            specifiers_by_importer.setdefault(importer, set()).update(specifiers)
            if importer not in exporters and _reexports(sources, importer, specifiers):
                exporters.append(importer)
    return specifiers_by_importer


def _reexports(sources: Sources, importer: str, specifiers: set[str]) -> bool:
    if basename(importer) == "__init__.py":
        return True
    outline = sources.outlines[importer]
    roots = set(outline.stars)
    for origins in outline.exports.values():
        roots.update(origin[0] for origin in origins)
    return not roots.isdisjoint(specifiers)
