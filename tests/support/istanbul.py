"""istanbul's instrumentation, as the oracle for what a file holds and what ran of it."""

from collections import Counter
from dataclasses import dataclass, field

from scripts.toolchain import npm_folder
from truegreen.features.coverage.measurement import State

METRICS = ("branches", "statements", "functions", "lines")


def oracle_modules():
    """Holds istanbul's instrumenter, and compilers whose maps are followed."""
    packages = ["istanbul-lib-instrument@6.0.3", "esbuild@0.28.2", "terser@5.51.4", "typescript@5.9.3"]
    return npm_folder("coverage-oracle", packages) / "node_modules"


@dataclass
class Comparison:
    """Each counter is by metric."""

    ours: Counter = field(default_factory=Counter)
    theirs: Counter = field(default_factory=Counter)
    proven: Counter = field(default_factory=Counter)
    covered: Counter = field(default_factory=Counter)
    # Items that only one of the two has.
    unmatched: list = field(default_factory=list)
    # Proven, and never run.
    false_credits: list = field(default_factory=list)
    # Proven to have run more often than it did.
    overcounts: list = field(default_factory=list)
    # Said not to have been taken, though it ran.
    false_denials: list = field(default_factory=list)
    # Run, and not proven.
    misses: list = field(default_factory=list)

    def add(self, file, truth):
        """`truth` is istanbul's coverage of the same file."""
        ours, theirs = _our_items(file), _their_items(truth)
        self.ours.update(key[0] for key in ours)
        self.theirs.update(key[0] for key in theirs)
        self.proven.update(key[0] for key, item in ours.items() if item.state is State.PROVEN)
        self.covered.update(key[0] for key, count in theirs.items() if count)
        self.unmatched += [(file.path, *key) for key in ours.keys() ^ theirs.keys()]
        for key in sorted(ours.keys() & theirs.keys()):
            item, count = ours[key], theirs[key]
            if item.count > count:
                (self.overcounts if count else self.false_credits).append((file.path, *key))
            elif count and item.state is not State.PROVEN:
                self.misses.append((file.path, *key))
                if item.state is State.NOT_TAKEN:
                    self.false_denials.append((file.path, *key))


def _numbered(entries):
    """Things that share a key are told apart by their order."""
    seen, found = Counter(), {}
    for key, value in entries:
        seen[key] += 1
        found[*key, seen[key]] = value
    return found


def _our_items(file):
    entries = [(("statements", item.span.line, item.span.column), item) for item in file.statements]
    entries += [(("functions", it.item.span.line, 0), it.item) for it in file.functions]
    for branch in file.branches:
        entries += [(("branches", branch.span.line, branch.span.column, branch.kind), arm) for arm in branch.arms]
    lines = {}
    for item in sorted(file.statements, key=lambda item: (item.count, item.state is State.UNPROVABLE)):
        lines["lines", item.span.line] = item
    return _numbered(entries) | lines


def _their_items(truth):
    def in_order(things, place):
        return sorted(things.items(), key=lambda entry: (_at(place(entry[1])), -_at(place(entry[1]), "end")[0]))

    statements = [(_at(place), truth["s"][id]) for id, place in in_order(truth["statementMap"], lambda place: place)]
    entries = [(("statements", *start), count) for start, count in statements]
    for id, function in in_order(truth["fnMap"], lambda function: function["decl"]):
        entries.append((("functions", function["decl"]["start"]["line"], 0), truth["f"][id]))
    for id, branch in in_order(truth["branchMap"], lambda branch: branch["loc"]):
        entries += [(("branches", *_at(branch["loc"]), branch["type"]), count) for count in truth["b"][id]]
    lines = {("lines", start[0]): count for start, count in sorted(statements, key=lambda entry: entry[1])}
    return _numbered(entries) | lines


def _at(place, edge="start"):
    return place[edge]["line"], place[edge]["column"]
