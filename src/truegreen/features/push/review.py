"""Judges a push from git's metadata alone, and says which tips are left to check."""

import shlex
from collections.abc import Iterator

from truegreen.check.policy import config_on_disk, policy_in
from truegreen.check.request import Request
from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.config.push import Push
from truegreen.config.schema import Policy
from truegreen.features.push.dates import in_closed_hours, out_of_order
from truegreen.features.push.updates import Update, read_updates
from truegreen.git.capture import revision_tree
from truegreen.git.history import History
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal, Verdict

Problem = tuple[Verdict, Diagnostic]


class Review:
    """A push obeys the policy that it brings, the one that it replaces, and that of `HEAD`. So it cannot lift one."""

    def __init__(self, repository: Repository, remote: str, hook_input: str) -> None:
        self._repository, self._remote, self._history = repository, remote, History(repository)
        self.problems: dict[Diagnostic, Verdict] = {}
        self.warnings: dict[Diagnostic, None] = {}
        # Each check, with the refs that wait for it.
        self.checks: dict[Request, list[str]] = {}
        self._policies: dict[str, Policy | None] = {}
        self._head = repository.resolve("HEAD")
        for update in read_updates(repository, remote, hook_input):
            self._review(update)

    def _review(self, update: Update) -> None:
        brought, replaced = self._policy(update.tip), self._other_policy(update.base)
        policies = [
            policy.push for policy in (brought, replaced, self._other_policy(self._head)) if policy
        ]
        self.problems |= {found: verdict for verdict, found in self._breaches(update, policies)}
        if update.base == update.tip:
            return
        if not brought and (replaced or self._had_config(update)):
            message = f"{update.name}: this push removes truegreen's config, so there is nothing to check it by"
            hint = "Restore the config. If it is meant to go, run `truegreen hook uninstall` first."
            self.problems[Diagnostic("push-config-removed", message, hint)] = Verdict.INCOMPLETE
        elif not brought and config_on_disk(self._repository.root):
            message = f"{update.name} was not checked: neither it nor what it follows has truegreen's config yet"
            self.warnings[
                Diagnostic(
                    "push-unchecked", message, "Merge the config into it to have it checked."
                )
            ] = None
        elif not brought or brought.push.check or (replaced and replaced.push.check):
            self.checks.setdefault(Request(rev=update.tip, base=update.base), []).append(
                update.name
            )

    def _breaches(self, update: Update, policies: list[Push]) -> Iterator[Problem]:
        fast_forward = any(policy.fast_forward for policy in policies)
        ordered = any(policy.ordered_dates for policy in policies)
        hours = dict.fromkeys(policy.closed for policy in policies if policy.closed)
        if (fast_forward or ordered or hours) and (lack := self._lacking(update)):
            yield Verdict.INCOMPLETE, lack
        elif fast_forward and update.before and update.rewrites:
            message = f"{update.name}: this push would drop {update.before[:12]}, the remote's tip, from the branch"
            hint = "push.fast_forward refuses that. Merge the remote's branch, or rebase on it."
            yield Verdict.FAIL, Diagnostic("push-rewrites", message, hint)
        if ordered:
            yield from ((Verdict.FAIL, found) for found in out_of_order(update, self._history))
        for closed in hours:
            yield from ((Verdict.FAIL, found) for found in in_closed_hours(update, closed))

    def _lacking(self, update: Update) -> Diagnostic | None:
        remote = [self._remote] if self._remote else []
        if update.tip_unknown:
            message = f"{update.name}: the remote's tip is not in this clone, so the push cannot be judged"
            command = shlex.join(["git", "fetch", *(remote or ["origin"]), update.ref])
            return Diagnostic("push-needs-fetch", message, f"Run `{command}`.")
        if cut := self._history.cut_off():
            # A commit that is out of sight may be the remote's tip, or have any date.
            unsure = (
                self._history.commits(update.tip, [update.before])
                if update.before
                else update.commits
            )
            if any(commit.id in cut for commit in unsure):
                message = f"{update.name}: this clone is shallow, and lacks history that the push rests on"
                command = shlex.join(["git", "fetch", "--unshallow", *remote])
                return Diagnostic("push-needs-fetch", message, f"Run `{command}`.")
        return None

    def _had_config(self, update: Update) -> bool:
        places = ((CONFIG, "."), (PYPROJECT, r"^\[tool\.truegreen"))
        return any(self._history.ever_wrote(update.tip, update.known, *place) for place in places)

    def _policy(self, commit: str) -> Policy | None:
        if commit not in self._policies:
            found = policy_in(revision_tree(self._repository, commit))
            self._policies[commit] = found[0] if found else None
        return self._policies[commit]

    def _other_policy(self, commit: str | None) -> Policy | None:
        """One that cannot be read must not block the push that mends it."""
        try:
            return self._policy(commit) if commit else None
        except Refusal as refusal:
            message = f"the config of {str(commit)[:12]} cannot be read, so its push policy does not apply: {refusal}"
            self.warnings[Diagnostic("push-policy-unread", message)] = None
            return Policy()
