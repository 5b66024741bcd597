"""The rules, as a part of a check or alone."""

from pathlib import Path

from msgspec.structs import replace

from truegreen.check.policy import written_policy
from truegreen.check.records import empty_plan, finished, recorded
from truegreen.config.faults import nearest
from truegreen.config.load import CONFIG
from truegreen.config.schema import Policy
from truegreen.execute.rundir import RunDirectory
from truegreen.features.rules.judge import judge_rules
from truegreen.git.capture import Snapshot
from truegreen.git.tree import Tree
from truegreen.model.plan import RunRecord
from truegreen.model.rules import RuleEntry
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.cache import Cache
from truegreen.state.codec import digest


def judged_rules(
    policy: Policy, config: str | None, tree: Tree, names: tuple[str, ...] = ()
) -> list[RuleEntry]:
    """The rules of these names, or all of them, judged."""
    if unknown := [name for name in names if name not in policy.rules]:
        hints = {name: nearest(name, policy.rules) for name in unknown}
        raise Refusal(
            *(
                Diagnostic("rule-unknown", f"there is no rule {name!r}", hint)
                for name, hint in hints.items()
            )
        )
    rules = {name: rule for name, rule in policy.rules.items() if name in names or not names}
    cache = Cache.shared()
    return judge_rules(rules, tree, cache, policy.select.loads, config or CONFIG)


def check_rules(snapshot: Snapshot, names: tuple[str, ...], run_dir: Path | None) -> RunRecord:
    """A run of the rules alone. It is no check of the tree, so the ledger learns nothing from it."""
    repository, tree = snapshot.repository, snapshot.tree
    policy, config = written_policy(tree, repository.root) or (Policy(), None)
    entries = judged_rules(policy, config, tree, names)
    nothing = Diagnostic(
        "nothing-to-check", "there is no rule to check", "Add a [rules.NAME] table to the config."
    )
    plan_id = digest(tree.id, [entry.name for entry in entries])
    plan, run = (
        empty_plan(tree.id, plan_id, partial=len(entries) < len(policy.rules)),
        RunDirectory(repository.root, run_dir),
    )
    plan.rules = [RuleEntry(name=entry.name) for entry in entries]
    record = recorded(replace(plan, rules=entries), snapshot, run, [] if entries else [nothing])
    run.note_time("rules", record.seconds)
    return finished(plan, record, run)
