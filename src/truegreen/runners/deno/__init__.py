"""Deno's own runner, `deno test`."""

from truegreen.model.runner_spec import LateFaults, RunnerSpec

DENO = RunnerSpec(
    name="deno",
    title="Deno",
    language="javascript",
    runtime="Deno",
    adapter="truegreen.runners.deno.adapter",
    package=None,
    programs=("deno",),
    plain_command=("deno", "test"),
    finds_command=None,
    config_files=("**/deno.json{,c}", "**/deno.lock", "**/import_map.json"),
    cache_folders=("deno",),
    usage_from="runtime",
    shares_process=False,
    files_interact=False,
    launches_browsers=False,
    late_faults=LateFaults(),
    blames_case_for_imports=True,
    blames_case_for_set_up=True,
)
