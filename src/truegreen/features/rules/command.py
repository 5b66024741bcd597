"""Judges a config's rules by name, for a check or for the `rules` command."""

from pathlib import Path

from msgspec import structs

from truegreen.check.records import empty_plan, finish, record_of
from truegreen.config.faults import nearest
from truegreen.config.load import CONFIG
from truegreen.config.schema import Policy
from truegreen.context.policy import FoundPolicy, written_policy
from truegreen.execute.rundir import new_run_directory
from truegreen.features.rules.baseline import line_for
from truegreen.features.rules.judge import judge_rules
from truegreen.git.capture import Snapshot
from truegreen.git.tree import Tree
from truegreen.model.plan import RunRecord
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.cache import Cache
from truegreen.state.codec import digest


def judged_rules(
    policy: Policy, config_path: str | None, tree: Tree, names: tuple[str, ...] = ()
) -> list[RuleEntry]:
    """The rules of these names, or all of them, judged on a tree."""
    unknown = [name for name in dict.fromkeys(names) if name not in policy.rules]
    if unknown:
        raise Refusal(*(_unknown_rule(name, policy) for name in unknown))
    rules = policy.rules
    if names:
        rules = {name: rule for name, rule in rules.items() if name in names}
    return judge_rules(rules, tree, Cache.shared(), policy.select.loads, config_path or CONFIG)


def check_rules(snapshot: Snapshot, names: tuple[str, ...], run_dir: Path | None) -> RunRecord:
    """A run of the rules alone. It is no check of the tree, so the ledger learns nothing of it."""
    tree = snapshot.tree
    found = written_policy(tree, snapshot.repository.root) or FoundPolicy(Policy(), None)
    entries = judged_rules(found.policy, found.path, tree, names)
    problems = []
    if not entries:
        hint = "Add a [rules.NAME] table to the config."
        problems.append(Diagnostic("nothing-to-check", "there is no rule to check", hint))
    plan_id = digest(tree.id, [entry.name for entry in entries])
    plan = empty_plan(tree.id, plan_id, partial=len(entries) < len(found.policy.rules))
    plan = structs.replace(plan, rules=[RuleEntry(name=entry.name) for entry in entries])
    run = new_run_directory(snapshot.repository.root, run_dir)
    record = record_of(structs.replace(plan, rules=entries), snapshot, run, problems)
    run.note_time("rules", record.seconds)
    return finish(plan, record, run)


def baseline_lines(snapshot: Snapshot, name: str) -> list[str]:
    """The lines that would accept all that a rule finds. Refuses if it may not have found all."""
    found = written_policy(snapshot.tree, snapshot.repository.root) or FoundPolicy(Policy(), None)
    rules = {key: structs.replace(rule, baseline=None) for key, rule in found.policy.rules.items()}
    policy = structs.replace(found.policy, rules=rules)
    [entry] = judged_rules(policy, found.path, snapshot.tree, (name,))
    if entry.diagnostics:
        raise Refusal(*entry.diagnostics)
    return sorted(line_for(finding) for finding in entry.findings if finding.path != found.path)


def _unknown_rule(name: str, policy: Policy) -> Diagnostic:
    return Diagnostic("rule-unknown", f"there is no rule {name!r}", nearest(name, policy.rules))
