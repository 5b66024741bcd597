"""The workflow's triggers and jobs."""

import re
from pathlib import PurePosixPath

from truegreen.config.schema import Policy
from truegreen.setup.workflow.ledger import ENVIRONMENT
from truegreen.setup.workflow.machine import OWN_SETUP, Machine
from truegreen.setup.workflow.parts import Options, Step, expression, given, run, text, uses

Job = dict[str, object]
FOLDER = ".github/workflows"
_READS_RUNS = {"contents": "read", "actions": "read"}
_TEMP = expression("runner.temp")
_PLAN, _RUN = '"$RUNNER_TEMP/plan.json"', '--run-dir "$RUNNER_TEMP/run"'
_WITH_COVERAGE = ("schedule", "workflow_dispatch")
_WITH_BASE = ("pull_request", "merge_group")
_BASE = {
    "TG_BASE": expression("github.event.pull_request.base.sha || github.event.merge_group.base_sha")
}
_UNLESS_CANCELLED = "!cancelled()"
# `merge` notes how long each file took, and the next plan divides the work by that.
_TIMES = {
    "path": f"{_TEMP}/truegreen/state/ledger-*",
    "key": f"truegreen-times-{expression('github.run_id')}",
}


class Workflow:
    def __init__(
        self, policy: Policy, machine: Machine, options: Options, branch: str, path: str
    ) -> None:
        self._policy, self._machine, self._options, self._branch = (
            policy,
            machine,
            options,
            text(branch),
        )
        self._file = text(PurePosixPath(path).name)
        self._bare, self._equipped = machine.bare(), machine.equipped()
        self._exclusive = any(gate.exclusive for gate in machine.gates.values())
        self._variables = machine.variables | machine.ledger.variables

    def document(self) -> dict[str, object]:
        is_divided = self._options.shards > 1 or self._exclusive or self._policy.ledger
        checks = self._divided() if is_divided else self._whole()
        publish = {"publish": self._publish()} if self._policy.ledger else {}
        change = {"change": self._change()} if self._policy.change.is_gating else {}
        coverage = self._coverage() if self._policy.coverage else {}
        verdict = self._verdict(
            list(checks), {_WITH_BASE: list(change), _WITH_COVERAGE: list(coverage)}
        )
        return {
            "name": "truegreen",
            "on": {
                "pull_request": None,
                "merge_group": None,
                "push": {"branches": [re.sub(r"[+!]", r"\\\g<0>", self._branch)]},
                "workflow_dispatch": None,
                "workflow_call": None,
            },
            "permissions": {"contents": "read"},
            "concurrency": {
                "group": f"truegreen-{expression('github.workflow')}-"
                + expression("github.event.pull_request.number || github.run_id"),
                "cancel-in-progress": True,
            },
            "defaults": {"run": {"shell": "bash"}},
            "env": {"TRUEGREEN_ENGINE": self._machine.engine},
            "jobs": checks | change | coverage | {"verdict": verdict} | publish,
        }

    def weekly_document(self) -> dict[str, object]:
        """GitHub turns off a workflow with a schedule after 60 idle days. That must not take `verdict` with it."""
        return {
            "name": "truegreen weekly",
            "on": {"schedule": [{"cron": "23 4 * * 1"}]},
            # A workflow that is called gets no more than its caller has.
            "permissions": _READS_RUNS
            if self._options.main == "affected"
            else {"contents": "read"},
            "jobs": {"weekly": {"uses": f"./{FOLDER}/{self._file}", "secrets": "inherit"}},
        }

    def _whole(self) -> dict[str, Job]:
        check = self._scoped(
            "Check", f'truegreen check --rev HEAD "${{scope[@]}}" --keep-going {_RUN}'
        )
        return {
            "check": self._job([*self._equipped, check, *_keep("check", "failure()")], scoped=True)
        }

    def _divided(self) -> dict[str, Job]:
        # A plan that is incomplete goes on, so that the shards can say why.
        plan = self._scoped(
            "Plan",
            f'truegreen plan --rev HEAD "${{scope[@]}}" --format json > {_PLAN} || [ $? = 3 ]',
        )
        # Only a shard leaves what `publish` needs. The shared ledger has the times too.
        sharded, ledger = (
            self._options.shards > 1 or bool(self._policy.ledger),
            self._machine.ledger,
        )
        is_timed = sharded and not self._policy.ledger
        times = (
            [uses("actions/cache/restore@v5", **_TIMES, restore_keys="truegreen-times-")]
            if is_timed
            else []
        )

        def part(name: str, options: str, *, sharded: bool) -> Job:
            command = f"truegreen check --rev HEAD --plan {_PLAN}{options} --keep-going {_RUN}"
            before = [_fetch_plan(), *ledger.restore()]
            return self._part(f"run-{name}", before, "Check", command, sharded=sharded) | {
                "needs": ["plan"]
            }

        jobs = {
            "plan": self._job(
                [*self._equipped, *times, *ledger.restore(), plan, _upload("plan", "plan.json")],
                scoped=True,
            ),
            "check": part("check", " --exclusive skip" if self._exclusive else "", sharded=sharded),
            **(
                {"exclusive": part("exclusive", " --exclusive only", sharded=False)}
                if self._exclusive
                else {}
            ),
        }
        save = [uses("actions/cache/save@v5", _UNLESS_CANCELLED, **_TIMES)] if is_timed else []
        steps = [
            *self._bare,
            _fetch_plan(),
            *_merge("run", f" --plan {_PLAN}"),
            *save,
            *_keep("check", "failure()"),
        ]
        when = f"{_UNLESS_CANCELLED} && needs.plan.result == 'success'"
        return jobs | {"merge": self._job(steps, needs=list(jobs), when=when)}

    def _publish(self) -> Job:
        """No gate runs in the one job that may write."""
        ledger, ref = self._machine.ledger, f"refs/heads/{self._branch}".replace("'", "''")
        download, merge = _merge("run", " --publish")
        steps = [
            *self._bare,
            *ledger.restore(),
            download,
            given(merge, ledger.variables),
            *ledger.save(),
        ]
        when = f"github.event_name == 'push' && github.ref == '{ref}'"
        return ({"environment": ENVIRONMENT} if ledger.variables else {}) | self._job(
            steps, needs=["merge"], when=when
        )

    def _change(self) -> Job:
        """Without the base it fails, since any other would have it prove another change."""
        command = f'truegreen controls --change --rev HEAD --stage full --base "$base" {_RUN}'
        step = run("Prove the change", 'base=$(git merge-base "$TG_BASE" HEAD)', command, env=_BASE)
        steps = [*self._equipped, *self._machine.ledger.restore(), given(step, self._variables)]
        return self._job([*steps, *_keep("change", "failure()")], when=_on(_WITH_BASE))

    def _coverage(self) -> dict[str, Job]:
        when = _on(_WITH_COVERAGE)
        command = f"truegreen coverage --rev HEAD --keep-going {_RUN}"
        keep = _keep("coverage", _UNLESS_CANCELLED)
        if self._options.shards == 1:
            step = given(run("Coverage", command), self._machine.variables)
            return {"coverage": self._job([*self._equipped, step, *keep], when=when)}
        # The plan says which files must stay together.
        shards = self._part(
            "captures", [_fetch_plan()], "Coverage", f"{command} --plan {_PLAN}", sharded=True
        )
        shards |= {"needs": ["plan"], "if": expression(when)}
        steps = [*self._bare, *_merge("captures", ""), *keep]
        merge = self._job(steps, needs=["captures"], when=f"{_UNLESS_CANCELLED} && ({when})")
        return {"captures": shards, "coverage": merge}

    def _verdict(self, always: list[str], by_events: dict[tuple[str, ...], list[str]]) -> Job:
        """GitHub counts a job that was skipped as passed, so this one always runs, and takes nothing but success."""
        lines = ['need() { echo "$1: $2"; [ "$2" = success ] || status=1; }', "status=0"]
        lines += (f'need {job} "${job.upper()}"' for job in always)
        for events, own in by_events.items():
            if needs := "; ".join(f'need {job} "${job.upper()}"' for job in own):
                lines.append(f"case $GITHUB_EVENT_NAME in {' | '.join(events)}) {needs} ;; esac")
        jobs = [*always, *(job for own in by_events.values() for job in own)]
        results = {job.upper(): expression(f"needs.{job}.result") for job in jobs}
        step = run("Every job passed", *lines, 'exit "$status"', env=results)
        return self._job([step], needs=jobs, when="always()") | {"permissions": {}}

    def _scoped(self, name: str, command: str) -> Step:
        """Without a base that is known to be green, everything runs."""
        env, lines = _BASE | {"TG_WORKFLOW": self._file}, []
        if self._options.main == "affected":
            env["TG_TOKEN"] = expression("github.token")
            lines = [
                'if [ "$GITHUB_EVENT_NAME" = push ]; then',
                "  # Not the commit before this one, which may have failed.",
                '  TG_BASE=$(GH_TOKEN=$TG_TOKEN gh run list --workflow "$TG_WORKFLOW" --event push \\',
                '    --branch "$GITHUB_REF_NAME" --status success \\',
                "    --limit 1 --json headSha --jq '.[].headSha') || TG_BASE=",
                '  git merge-base --is-ancestor "$TG_BASE" HEAD 2>/dev/null || TG_BASE=',
                "fi",
            ]
        lines += [
            "scope=(--all)",
            'if [ -n "$TG_BASE" ] && base=$(git merge-base "$TG_BASE" HEAD); then',
            "  # The base passed on the runtimes and programs that these gave it.",
            f'  if git diff --quiet "$base" HEAD -- "{FOLDER}/$TG_WORKFLOW" {OWN_SETUP}; then',
            '    scope=(--stage full --base "$base")',
            "  fi",
            "fi",
        ]
        return given(run(name, *lines, command, env=env), self._variables)

    def _part(
        self, artifact: str, before: list[Step], name: str, command: str, *, sharded: bool
    ) -> Job:
        """A job whose run `merge` will want."""
        count, env, more = self._options.shards, {}, {}
        if sharded:
            artifact, command = (
                f"{artifact}-{expression('matrix.shard')}",
                f'{command} --shard "$TG_SHARD/{count}"',
            )
            env = {"TG_SHARD": expression("matrix.shard")}
            more["strategy"] = {"fail-fast": False, "matrix": {"shard": list(range(1, count + 1))}}
        step = given(run(name, command, env=env), self._variables)
        steps = [*self._equipped, *before, step, *_keep(artifact, _UNLESS_CANCELLED)]
        return self._job(steps) | more

    def _job(
        self,
        steps: list[Step],
        *,
        needs: list[str] | None = None,
        when: str = "",
        scoped: bool = False,
    ) -> Job:
        reads_runs = scoped and self._options.main == "affected"
        job: Job = {
            "needs": needs,
            "if": when and expression(when),
            "runs-on": text(self._options.runs_on),
            "permissions": reads_runs and _READS_RUNS,
            "steps": steps,
        }
        return {key: value for key, value in job.items() if value}


