"""Vitest 3 to 5."""

from truegreen.model.runner_spec import LateFaults, RunnerPackage, RunnerSpec

VITEST = RunnerSpec(
    name="vitest",
    title="vitest",
    language="javascript",
    runtime="Node",
    adapter="truegreen.runners.vitest.adapter",
    package=RunnerPackage(name="vitest", oldest="3", script="vitest.mjs", compiler="vite"),
    programs=("node", "vitest"),
    plain_command=("vitest", "run"),
    finds_command=None,
    config_files=("**/{vite,vitest}.{config,workspace,projects}.*",),
    cache_folders=(),
    usage_from="probe",
    shares_process=False,
    files_interact=False,
    launches_browsers=False,
    late_faults=LateFaults(),
    blames_case_for_imports=True,
    blames_case_for_set_up=True,
    stack_packages=("vite",),
    standing="truegreen.runners.vitest.standing",
)
