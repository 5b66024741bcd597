"""Judges rules on a tree. A result is cached by all that it depends on, so asking again reads nothing."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from truegreen import __version__
from truegreen.config.repeats import repeats
from truegreen.config.rules import Rule
from truegreen.git.tree import Tree
from truegreen.graph.code.imports import RULES_FORMAT
from truegreen.model.rules import RuleEntry
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.syntax.facts import FORMAT
from truegreen.syntax.terms.term import TERMS_FORMAT

if TYPE_CHECKING:
    from truegreen.graph.code.sources import Sources


def judge_rules(
    rules: Mapping[str, Rule],
    tree: Tree,
    cache: Cache,
    loads: Mapping[str, tuple[str, ...]],
    config: str,
) -> list[RuleEntry]:
    """An entry for each rule, in their order. `loads` is `select.loads`, and `config` the config's path."""
    versions = (__version__, FORMAT, TERMS_FORMAT, RULES_FORMAT)
    keys = {
        name: f"rule:{digest(versions, tree.id, name, rule, loads, config)}"
        for name, rule in rules.items()
    }
    entries = {name: entry for name, key in keys.items() if (entry := cache.get(key, RuleEntry))}
    if unjudged := [name for name in rules if name not in entries]:
        from truegreen.graph.code.sources import Sources

        sources = Sources(tree, cache, loads)
        for name in unjudged:
            entries[name] = _judge(name, rules[name], sources, config)
            cache.put(keys[name], entries[name])
        sources.imports.save()
    return [entries[name] for name in rules]


def _judge(name: str, rule: Rule, sources: "Sources", config: str) -> RuleEntry:
    from truegreen.features.rules.evidence import Evidence

    evidence = Evidence(sources, config)
    for repeat in repeats(rule):
        evidence.begin(repeat)
        if repeat.forbid:
            from truegreen.features.rules.forbid import judge_forbid as judge
        elif repeat.require:
            from truegreen.features.rules.require import judge_require as judge
        elif repeat.each:
            from truegreen.features.rules.values.each import judge_each as judge
        else:
            from truegreen.features.rules.values.compare import judge_values as judge
        try:
            judge(repeat, sources, evidence)
        except RecursionError:
            evidence.doubt(
                "rule-unreadable", "what the rule looks at is nested too deeply to follow", None
            )
    return evidence.entry(name, rule.why)
