"""Layers rules: a file may import only from its own layer, and from those below it."""

from typing import NamedTuple

from truegreen.config.rules import Rule, several
from truegreen.features.rules.evidence import Evidence
from truegreen.features.rules.module_patterns import files_of_module
from truegreen.features.rules.scope import Scope
from truegreen.graph.code.sources import Sources
from truegreen.model.chains import Chains, reverse
from truegreen.model.rules import Finding


class _Layer(NamedTuple):
    name: str
    # From 0 at the top. Those of one row may not import each other.
    row: int

    def may_import(self, other: "_Layer") -> bool:
        return other == self or other.row > self.row


def judge_layers(rule: Rule, sources: Sources, evidence: Evidence) -> None:
    """Each import that leads to a wrong layer is a finding, also by way of files in no layer."""
    layer_of = _layers_of_files(rule, sources, evidence)
    scope = Scope(sources, layer_of, follows_imports=True)
    evidence.count_examined(len(scope.code), "files")
    scope.doubt_imports(evidence, several(rule.external))

    outside = [path for path in scope.files if path not in layer_of]
    importers = reverse({path: _imported_by(path, sources) for path in outside})
    ways_into = {}
    for layer in dict.fromkeys(layer_of.values()):
        files = [path for path in layer_of if layer_of[path] == layer]
        ways_into[layer] = Chains(files, importers)

    for path, own in layer_of.items():
        forbidden = [layer for layer in ways_into if not own.may_import(layer)]
        for target, line in _imported_by(path, sources).items():
            for layer in forbidden:
                if target in ways_into[layer]:
                    chain = (path, *reversed(ways_into[layer].to(target)))
                    evidence.add_finding(_finding(chain, line, own, layer))


def _layers_of_files(rule: Rule, sources: Sources, evidence: Evidence) -> dict[str, _Layer]:
    """A file that several layers hold belongs to the smallest of them."""
    files_of = {}
    for row, names in enumerate(rule.layers):
        for name in several(names):
            pattern = name
            if sources.tree.has_folder(name):
                pattern = f"{name}/**"
            files = files_of_module(pattern, sources)
            files_of[_Layer(name, row)] = [path for path in files if sources.has_outline(path)]
    layer_of = {}
    for layer in sorted(files_of, key=lambda layer: -len(files_of[layer])):
        layer_of.update(dict.fromkeys(files_of[layer], layer))
    for layer in sorted(files_of.keys() - set(layer_of.values())):
        hint = "If it was renamed, correct the rule. A path starts at the repository's root."
        evidence.doubt("rule-file-gone", f"the layer {layer.name!r} has no module", hint)
    return layer_of


def _imported_by(path: str, sources: Sources) -> dict[str, int]:
    """Each file that it imports, with the first line that does."""
    lines: dict[str, int] = {}
    for edge in sources.edges_from(path):
        for target in edge.files:
            lines.setdefault(target, edge.line)
    return lines


def _finding(chain: tuple[str, ...], line: int, own: _Layer, wrong: _Layer) -> Finding:
    place = "above"
    if wrong.row == own.row:
        place = "beside"
    way = "is in"
    if len(chain) > 2:
        way = "leads into"
    message = f"imports {chain[1]}, which {way} {wrong.name}, {place} {own.name}"
    return Finding(path=chain[0], line=line or None, message=message, chain=chain)
