"""The entry points of rules, and the boundary behind which the rest is imported late.

A result is cached by all that it depends on, so that asking again reads no file and imports none
of the analyses. Each kind of rule is imported only if one of that kind must be judged.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from truegreen.config.repeats import repeats
from truegreen.config.rules import Rule
from truegreen.git.tree import Tree
from truegreen.model.rules import RuleEntry
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest
from truegreen.syntax.version import syntax_version

if TYPE_CHECKING:
    from truegreen.features.rules.evidence import Evidence
    from truegreen.graph.code.sources import Sources
    from truegreen.model.plan import SelectedValue


def judge_rules(
    rules: Mapping[str, Rule],
    tree: Tree,
    cache: Cache,
    loads: Mapping[str, tuple[str, ...]],
    config: str,
) -> list[RuleEntry]:
    """The result of each rule on a tree, in their order.

    `loads` is the config's `select.loads`, and `config` is its path.
    """
    results = BlobCache(cache, "rule", _version(), RuleEntry)
    keys = {name: digest(tree.id, name, rule, loads, config) for name, rule in rules.items()}
    entries = results.get_many(keys.values())
    if unjudged := [name for name in rules if keys[name] not in entries]:
        sources = _sources(tree, cache, loads)
        for name in unjudged:
            entry = _judge(name, rules[name], sources, config)
            results.put_many({keys[name]: entry})
            entries[keys[name]] = entry
        sources.imports.save()
    return [entries[key] for key in keys.values()]


def selected_value(tree: Tree, selector: str) -> "SelectedValue":
    """What a selector yields in a tree. The config is not read, so it may be half written."""
    from truegreen.features.rules.values.select import preview

    return preview(selector, _sources(tree, Cache.shared(), {}))


def _version() -> str:
    analyses = code_digest(
        "features/rules",
        "config",
        "graph",
        "project",
        "model",
        libraries=("ruamel.yaml", "wcmatch"),
    )
    return syntax_version() + analyses


def _sources(tree: Tree, cache: Cache, loads: Mapping[str, tuple[str, ...]]) -> "Sources":
    from truegreen.graph.code.sources import Sources

    return Sources(tree, cache, loads)


def _judge(name: str, rule: Rule, sources: "Sources", config: str) -> RuleEntry:
    from truegreen.features.rules.evidence import Evidence

    evidence = Evidence(sources, config)
    for repeat in repeats(rule):
        evidence.begin(repeat)
        judge = _judge_for(repeat)
        try:
            judge(repeat, sources, evidence)
        except RecursionError:
            message = "what the rule looks at is nested too deeply to follow"
            evidence.doubt("rule-unreadable", message, None)
    return evidence.entry(name, rule.why)


def _judge_for(rule: Rule) -> "Callable[[Rule, Sources, Evidence], None]":
    if rule.forbid:
        from truegreen.features.rules.forbid import judge_forbid

        return judge_forbid
    if rule.require:
        from truegreen.features.rules.require import judge_require

        return judge_require
    if rule.layers:
        from truegreen.features.rules.layers import judge_layers

        return judge_layers
    if rule.each:
        from truegreen.features.rules.values.each import judge_each

        return judge_each
    from truegreen.features.rules.values.compare import judge_values

    return judge_values