def _on(events: tuple[str, ...]) -> str:
    return " || ".join(f"github.event_name == '{event}'" for event in events)


def _keep(name: str, when: str) -> list[Step]:
    """As an archive, since an artifact takes no file with a colon in its name, and follows symlinks."""
    lines = (
        'cd "$RUNNER_TEMP" && mkdir -p run',
        'tar -czf "$NAME.tgz" -C run --anchored --exclude=./tree .',
    )
    return [
        run("Pack the run", *lines, when=when, env={"NAME": name}),
        _upload(name, f"{name}.tgz", when),
    ]


def _upload(name: str, file: str, when: str = "") -> Step:
    inputs = {
        "name": f"truegreen-{name}",
        "path": f"{_TEMP}/{file}",
        "overwrite": True,
        "retention_days": 14,
    }
    return uses("actions/upload-artifact@v7", when, **inputs)


def _fetch_plan() -> Step:
    return uses("actions/download-artifact@v8", name="truegreen-plan", path=_TEMP)


def _merge(kind: str, options: str) -> list[Step]:
    download = uses(
        "actions/download-artifact@v8",
        pattern=f"truegreen-{kind}-*",
        merge_multiple=True,
        path=f"{_TEMP}/shards",
    )
    lines = (
        'for archive in "$RUNNER_TEMP"/shards/*.tgz; do',
        '  mkdir "${archive%.tgz}" && tar -xzf "$archive" -C "${archive%.tgz}"',
        "done",
        f'truegreen merge "$RUNNER_TEMP/shards"{options} {_RUN}',
    )
    return [download, run("Merge", *lines)]
