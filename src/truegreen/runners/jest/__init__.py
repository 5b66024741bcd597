"""Jest 27 to 30."""

from truegreen.model.runner_spec import LateFaults, RunnerPackage, RunnerSpec

JEST = RunnerSpec(
    name="jest",
    title="jest",
    language="javascript",
    runtime="Node",
    adapter="truegreen.runners.jest.adapter",
    package=RunnerPackage(name="jest", oldest="27", script="bin/jest.js"),
    programs=("node", "jest"),
    plain_command=("jest",),
    finds_command=None,
    config_files=("**/jest.{config,workspace,projects}.*",),
    cache_folders=("jest",),
    usage_from="probe",
    shares_process=False,
    files_interact=False,
    launches_browsers=False,
    # Jest only sets its exit status for these, which another file's failure then explains.
    late_faults=LateFaults(
        in_log="after tests are done|has been torn down|outside of the scope of the test code"
    ),
    blames_case_for_imports=True,
    blames_case_for_set_up=False,
    stack_packages=("jest",),
)
