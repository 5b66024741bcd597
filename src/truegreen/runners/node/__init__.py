"""Node's own runner, node:test."""

from truegreen.model.runner_spec import LateFaults, RunnerSpec

NODE = RunnerSpec(
    name="node",
    title="node:test",
    language="javascript",
    runtime="Node",
    adapter="truegreen.runners.node.adapter",
    package=None,
    programs=("node",),
    plain_command=("node", "--test"),
    finds_command=None,
    config_files=("**/node.config.json",),
    cache_folders=(),
    usage_from="probe",
    shares_process=False,
    files_interact=False,
    launches_browsers=False,
    late_faults=LateFaults(),
    blames_case_for_imports=True,
    blames_case_for_set_up=False,
)
