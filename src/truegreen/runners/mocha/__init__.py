"""Mocha 10 to 12."""

from truegreen.model.runner_spec import LateFaults, RunnerPackage, RunnerSpec

MOCHA = RunnerSpec(
    name="mocha",
    title="mocha",
    language="javascript",
    runtime="Node",
    adapter="truegreen.runners.mocha.adapter",
    package=RunnerPackage(name="mocha", oldest="10", script="bin/mocha.js"),
    programs=("node", "mocha"),
    plain_command=("mocha",),
    finds_command=None,
    config_files=("**/.mocharc.*",),
    cache_folders=(),
    usage_from="probe",
    shares_process=True,
    files_interact=True,
    launches_browsers=False,
    # The probe writes this as the run starts.
    late_faults=LateFaults(in_log="a hook or a teardown follows the last test file"),
    blames_case_for_imports=True,
    blames_case_for_set_up=False,
    stack_packages=("mocha",),
)
