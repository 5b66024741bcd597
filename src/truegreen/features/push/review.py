"""Judges a push from git's metadata alone, and says which tips are left to check."""

import shlex

from truegreen.config.load import CONFIG, PYPROJECT
from truegreen.config.push import Push
from truegreen.context.policy import config_on_disk, policy_in
from truegreen.context.request import Request
from truegreen.features.push.dates import in_closed_hours, out_of_order
from truegreen.features.push.updates import Update, read_updates
from truegreen.git.capture import revision_tree
from truegreen.git.history import History
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal, Verdict

# For each file that can hold the config, a regex for a line which shows that it does.
_CONFIG_LINES = {CONFIG: ".", PYPROJECT: r"^\[tool\.truegreen"}


class Review:
    """What is wrong with a push, and which checks it calls for.

    A push obeys the policy that it brings, the one that it replaces, and that of `HEAD`. So it
    cannot lift a rule for itself.
    """

    def __init__(self, repository: Repository, remote: str, hook_input: str) -> None:
        self.problems: dict[Diagnostic, Verdict] = {}
        self.warnings: list[Diagnostic] = []
        # Each check, with the names of the refs that wait for it.
        self.checks: dict[Request, list[str]] = {}

        self._repository = repository
        self._remote = remote
        self._history = History(repository)
        self._head = repository.resolve("HEAD")
        self._policies: dict[str, Push | None] = {}
        for update in read_updates(repository, remote, hook_input):
            self._review(update)

    def _review(self, update: Update) -> None:
        brought = self._policy_at(update.tip)
        replaced = self._readable_policy_at(update.base)
        at_head = self._readable_policy_at(self._head)
        self._enforce(update, [policy for policy in (brought, replaced, at_head) if policy])
        if update.base == update.tip:
            return
        if brought is None:
            self._review_without_config(update, replaces_config=replaced is not None)
        elif brought.check or (replaced and replaced.check):
            self._ask_for_check(update)

    def _enforce(self, update: Update, policies: list[Push]) -> None:
        fast_forward = any(policy.fast_forward for policy in policies)
        ordered_dates = any(policy.ordered_dates for policy in policies)
        closed_hours = dict.fromkeys(policy.closed for policy in policies if policy.closed)
        if not (fast_forward or ordered_dates or closed_hours):
            return

        if missing := self._missing_history(update):
            self.problems[missing] = Verdict.INCOMPLETE
        elif fast_forward and update.remote_tip and update.rewrites:
            self.problems[_drops_remote_tip(update.name, update.remote_tip)] = Verdict.FAIL
        if ordered_dates:
            for problem in out_of_order(update, self._history):
                self.problems[problem] = Verdict.FAIL
        for closed in closed_hours:
            for problem in in_closed_hours(update, closed):
                self.problems[problem] = Verdict.FAIL

    def _review_without_config(self, update: Update, *, replaces_config: bool) -> None:
        if replaces_config or self._had_config(update):
            message = (
                f"{update.name}: this push removes truegreen's config,"
                " so there is nothing to check it by"
            )
            hint = "Restore the config. If it is meant to go, run `truegreen hook uninstall` first."
            self.problems[Diagnostic("push-config-removed", message, hint)] = Verdict.INCOMPLETE
        elif config_on_disk(self._repository.root):
            message = (
                f"{update.name} was not checked:"
                " neither it nor what it follows has truegreen's config yet"
            )
            hint = "Merge the config into it to have it checked."
            self._warn(Diagnostic("push-unchecked", message, hint))
        else:
            self._ask_for_check(update)

    def _ask_for_check(self, update: Update) -> None:
        request = Request(rev=update.tip, base=update.base)
        self.checks.setdefault(request, []).append(update.name)

    def _warn(self, warning: Diagnostic) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _missing_history(self, update: Update) -> Diagnostic | None:
        """What must be fetched before the policy can be applied, if anything."""
        if update.lacks_remote_tip:
            cause = "the remote's tip is not in this clone, so the push cannot be judged"
            return _needs_fetch(update, cause, [self._remote or "origin", update.ref])
        if self._rests_on_shallow_commit(update):
            cause = "this clone is shallow, and lacks history that the push rests on"
            arguments = ["--unshallow"]
            if self._remote:
                arguments.append(self._remote)
            return _needs_fetch(update, cause, arguments)
        return None

    def _rests_on_shallow_commit(self, update: Update) -> bool:
        """A commit that is out of sight may be the remote's tip, or have any date."""
        shallow = self._history.cut_off()
        if not shallow:
            return False
        commits = update.commits
        if update.remote_tip:
            commits = self._history.commits(update.tip, [update.remote_tip])
        return any(commit.id in shallow for commit in commits)

    def _had_config(self, update: Update) -> bool:
        return any(
            self._history.ever_wrote(update.tip, update.known, path, line)
            for path, line in _CONFIG_LINES.items()
        )

    def _policy_at(self, commit: str) -> Push | None:
        """None if the commit has no config. Raises `Refusal` if that is not valid."""
        if commit not in self._policies:
            self._policies[commit] = _push_policy(self._repository, commit)
        return self._policies[commit]

    def _readable_policy_at(self, commit: str | None) -> Push | None:
        """A config that cannot be read must not block the push that mends it."""
        if commit is None:
            return None
        try:
            return self._policy_at(commit)
        except Refusal as refusal:
            message = (
                f"the config of {commit[:12]} cannot be read,"
                f" so its push policy does not apply: {refusal}"
            )
            self._warn(Diagnostic("push-policy-unread", message))
            return Push()


def _push_policy(repository: Repository, commit: str) -> Push | None:
    found = policy_in(revision_tree(repository, commit))
    if found is None:
        return None
    return found.policy.push


def _drops_remote_tip(name: str, remote_tip: str) -> Diagnostic:
    message = f"{name}: this push would drop {remote_tip[:12]}, the remote's tip, from the branch"
    hint = "push.fast_forward refuses that. Merge the remote's branch, or rebase on it."
    return Diagnostic("push-rewrites", message, hint)


def _needs_fetch(update: Update, cause: str, arguments: list[str]) -> Diagnostic:
    command = shlex.join(["git", "fetch", *arguments])
    return Diagnostic("push-needs-fetch", f"{update.name}: {cause}", f"Run `{command}`.")
