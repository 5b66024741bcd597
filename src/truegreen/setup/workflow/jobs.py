"""The workflow's triggers and jobs."""

import re
from pathlib import PurePosixPath

from truegreen.config.schema import Policy
from truegreen.setup.workflow import artifacts
from truegreen.setup.workflow.artifacts import PLAN_FILE, RUN_DIR_OPTION, UNLESS_CANCELLED
from truegreen.setup.workflow.ledger import ENVIRONMENT
from truegreen.setup.workflow.machine import OWN_SETUP, CiMachine
from truegreen.setup.workflow.parts import (
    Job,
    Options,
    Step,
    expression,
    plain_text,
    run,
    with_variables,
)

FOLDER = ".github/workflows"

_READS_CONTENTS = {"contents": "read"}
_READS_RUNS = {"contents": "read", "actions": "read"}
_COVERAGE_EVENTS = ("schedule", "workflow_dispatch")
_EVENTS_WITH_BASE = ("pull_request", "merge_group")
_BASE_ENV = {
    "TG_BASE": expression("github.event.pull_request.base.sha || github.event.merge_group.base_sha")
}
_FIND_LAST_GREEN_PUSH = (
    'if [ "$GITHUB_EVENT_NAME" = push ]; then',
    "  # Not the commit before this one, which may have failed.",
    '  TG_BASE=$(GH_TOKEN=$TG_TOKEN gh run list --workflow "$TG_WORKFLOW" --event push \\',
    '    --branch "$GITHUB_REF_NAME" --status success \\',
    "    --limit 1 --json headSha --jq '.[].headSha') || TG_BASE=",
    '  git merge-base --is-ancestor "$TG_BASE" HEAD 2>/dev/null || TG_BASE=',
    "fi",
)
# Without a base that is known to be green, everything runs.
_CHOOSE_SCOPE = (
    "scope=(--all)",
    'if [ -n "$TG_BASE" ] && base=$(git merge-base "$TG_BASE" HEAD); then',
    "  # The base passed on the runtimes and programs that these gave it.",
    f'  if git diff --quiet "$base" HEAD -- "{FOLDER}/$TG_WORKFLOW" {OWN_SETUP}; then',
    '    scope=(--stage full --base "$base")',
    "  fi",
    "fi",
)
_IN_SCOPE = '--rev HEAD "${scope[@]}"'


