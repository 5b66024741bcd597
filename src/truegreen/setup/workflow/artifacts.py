"""The steps by which jobs hand plans, runs and times to each other."""

from truegreen.setup.workflow.parts import Step, expression, run, uses

# As a shell's words.
PLAN_FILE = '"$RUNNER_TEMP/plan.json"'
RUN_DIR_OPTION = '--run-dir "$RUNNER_TEMP/run"'
UNLESS_CANCELLED = "!cancelled()"

_TEMP = expression("runner.temp")
_DOWNLOAD = "actions/download-artifact@v8"
# `merge` notes how long each file took, and the next plan divides the work by that.
_TIMES = {
    "path": f"{_TEMP}/truegreen/state/ledger-*",
    "key": f"truegreen-times-{expression('github.run_id')}",
}


def upload_plan() -> Step:
    """Hands the plan to the jobs that follow."""
    return _upload("plan", "plan.json")


def download_plan() -> Step:
    """Puts the plan at `PLAN_FILE`."""
    return uses(_DOWNLOAD, name="truegreen-plan", path=_TEMP)


def upload_run(name: str, when: str) -> list[Step]:
    """Keeps the run directory as an archive.

    A bare artifact takes no file with a colon in its name, and follows symlinks.
    """
    pack = run(
        "Pack the run",
        'cd "$RUNNER_TEMP" && mkdir -p run',
        'tar -czf "$NAME.tgz" -C run --anchored --exclude=./tree .',
        when=when,
        env={"NAME": name},
    )
    return [pack, _upload(name, f"{name}.tgz", when)]


def download_runs(kind: str) -> Step:
    """Fetches the archives whose names start with `kind`, for `merge_runs`."""
    pattern = f"truegreen-{kind}-*"
    return uses(_DOWNLOAD, pattern=pattern, merge_multiple=True, path=f"{_TEMP}/shards")


def merge_runs(*options: str) -> Step:
    """Unpacks the archives, and has `truegreen merge` judge them together."""
    return run(
        "Merge",
        'for archive in "$RUNNER_TEMP"/shards/*.tgz; do',
        '  mkdir "${archive%.tgz}" && tar -xzf "$archive" -C "${archive%.tgz}"',
        "done",
        " ".join(['truegreen merge "$RUNNER_TEMP/shards"', *options, RUN_DIR_OPTION]),
    )


def restore_times() -> Step:
    """Fetches the test files' times from the last run that saved them."""
    return uses("actions/cache/restore@v5", **_TIMES, restore_keys="truegreen-times-")


def save_times() -> Step:
    """Keeps the test files' times for the next run."""
    return uses("actions/cache/save@v5", UNLESS_CANCELLED, **_TIMES)


def _upload(name: str, file: str, when: str = "") -> Step:
    return uses(
        "actions/upload-artifact@v7",
        when,
        name=f"truegreen-{name}",
        path=f"{_TEMP}/{file}",
        overwrite=True,
        retention_days=14,
    )
