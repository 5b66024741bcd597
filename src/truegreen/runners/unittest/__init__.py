"""Python's own runner, and those that are built on it, such as Django's."""

from truegreen.model.runner_spec import LateFaults, RunnerSpec

UNITTEST = RunnerSpec(
    name="unittest",
    title="unittest",
    language="python",
    runtime="Python",
    adapter="truegreen.runners.unittest.adapter",
    package=None,
    programs=("python3",),
    plain_command=("python3", "-m", "unittest"),
    finds_command=None,
    config_files=(),
    cache_folders=(),
    usage_from="probe",
    shares_process=True,
    files_interact=True,
    launches_browsers=False,
    late_faults=LateFaults(),
    blames_case_for_imports=False,
    blames_case_for_set_up=False,
    finds_files_in_run=True,
)
