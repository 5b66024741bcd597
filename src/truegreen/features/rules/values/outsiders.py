"""Finds the other files that can reach some modules' values, and so may change them."""

from truegreen.graph.code.sources import Sources
from truegreen.model.paths import basename


def outsiders_of(sources: Sources, modules: list[str]) -> dict[str, set[str]]:
    """The files that import one, or a file that passes on its exports, each with the specifiers by which it does.

    Tests are not among them.
    """
    found: dict[str, set[str]] = {}
    offering = list(modules)
    for module in offering:
        importers = sources.importers.get(module, [])
        sources.outlines.load(importers)
        for importer in importers:
            specifiers = {
                link.specifier for link in sources.imports[importer].links if module in link.files
            }
            found.setdefault(importer, set()).update(specifiers)
            if importer not in offering and _passes_on(sources, importer, specifiers):
                offering.append(importer)
    return found


def _passes_on(sources: Sources, importer: str, specifiers: set[str]) -> bool:
    outline = sources.outlines[importer]
    exported = {origin[0] for origins in outline.exports.values() for origin in origins}
    return basename(importer) == "__init__.py" or not specifiers.isdisjoint(
        (*exported, *outline.stars)
    )