class Workflow:
    """Builds the two workflows as documents, which are yet to be written as YAML."""

    def __init__(
        self, policy: Policy, machine: CiMachine, options: Options, branch: str, path: str
    ) -> None:
        self._policy = policy
        self._machine = machine
        self._options = options
        self._branch = plain_text(branch)
        self._file = plain_text(PurePosixPath(path).name)
        self._ledger = machine.ledger
        self._bare = machine.bare()
        self._equipped = machine.equipped()
        self._has_exclusive = any(gate.exclusive for gate in machine.gates.values())
        self._variables = machine.variables | machine.ledger.variables
        # A push is then compared with the last one that passed, which takes reading the runs.
        self._compares_pushes = options.main == "affected"

    def document(self) -> dict[str, object]:
        """The main workflow, whose `verdict` job is the one to require."""
        group = expression("github.event.pull_request.number || github.run_id")
        return {
            "name": "truegreen",
            "on": {
                "pull_request": None,
                "merge_group": None,
                "push": {"branches": [re.sub(r"[+!]", r"\\\g<0>", self._branch)]},
                "workflow_dispatch": None,
                "workflow_call": None,
            },
            "permissions": _READS_CONTENTS,
            "concurrency": {
                "group": f"truegreen-{expression('github.workflow')}-{group}",
                "cancel-in-progress": True,
            },
            "defaults": {"run": {"shell": "bash"}},
            "env": {"TRUEGREEN_ENGINE": self._machine.engine},
            "jobs": self._jobs(),
        }

    def weekly_document(self) -> dict[str, object]:
        """The workflow that calls the main one on a schedule.

        GitHub turns a scheduled workflow off after 60 idle days, which must not take `verdict` too.
        """
        # A workflow that is called gets no more than its caller has.
        permissions = _READS_CONTENTS
        if self._compares_pushes:
            permissions = _READS_RUNS
        return {
            "name": "truegreen weekly",
            "on": {"schedule": [{"cron": "23 4 * * 1"}]},
            "permissions": permissions,
            "jobs": {"weekly": {"uses": f"./{FOLDER}/{self._file}", "secrets": "inherit"}},
        }

    def _jobs(self) -> dict[str, Job]:
        if self._options.shards > 1 or self._has_exclusive or self._policy.ledger:
            jobs = self._divided_check()
        else:
            jobs = {"check": self._whole_check()}
        always = list(jobs)
        by_events: dict[tuple[str, ...], list[str]] = {}
        if self._policy.change.is_gating:
            jobs["change"] = self._change()
            by_events[_EVENTS_WITH_BASE] = ["change"]
        if self._policy.coverage:
            coverage = self._coverage()
            jobs |= coverage
            by_events[_COVERAGE_EVENTS] = list(coverage)
        jobs["verdict"] = self._verdict(always, by_events)
        if self._policy.ledger:
            jobs["publish"] = self._publish()
        return jobs

    def _whole_check(self) -> Job:
        command = f"truegreen check {_IN_SCOPE} --keep-going {RUN_DIR_OPTION}"
        check = self._scoped_step("Check", command)
        steps = [*self._equipped, check, *artifacts.upload_run("check", "failure()")]
        return self._job(steps, reads_runs=self._compares_pushes)

    def _divided_check(self) -> dict[str, Job]:
        """One job plans, others each run a part of the plan, and one merges their runs."""
        # Only a shard leaves what `publish` needs.
        is_sharded = self._options.shards > 1 or bool(self._policy.ledger)
        # The shared ledger has the times too.
        caches_times = is_sharded and not self._policy.ledger
        jobs = {"plan": self._plan(caches_times=caches_times)}
        if self._has_exclusive:
            jobs["check"] = self._check_part("check", "--exclusive skip", is_sharded=is_sharded)
            jobs["exclusive"] = self._check_part("exclusive", "--exclusive only", is_sharded=False)
        else:
            jobs["check"] = self._check_part("check", is_sharded=is_sharded)
        jobs["merge"] = self._merge(list(jobs), caches_times=caches_times)
        return jobs

    def _plan(self, *, caches_times: bool) -> Job:
        # A plan that is incomplete goes on, so that the shards can say why.
        command = f"truegreen plan {_IN_SCOPE} --format json > {PLAN_FILE} || [ $? = 3 ]"
        steps = list(self._equipped)
        if caches_times:
            steps.append(artifacts.restore_times())
        steps += self._ledger.restore()
        steps += [self._scoped_step("Plan", command), artifacts.upload_plan()]
        return self._job(steps, reads_runs=self._compares_pushes)

    def _check_part(self, name: str, *options: str, is_sharded: bool) -> Job:
        start = f"truegreen check --rev HEAD --plan {PLAN_FILE}"
        command = " ".join([start, *options, "--keep-going", RUN_DIR_OPTION])
        before = [artifacts.download_plan(), *self._ledger.restore()]
        job = self._part(f"run-{name}", before, "Check", command, is_sharded=is_sharded)
        return job | {"needs": ["plan"]}

    def _merge(self, needs: list[str], *, caches_times: bool) -> Job:
        steps = [
            *self._bare,
            artifacts.download_plan(),
            artifacts.download_runs("run"),
            artifacts.merge_runs("--plan", PLAN_FILE),
        ]
        if caches_times:
            steps.append(artifacts.save_times())
        steps += artifacts.upload_run("check", "failure()")
        when = f"{UNLESS_CANCELLED} && needs.plan.result == 'success'"
        return self._job(steps, needs=needs, when=when)

    def _publish(self) -> Job:
        """No gate runs in the one job that may write to the shared ledger."""
        steps = [
            *self._bare,
            *self._ledger.restore(),
            artifacts.download_runs("run"),
            with_variables(artifacts.merge_runs("--publish"), self._ledger.variables),
            *self._ledger.save(),
        ]
        ref = f"refs/heads/{self._branch}".replace("'", "''")
        when = f"github.event_name == 'push' && github.ref == '{ref}'"
        job = self._job(steps, needs=["merge"], when=when)
        if self._ledger.variables:
            return {"environment": ENVIRONMENT, **job}
        return job

    def _change(self) -> Job:
        """Without the base it fails, since any other would have it prove another change."""
        prove = run(
            "Prove the change",
            'base=$(git merge-base "$TG_BASE" HEAD)',
            f'truegreen controls --change --rev HEAD --stage full --base "$base" {RUN_DIR_OPTION}',
            env=_BASE_ENV,
        )
        steps = [
            *self._equipped,
            *self._ledger.restore(),
            with_variables(prove, self._variables),
            *artifacts.upload_run("change", "failure()"),
        ]
        return self._job(steps, when=_is_one_of(_EVENTS_WITH_BASE))

    def _coverage(self) -> dict[str, Job]:
        when = _is_one_of(_COVERAGE_EVENTS)
        command = f"truegreen coverage --rev HEAD --keep-going {RUN_DIR_OPTION}"
        upload = artifacts.upload_run("coverage", UNLESS_CANCELLED)
        if self._options.shards == 1:
            measure = with_variables(run("Coverage", command), self._machine.variables)
            return {"coverage": self._job([*self._equipped, measure, *upload], when=when)}
        # The plan says which files must stay together.
        command += f" --plan {PLAN_FILE}"
        before = [artifacts.download_plan()]
        captures = self._part("captures", before, "Coverage", command, is_sharded=True)
        captures |= {"needs": ["plan"], "if": expression(when)}
        steps = [*self._bare, artifacts.download_runs("captures"), artifacts.merge_runs(), *upload]
        merge = self._job(steps, needs=["captures"], when=f"{UNLESS_CANCELLED} && ({when})")
        return {"captures": captures, "coverage": merge}

    def _verdict(self, always: list[str], by_events: dict[tuple[str, ...], list[str]]) -> Job:
        """GitHub counts a skipped job as passed, so this always runs, and takes only success."""
        lines = ['need() { echo "$1: $2"; [ "$2" = success ] || status=1; }', "status=0"]
        lines += [_need(job) for job in always]
        needs = list(always)
        for events, jobs in by_events.items():
            commands = "; ".join(_need(job) for job in jobs)
            lines.append(f"case $GITHUB_EVENT_NAME in {' | '.join(events)}) {commands} ;; esac")
            needs += jobs
        results = {job.upper(): expression(f"needs.{job}.result") for job in needs}
        step = run("Every job passed", *lines, 'exit "$status"', env=results)
        return self._job([step], needs=needs, when="always()") | {"permissions": {}}

    def _scoped_step(self, name: str, command: str) -> Step:
        """A step that works out `scope` for its command."""
        env = _BASE_ENV | {"TG_WORKFLOW": self._file}
        lines: list[str] = []
        if self._compares_pushes:
            env["TG_TOKEN"] = expression("github.token")
            lines += _FIND_LAST_GREEN_PUSH
        lines += _CHOOSE_SCOPE
        return with_variables(run(name, *lines, command, env=env), self._variables)

    def _part(
        self, artifact: str, before: list[Step], name: str, command: str, *, is_sharded: bool
    ) -> Job:
        """A job whose run `merge` will want."""
        count = self._options.shards
        env = {}
        if is_sharded:
            shard = expression("matrix.shard")
            artifact += f"-{shard}"
            command += f' --shard "$TG_SHARD/{count}"'
            env["TG_SHARD"] = shard
        step = with_variables(run(name, command, env=env), self._variables)
        upload = artifacts.upload_run(artifact, UNLESS_CANCELLED)
        job = self._job([*self._equipped, *before, step, *upload])
        if is_sharded:
            job["strategy"] = {"fail-fast": False, "matrix": {"shard": list(range(1, count + 1))}}
        return job

    def _job(
        self,
        steps: list[Step],
        *,
        needs: list[str] | None = None,
        when: str = "",
        reads_runs: bool = False,
    ) -> Job:
        job: Job = {}
        if needs:
            job["needs"] = needs
        if when:
            job["if"] = expression(when)
        job["runs-on"] = plain_text(self._options.runs_on)
        if reads_runs:
            job["permissions"] = _READS_RUNS
        job["steps"] = steps
        return job


def _is_one_of(events: tuple[str, ...]) -> str:
    return " || ".join(f"github.event_name == '{event}'" for event in events)


def _need(job: str) -> str:
    return f'need {job} "${job.upper()}"'
